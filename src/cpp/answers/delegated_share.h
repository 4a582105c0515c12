// How much of a model's work a delegate takes, and the budget on that.
#pragma once

#include <optional>

#include "analysis/cost/cost.h"
#include "targets/kit/delegation.h"

namespace tfa {

// From 0 to 1, of the MACs that can be counted. Empty if there are none.
std::optional<double> delegated_share(const Cost& cost, const Delegation& delegation);

// An error, unless the share is proved to be `least` or more.
std::optional<Finding> hold_share(const Model& model, const Cost& cost,
                                  const Delegation& delegation, double least);

}  // namespace tfa
