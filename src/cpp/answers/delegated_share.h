// How much of a model's work a delegate takes, and the budget on that.
#pragma once

#include <optional>

#include "analysis/cost/cost.h"
#include "targets/kit/delegation.h"

namespace tfa {

// An op's MACs in all the runs of its subgraph.
inline double macs_of(const GraphCost& graph, size_t op) {
  return static_cast<double>(graph.ops[op].macs) * static_cast<double>(graph.runs);
}

// From 0 to 1, of the MACs that can be counted. Empty if there are none.
std::optional<double> delegated_share(const Cost& cost, const Delegation& delegation);

// An error, unless the share is proved to be `least` or more.
std::optional<Finding> hold_share(const Model& model, const Cost& cost,
                                  const Delegation& delegation, double least);

}  // namespace tfa
