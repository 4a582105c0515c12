// What a delegate makes of a model: the ops that it accepts, cut into partitions.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/cost/cost.h"
#include "base/finding.h"
#include "model/model.h"
#include "targets/kit/obstacle.h"

namespace tfa {

inline constexpr std::string_view kFallbackAdvice =
    "Move the op to the start or end of the model, or do its work in the app: `edit --cut-to` and "
    "`--cut-from` write the parts around it. `--target litert` says whether the CPU can run it.";

struct Delegate {
  // One for each op, as the delegate decides before it forms partitions.
  std::vector<Obstacle> (*obstacles)(const Subgraph& graph);
  FindingKind refused;
  // For a delegate that takes only its largest partition: the finding at an op of the others.
  std::optional<FindingKind> cut_off = std::nullopt;
  // False for one that runs on the CPU itself, so that "stays on the CPU" would mislead.
  bool leaves_the_cpu = true;
};

struct GraphDelegation {
  // kCutOff: the delegate has nothing against the op, but does not take its partition.
  enum class Fate : uint8_t { kDelegated, kRefused, kCutOff };

  GraphDelegation(const Subgraph& graph, const Delegate& delegate);

  [[nodiscard]] std::vector<size_t> ops_with(Fate fate) const;

  std::vector<Fate> fates;          // by op
  std::vector<Obstacle> obstacles;  // by op; with a reason only for kRefused
  size_t partitions = 0;            // that the delegate runs
  size_t candidate_partitions = 0;  // that it could run
};

struct Delegation {
  Delegation(const Model& model, const Delegate& rules);

  // For a delegate that the runtime does not apply at all. Its reasons for single ops stay.
  void refuse_all();
  [[nodiscard]] bool is_whole() const;

  const Delegate* delegate;
  bool is_applied = true;
  std::vector<GraphDelegation> graphs;
};

// The runtime works in rounds that alternate between the delegate and the CPU. This gives each
// op's round; the delegated ops of one round are one partition.
std::vector<uint32_t> partition_rounds(const Subgraph& graph,
                                       const std::vector<bool>& is_delegated);

}  // namespace tfa
