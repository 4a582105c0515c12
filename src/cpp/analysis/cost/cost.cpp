#include "analysis/cost/cost.h"

#include <algorithm>
#include <utility>

#include "analysis/cost/constants.h"
#include "base/limits.h"
#include "model/call_graph.h"
#include "ops/macs.h"

namespace tfa {
namespace {

bool is_loop(Op op) { return op == Op::WHILE || op == Op::STABLEHLO_WHILE; }

// How often one run of the op runs the callee. Empty for a loop whose passes are unknown.
std::optional<uint64_t> times_called(const Subgraph& graph, const CallGraph::Edge& edge,
                                     const Inference* inference) {
  const Operator op = graph.op(edge.op);
  if (!is_loop(op.builtin())) return 1;
  if (inference == nullptr) return std::nullopt;
  const LoopPasses& loop_passes = inference->loop_passes;
  const auto passes = loop_passes.find({graph.index(), edge.op});
  if (passes == loop_passes.end()) return std::nullopt;
  const bool is_condition =
      std::cmp_equal(edge.callee, op.options<fb::WhileOptions>().cond_subgraph_index());
  return passes->second + (is_condition ? 1 : 0);
}

// The calls of one op that count: of alternative branches, only the costliest.
template <typename Visit>
void for_each_counted_call(const Subgraph& graph, const CallGraph& calls,
                           const std::vector<GraphCost>& costs, Visit visit) {
  const std::vector<CallGraph::Edge>& edges = calls.edges[graph.index()];
  for (size_t begin = 0, end = 0; begin < edges.size(); begin = end) {
    const Op op = graph.op(edges[begin].op).builtin();
    const CallGraph::Edge* costliest = nullptr;
    for (; end < edges.size() && edges[end].op == edges[begin].op; ++end) {
      const CallGraph::Edge& edge = edges[end];
      if (edge.closes_cycle) continue;
      if (op != Op::IF && op != Op::STABLEHLO_CASE) {
        visit(edge);
      } else if (costliest == nullptr || costs[edge.callee].macs > costs[costliest->callee].macs) {
        costliest = &edge;
      }
    }
    if (costliest != nullptr) visit(*costliest);
  }
}

// By op: whether its output has a size that only a run decides, whatever shape the file stores.
std::vector<bool> ops_sized_at_run_time(const Subgraph& graph, const Inference* inference) {
  std::vector<bool> ops(graph.op_count());
  if (inference == nullptr || inference->dynamic_ops.empty()) return ops;
  std::vector<bool> tensors(graph.tensor_count());
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    const bool reads_one = std::ranges::any_of(
        op.inputs(), [&](int32_t input) { return graph.has_tensor(input) && tensors[input]; });
    for (const int32_t output : op.outputs()) {
      const TensorState& state = inference->state(graph.index(), output);
      if (graph.has_tensor(output) && !state.is_known && (state.is_dynamic || reads_one)) {
        tensors[output] = true;
        ops[i] = true;
      }
    }
  }
  return ops;
}

}  // namespace

