#include "analysis/llm/inlined.h"

#include <utility>

#include "model/call_graph.h"

namespace tfa {
namespace {

// One call of a subgraph.
struct Frame {
  const Subgraph* graph;
  std::vector<size_t> values;  // by tensor
  size_t next_op = 0;

  void bind(Ints tensors, const std::vector<size_t>& to) {
    for (size_t i = 0; i < std::min(tensors.size(), to.size()); ++i) {
      if (graph->has_tensor(tensors[i])) values[tensors[i]] = to[i];
    }
  }
  std::vector<size_t> values_of(Ints tensors, InlinedGraph& whole) {
    std::vector<size_t> found;
    found.reserve(tensors.size());
    for (const int32_t index : tensors) {
      if (!graph->has_tensor(index)) {
        found.push_back(InlinedGraph::kAbsent);
        continue;
      }
      if (values[index] == InlinedGraph::kAbsent) {
        values[index] = whole.values.size();
        whole.values.push_back({graph, index});
      }
      found.push_back(values[index]);
    }
    return found;
  }
};

}  // namespace

std::optional<InlinedGraph> InlinedGraph::of(const Subgraph& entry, uint64_t& work_left) {
  const auto spend = [&](uint64_t work) {
    work_left -= std::min(work, work_left);
    return work_left > 0;
  };
  std::vector<Frame> frames;
  const auto enter = [&](const Subgraph& graph) {
    frames.push_back({&graph, std::vector<size_t>(graph.tensor_count())});
    return spend(graph.tensor_count() + graph.inputs().size() + graph.outputs().size());
  };
  if (work_left == 0 || !enter(entry)) return std::nullopt;
  InlinedGraph whole;
  whole.values.push_back({&entry, -1});
  whole.inputs = frames.back().values_of(entry.inputs(), whole);
  while (true) {
    Frame& frame = frames.back();
    if (frame.next_op == frame.graph->op_count()) {
      whole.outputs = frame.values_of(frame.graph->outputs(), whole);
      frames.pop_back();
      if (frames.empty()) return whole;
      Frame& caller = frames.back();
      caller.bind(caller.graph->op(caller.next_op - 1).outputs(), whole.outputs);
      continue;
    }
    const Operator op = frame.graph->op(frame.next_op++);
    if (!spend(1 + op.inputs().size() + op.outputs().size())) return std::nullopt;
    std::vector<size_t> operands = frame.values_of(op.inputs(), whole);
    if (const Subgraph* callee = decomposition_of(entry.model(), op)) {
      if (!enter(*callee)) return std::nullopt;
      frames.back().bind(callee->inputs(), operands);
    } else {
      whole.steps.push_back(
          {frame.graph, op, std::move(operands), frame.values_of(op.outputs(), whole)});
    }
  }
}

}  // namespace tfa
