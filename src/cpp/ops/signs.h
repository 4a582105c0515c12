// What the ops before a tensor say about the sign of its values.
#pragma once

#include <cstdint>

#include "model/links.h"

namespace tfa {

// True only if a ReLU made its values, a few moves earlier at most.
bool is_never_negative(const Subgraph& graph, const Links& links, int32_t tensor);

}  // namespace tfa
