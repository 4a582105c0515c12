// What a delegate makes of a model: the ops that it accepts, cut into partitions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "targets/rules.h"

namespace tfa {

struct GraphDelegation {
  // kCutOff: the delegate has nothing against the op, but does not take its partition.
  enum class Fate : uint8_t { kDelegated, kRefused, kCutOff };

  GraphDelegation(const Subgraph& graph, const DelegateRules& rules);

  std::vector<Fate> fates;          // by op
  std::vector<Obstacle> obstacles;  // by op; with a reason only for kRefused
  size_t partitions = 0;            // that the delegate runs
  size_t candidate_partitions = 0;  // that it could run
};

std::vector<GraphDelegation> delegate(const Model& model, const DelegateRules& rules);

// From 0 to 1, of the MACs that can be counted. Empty if there are none.
std::optional<double> delegated_mac_share(const Model& model,
                                          const std::vector<GraphDelegation>& graphs);

}  // namespace tfa