Cost::Cost(const Model& model, std::optional<size_t> only_entry, const Inference* inference)
    : graphs(model.subgraphs().size()), constants_(graphs.size()), callees_(graphs.size()) {
  const CallGraph calls(model);
  for (const size_t index : calls.callees_first) {
    const Subgraph& graph = model.subgraphs()[index];
    GraphCost& cost = graphs[index];
    cost.ops.resize(graph.op_count());
    const std::vector<bool> is_open = ops_sized_at_run_time(graph, inference);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (const auto own = own_macs(graph, op); !own) {
        cost.ops[i].is_counted = false;
        cost.has_uncounted = true;
      } else if (*own != 0) {
        cost.ops[i].macs = *own;
        cost.macs = saturating_add(cost.macs, *own);
        cost.rests_on_placeholder |=
            is_open[i] || graph.output(op).is_dynamic() || graph.input(op, 0).is_dynamic();
      }
    }
    for_each_counted_call(graph, calls, graphs, [&](const CallGraph::Edge& edge) {
      const GraphCost& callee = graphs[edge.callee];
      const std::optional<uint64_t> times = times_called(graph, edge, inference);
      const uint64_t called = saturating_mul(callee.macs, times.value_or(1));
      cost.ops[edge.op].called_macs = saturating_add(cost.ops[edge.op].called_macs, called);
      cost.macs = saturating_add(cost.macs, called);
      cost.rests_on_placeholder |= callee.rests_on_placeholder;
      cost.has_loop |= callee.has_loop || !times;
    });
    for (const CallGraph::Edge& edge : calls.edges[index]) {
      callees_[index].push_back(edge.callee);
      cost.has_uncounted |= graphs[edge.callee].has_uncounted;
    }
    cost.is_entry = index == 0;
  }

  for (const fb::SignatureDef& signature : model.signatures()) {
    if (model.has_subgraph(signature.subgraph_index()))
      graphs[signature.subgraph_index()].is_entry = true;
  }
  if (only_entry) include_only(*only_entry);
  for (auto index = calls.callees_first.rbegin(); index != calls.callees_first.rend(); ++index) {
    GraphCost& cost = graphs[*index];
    if (cost.is_entry) {
      cost.runs = saturating_add(cost.runs, 1);
      macs = saturating_add(macs, cost.macs);
      rests_on_placeholder |= cost.rests_on_placeholder;
      has_loop |= cost.has_loop;
    }
    const Subgraph& graph = model.subgraphs()[*index];
    for_each_counted_call(graph, calls, graphs, [&](const CallGraph::Edge& edge) {
      const uint64_t times = times_called(graph, edge, inference).value_or(1);
      uint64_t& runs = graphs[edge.callee].runs;
      runs = saturating_add(runs, saturating_mul(cost.runs, times));
    });
  }

  ConstantIds ids(model);
  std::vector<bool> seen;
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphCost& cost = graphs[graph.index()];
    if (!cost.is_included) continue;
    count_parameters(graph, ids, seen);
    for (size_t i = 0; cost.has_uncounted && i < cost.ops.size(); ++i) {
      if (!cost.ops[i].is_counted) ++uncounted[graph.op(i).code().name];
    }
  }
  constant_ids_ = seen.size();
}

void Cost::include_only(size_t entry) {
  for (GraphCost& graph : graphs) graph.is_entry = graph.is_included = false;
  graphs[entry].is_entry = graphs[entry].is_included = true;
  for (std::vector<size_t> pending{entry}; !pending.empty();) {
    const size_t caller = pending.back();
    pending.pop_back();
    for (const size_t callee : callees_[caller]) {
      if (!std::exchange(graphs[callee].is_included, true)) pending.push_back(callee);
    }
  }
}

void Cost::count_parameters(const Subgraph& graph, ConstantIds& ids, std::vector<bool>& seen) {
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    for (const int32_t input : op.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (!is_parameter_of(op, tensor)) continue;
      const size_t id = ids.of(tensor);
      if (id >= seen.size()) seen.resize(std::max(id + 1, ids.count()));
      constants_[graph.index()].push_back({id, tensor.elements()});
      if (seen[id]) continue;
      seen[id] = true;
      uint64_t& own = graphs[graph.index()].ops[i].parameters;
      own = saturating_add(own, tensor.elements());
      parameters = saturating_add(parameters, tensor.elements());
    }
  }
}

ReachedParameters::ReachedParameters(const Model& model, const Cost& cost)
    : cost_(cost),
      steps_left_(max_referenced_bytes(model.bytes().size())),
      constant_walk_(cost.constant_ids_),
      graph_walk_(cost.graphs.size()) {}

std::optional<uint64_t> ReachedParameters::from(size_t subgraph) {
  graph_walk_[subgraph] = ++walk_;
  std::vector<size_t> pending{subgraph};
  uint64_t total = 0;
  while (!pending.empty()) {
    const auto& constants = cost_.constants_[pending.back()];
    const auto& callees = cost_.callees_[pending.back()];
    pending.pop_back();
    const uint64_t steps = constants.size() + callees.size();
    if (steps > steps_left_) return std::nullopt;
    steps_left_ -= steps;
    for (const Cost::Constant& constant : constants) {
      if (std::exchange(constant_walk_[constant.id], walk_) == walk_) continue;
      total = saturating_add(total, constant.elements);
    }
    for (const size_t callee : callees) {
      if (std::exchange(graph_walk_[callee], walk_) != walk_) pending.push_back(callee);
    }
  }
  return total;
}

}  // namespace tfa
