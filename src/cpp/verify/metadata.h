#pragma once

#include "base/finding.h"
#include "model/model.h"

namespace tfa {

// The contents of the metadata entries whose format we know.
void check_metadata(const Model& model, Findings& findings);

}  // namespace tfa
