#include "answers/fallbacks.h"

#include <algorithm>
#include <map>

#include "model/named_place.h"
#include "model/places.h"

namespace tfa {

Fallbacks::Fallbacks(const Model& model, const Delegation& delegation, bool is_strict,
                     bool still_runs)
    : severity_(is_strict ? Severity::kError : Severity::kWarning), still_runs_(still_runs) {
  std::map<const char*, uint32_t> known;  // by where the name is, since it may be long
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphDelegation& own = delegation.graphs[graph.index()];
    for (uint32_t i = 0; i < own.fates.size(); ++i) {
      if (own.fates[i] == GraphDelegation::Fate::kDelegated) continue;
      if (!delegation.is_applied && !own.obstacles[i]) continue;
      const auto [name, is_new] =
          known.try_emplace(shown_name(graph.op(i)).data(), static_cast<uint32_t>(names_.size()));
      if (is_new) names_.push_back(op_place(graph, i).op_name);
      ops_.push_back({static_cast<uint32_t>(graph.index()), i, name->second});
    }
  }
}

size_t Fallbacks::position(size_t subgraph, size_t op) const {
  using Key = std::pair<size_t, size_t>;
  const auto key = [](const LeftOp& each) { return Key(each.subgraph, each.index); };
  return static_cast<size_t>(std::ranges::lower_bound(ops_, Key(subgraph, op), {}, key) -
                             ops_.begin());
}

Finding Fallbacks::finding(const Delegation& delegation, size_t position) const {
  constexpr std::string_view kStillRuns =
      "The model still runs. For speed, move the op to the start or end of the model, or do its "
      "work in the app: `edit --cut-to` and `--cut-from` write the parts around it.";
  const LeftOp& op = ops_[position];
  const Delegate& delegate = *delegation.delegate;
  const Obstacle& obstacle = delegation.graphs[op.subgraph].obstacles[op.index];
  FindingKind kind = obstacle ? delegate.refused : delegate.cut_off.value_or(delegate.refused);
  if (obstacle && still_runs_) kind.remedy = kStillRuns;
  if (!obstacle.remedy.empty()) kind.remedy = obstacle.remedy;
  kind.severity = severity_;
  std::string_view reason = "it is outside the largest partition, the only one delegated";
  if (obstacle) reason = obstacle.reason;
  return {kind, named_op_place(op.subgraph, op.index, names_[op.name]),
          concat(delegate.leaves_the_cpu ? "stays on the CPU: " : "runs on its built-in kernel: ",
                 reason)};
}

}  // namespace tfa
