// A bundle's members, held against the parts that LiteRT-LM looks for.
#pragma once

#include <memory>
#include <vector>

#include "answers/bundle.h"
#include "targets/litert_lm/litert_lm.h"

namespace tfa {

// For the target litert-lm. Null if `model` is in no bundle of a form that the engine reads.
std::shared_ptr<const litert_lm::Packing> packing_of(const Bundle& bundle, const Member& model);

// What the bundles of language models lack. These are warnings, since another runtime may do
// without. Empty if `bundle` holds no such.
std::vector<Finding> missing_parts(const Bundle& bundle);

}  // namespace tfa
