// The XNNPACK delegate, with the flags of LiteRT's Python interpreter.
#pragma once

#include <vector>

#include "model/conversions.h"
#include "targets/kit/delegation.h"
#include "targets/kit/node.h"
#include "targets/xnnpack/scales.h"

namespace tfa::xnnpack {

Delegation delegation(const Model& model);

// The conversions of constants that the delegate does once, while it loads.
Conversions unpackers(const Subgraph& graph);

// For each op, why the delegate does not take it.
std::vector<Obstacle> obstacles(const Subgraph& graph);
// The same for one op. Not for those whose fate rests on others: unpackers, and ops on variables.
Obstacle judge(const Node& n, Scales& scales);

}  // namespace tfa::xnnpack
