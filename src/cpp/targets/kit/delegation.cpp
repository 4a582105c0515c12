// Describes tflite/graph_info.cc and tflite/delegates/utils.cc of LiteRT f674577.
#include "targets/kit/delegation.h"

#include <algorithm>

namespace tfa {
namespace {

using Fate = GraphDelegation::Fate;

bool has_resource(const Subgraph& graph) {
  for (size_t i = 0; i < graph.tensor_count(); ++i) {
    if (graph.tensor(i).type() == Type::RESOURCE) return true;
  }
  return false;
}

// A composite is not among these: the runtime orders it by its tensors alone.
bool has_side_effect(const Subgraph& graph, const Operator& op, bool graph_has_resource) {
  const auto is_resource = [&](int32_t i) {
    return graph_has_resource && graph.tensor(i).type() == Type::RESOURCE;
  };
  return op.builtin() == Op::IF || op.builtin() == Op::WHILE || op.builtin() == Op::CALL_ONCE ||
         std::ranges::any_of(op.inputs(), is_resource) ||
         std::ranges::any_of(op.outputs(), is_resource);
}

}  // namespace

// Each round takes every op of its side that is ready. So an op's round is the first of its side
// that is not before any op that it depends on. Ops with side effects also keep their order.
std::vector<uint32_t> partition_rounds(const Subgraph& graph,
                                       const std::vector<bool>& is_delegated) {
  std::vector<uint32_t> rounds(is_delegated.size());
  std::vector<uint32_t> ready(graph.tensor_count());
  uint32_t last_side_effect = 0;
  const bool graph_has_resource = has_resource(graph);
  for (size_t i = 0; i < rounds.size(); ++i) {
    const Operator op = graph.op(i);
    const bool is_ordered = has_side_effect(graph, op, graph_has_resource);
    uint32_t round = is_ordered ? last_side_effect : 0;
    for (const int32_t input : op.inputs()) {
      if (graph.has_tensor(input)) round = std::max(round, ready[input]);
    }
    const bool is_on_first_side = is_delegated[i] == is_delegated[0];
    if (is_on_first_side != (round % 2 == 0)) ++round;
    for (const int32_t output : op.outputs()) {
      if (graph.has_tensor(output)) ready[output] = round;
    }
    if (is_ordered) last_side_effect = round;
    rounds[i] = round;
  }
  return rounds;
}

GraphDelegation::GraphDelegation(const Subgraph& graph, const Delegate& delegate)
    : fates(graph.op_count(), Fate::kDelegated), obstacles(delegate.obstacles(graph)) {
  std::vector<bool> is_taken(fates.size(), true);
  bool is_whole = true;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (!obstacles[i]) continue;
    fates[i] = Fate::kRefused;
    is_taken[i] = is_whole = false;
  }
  if (is_whole) {
    partitions = candidate_partitions = fates.empty() ? 0 : 1;
    return;
  }

  const std::vector<uint32_t> rounds = partition_rounds(graph, is_taken);
  std::vector<size_t> sizes(size_t{std::ranges::max(rounds)} + 1);
  for (size_t i = 0; i < fates.size(); ++i) {
    if (is_taken[i] && sizes[rounds[i]]++ == 0) ++candidate_partitions;
  }
  partitions = candidate_partitions;
  if (!delegate.cut_off || partitions <= 1) return;
  partitions = 1;
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  for (size_t i = 0; i < fates.size(); ++i) {
    if (is_taken[i] && rounds[i] != largest) fates[i] = Fate::kCutOff;
  }
}

std::vector<size_t> GraphDelegation::ops_with(Fate fate) const {
  std::vector<size_t> ops;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (fates[i] == fate) ops.push_back(i);
  }
  return ops;
}

Delegation::Delegation(const Model& model, const Delegate& rules) : delegate(&rules) {
  graphs.reserve(model.subgraphs().size());
  for (const Subgraph& graph : model.subgraphs()) graphs.emplace_back(graph, rules);
}

void Delegation::refuse_all() {
  is_applied = false;
  for (GraphDelegation& graph : graphs) {
    std::ranges::replace(graph.fates, Fate::kDelegated, Fate::kCutOff);
    graph.partitions = 0;
  }
}

bool Delegation::is_whole() const {
  return std::ranges::all_of(graphs, [](const GraphDelegation& graph) {
    return std::ranges::all_of(graph.fates, [](Fate fate) { return fate == Fate::kDelegated; });
  });
}

}  // namespace tfa
