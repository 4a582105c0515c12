#include "targets/causes.h"

#include <algorithm>
#include <map>

#include "model/places.h"

namespace tfa {
namespace {

using Fate = GraphDelegation::Fate;

// The MACs of one subgraph that would be delegated if `changed` were taken too.
double macs_with(const Subgraph& graph, const GraphCost& cost, const Delegation& delegation,
                 const std::vector<size_t>& changed) {
  std::vector<bool> is_taken;
  for (const Fate fate : delegation.graphs[graph.index()].fates)
    is_taken.push_back(fate != Fate::kRefused);
  for (const size_t op : changed) is_taken[op] = true;
  const std::vector<uint32_t> rounds = partition_rounds(graph, is_taken);
  // Their ops and MACs, by round.
  std::vector<std::pair<size_t, double>> partitions(size_t{std::ranges::max(rounds)} + 1);
  for (size_t i = 0; i < rounds.size(); ++i) {
    if (!is_taken[i]) continue;
    auto& [ops, macs] = partitions[rounds[i]];
    ++ops;
    macs += macs_of(cost, i);
  }
  return std::ranges::max(partitions, {}, &std::pair<size_t, double>::first).second;
}

double macs_won(const Model& model, const Cost& cost, const Delegation& delegation,
                const FallbackCause& cause) {
  std::map<size_t, std::vector<size_t>> by_graph;
  for (const auto& [graph, op] : cause.ops) by_graph[graph].push_back(op);
  double won = 0;
  for (const auto& [index, changed] : by_graph) {
    const GraphCost& graph = cost.graphs[index];
    if (!delegation.delegate->cut_off) {
      for (const size_t op : changed) won += macs_of(graph, op);
      continue;
    }
    won += macs_with(model.subgraphs()[index], graph, delegation, changed);
    for (const size_t op : delegation.graphs[index].ops_with(Fate::kDelegated))
      won -= macs_of(graph, op);
  }
  // The partition with the most ops is taken, and it may have fewer MACs than before.
  return std::max(won, 0.0);
}

}  // namespace

std::vector<FallbackCause> find_causes(const Model& model, const Cost& cost,
                                       const Delegation& delegation) {
  std::vector<FallbackCause> causes;
  std::map<std::pair<std::string_view, std::string_view>, size_t> known;  // by op name and reason
  double all_macs = 0;
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphDelegation& own = delegation.graphs[graph.index()];
    for (size_t i = 0; i < own.fates.size(); ++i) {
      all_macs += macs_of(cost.graphs[graph.index()], i);
      const Obstacle& obstacle = own.obstacles[i];
      if (own.fates[i] != Fate::kRefused || obstacle.is_consequence) continue;
      const auto [at, is_new] =
          known.try_emplace({shown_name(graph.op(i)), obstacle.cause()}, causes.size());
      if (is_new) causes.push_back({op_place(graph, i).op_name, obstacle.reason, {}});
      causes[at->second].ops.emplace_back(graph.index(), i);
    }
  }
  std::ranges::stable_sort(causes, std::greater(),
                           [](const FallbackCause& each) { return each.ops.size(); });
  if (all_macs == 0 || !delegation.is_applied) return causes;

  // Trying a cause partitions its subgraphs again.
  constexpr size_t kMostOpsPartitioned = 500'000;
  const size_t most_tried = delegation.delegate->cut_off
                                ? std::max<size_t>(kMostOpsPartitioned / model.item_count(), 4)
                                : causes.size();
  for (size_t i = 0; i < std::min(causes.size(), most_tried); ++i) {
    causes[i].mac_share_gain = macs_won(model, cost, delegation, causes[i]) / all_macs;
  }
  std::ranges::stable_sort(causes, std::greater(), [](const FallbackCause& each) {
    return each.mac_share_gain.value_or(0);
  });
  return causes;
}

}  // namespace tfa
