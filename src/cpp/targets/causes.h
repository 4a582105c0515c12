// The few changes that would move a model's ops to a delegate, and what each would win.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/cost/cost.h"
#include "targets/kit/delegation.h"

namespace tfa {

// Ops of one type that the delegate refuses for one reason of their own.
struct FallbackCause {
  std::string type;  // printable
  std::string reason;
  std::vector<std::pair<size_t, size_t>> ops;  // subgraph and op, in order
  // How much the delegated share of MACs would rise if these ops alone were taken. Empty if the
  // model has no MACs, the delegate is refused as a whole, or there are too many causes to try.
  std::optional<double> mac_share_gain = std::nullopt;
};

// The largest gain first, then the most ops.
std::vector<FallbackCause> find_causes(const Model& model, const Cost& cost,
                                       const Delegation& delegation);

}  // namespace tfa
