#include "model/call_graph.h"

#include <algorithm>

namespace tfa {

CallGraph::CallGraph(const Model& model)
    : edges(model.subgraphs().size()), is_called(model.subgraphs().size()) {
  if (std::ranges::any_of(model.op_codes(), &OpCode::calls_subgraphs)) {
    for (const Subgraph& graph : model.subgraphs()) {
      for (size_t op = 0; op < graph.op_count(); ++op) {
        for (const Call& call : graph.op(op).calls()) {
          if (!model.has_subgraph(call.subgraph)) continue;
          edges[graph.index()].push_back({op, static_cast<size_t>(call.subgraph)});
          is_called[call.subgraph] = true;
        }
      }
    }
  }

  enum class State : uint8_t { kNew, kRunning, kDone };
  std::vector<State> states(edges.size(), State::kNew);
  std::vector<std::pair<size_t, size_t>> stack;  // a subgraph and its next edge
  const auto enter = [&](size_t graph) {
    if (states[graph] != State::kNew) return;
    states[graph] = State::kRunning;
    stack.emplace_back(graph, 0);
  };
  for (size_t root = 0; root < edges.size(); ++root) {
    enter(root);
    while (!stack.empty()) {
      auto& [graph, next] = stack.back();
      if (next < edges[graph].size()) {
        Edge& edge = edges[graph][next++];
        edge.closes_cycle = states[edge.callee] == State::kRunning;
        enter(edge.callee);
      } else {
        states[graph] = State::kDone;
        callees_first.push_back(graph);
        stack.pop_back();
      }
    }
  }
}

const Subgraph* decomposition_of(const Model& model, const Operator& op) {
  if (op.builtin() != Op::STABLEHLO_COMPOSITE) return nullptr;
  const std::vector<Call> calls = op.calls();
  if (calls.size() != 1 || !model.has_subgraph(calls[0].subgraph)) return nullptr;
  return &model.subgraphs()[calls[0].subgraph];
}

}  // namespace tfa
