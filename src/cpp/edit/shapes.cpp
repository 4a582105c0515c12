#include "edit/shapes.h"

#include <algorithm>
#include <ranges>

#include "model/call_graph.h"

namespace tfa {
namespace {

// Whether each pass of a loop sees the shapes that the first one does.
bool keeps_shapes(const ShapedModel& model, const Subgraph& graph, const Operator& loop) {
  for (size_t i = 0; i < loop.inputs().size(); ++i) {
    const TensorState& in = model.inference().state(graph.index(), loop.input(i));
    const TensorState& out = model.inference().state(graph.index(), loop.output(i));
    if (!in.is_known || !out.is_known || in.shape != out.shape) return false;
  }
  return true;
}

std::vector<bool> resizable_inputs(const ShapedModel& model, const Subgraph& graph) {
  std::vector<bool> marks(graph.tensor_count());
  for (const int32_t input : inputs_of_any_rank(graph)) marks[input] = true;
  for (const int32_t input : graph.inputs()) {
    if (!graph.has_tensor(input)) continue;
    marks[input] = (marks[input] || graph.tensor(input).is_dynamic()) &&
                   !model.given_inputs().contains({graph.index(), input});
  }
  return marks;
}

// For a shape that follows from a resizable input: a size that turns out otherwise is not fixed.
Sizes widened_signature(const Tensor& stored, const Sizes& shape) {
  Sizes signature(shape.size(), -1);
  for (size_t i = 0; stored.dynamic_shape().size() == shape.size() && i < shape.size(); ++i) {
    if (stored.dynamic_shape()[i] == shape[i]) signature[i] = shape[i];
  }
  return signature;
}

}  // namespace

Variation::Variation(const ShapedModel& model) : tensors_(model.stored().subgraphs().size()) {
  const CallGraph calls(model.stored());
  std::vector<size_t> entrances(tensors_.size());
  std::vector<bool> gets_other_arguments(tensors_.size());
  for (const fb::SignatureDef& signature : model.stored().signatures()) {
    if (model.stored().has_subgraph(signature.subgraph_index()))
      entrances[signature.subgraph_index()] = 1;
  }
  if (!entrances.empty()) entrances[0] = 1;
  for (const size_t index : calls.callees_first | std::views::reverse) {
    const Subgraph& graph = model.stored().subgraphs()[index];
    std::vector<bool>& marks = tensors_[index];
    marks = calls.is_called[index] ? std::vector<bool>(graph.tensor_count())
                                   : resizable_inputs(model, graph);
    const auto mark = [&](Ints tensors) {
      for (const int32_t id : tensors) {
        if (graph.has_tensor(id)) marks[id] = true;
      }
    };
    const auto reads_marked = [&](const Operator& op) {
      return std::ranges::any_of(op.inputs(), [&](int32_t id) { return may_vary(index, id); });
    };
    if (entrances[index] != 1 || gets_other_arguments[index]) mark(graph.inputs());
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      const bool reads_any_size =
          op.builtin() == Op::READ_VARIABLE &&
          (graph.output(op).is_dynamic() || !graph.output(op).stores_rank());
      if (reads_any_size || reads_marked(op)) mark(op.outputs());
    }
    for (const CallGraph::Edge& edge : calls.edges[index]) {
      const Operator op = graph.op(edge.op);
      ++entrances[edge.callee];
      if (reads_marked(op) || (op.builtin() == Op::WHILE && !keeps_shapes(model, graph, op)))
        gets_other_arguments[edge.callee] = true;
    }
  }
}

size_t store_shapes(const ShapedModel& model, Plan& plan) {
  const Variation variation(model);
  size_t count = 0;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    for (TensorId id = 0; graph.has_tensor(id); ++id) {
      const TensorState& state = model.inference().state(graph.index(), id);
      const Tensor stored = graph.tensor(id);
      if (!state.is_known || stored.is_constant()) continue;
      PlannedTensor& tensor = plan.graphs[graph.index()].tensors[id];
      const Sizes shape = sizes_of(state.shape);
      if (!variation.may_vary(graph.index(), id)) {
        if (shape != tensor.shape || stored.is_dynamic()) ++count;
        tensor.signature.clear();
      } else if (!model.given_inputs().empty() && shape != tensor.shape) {
        ++count;
        tensor.signature = widened_signature(stored, shape);
      } else {
        continue;
      }
      tensor.shape = shape;
      tensor.has_rank = true;
    }
  }
  return count;
}

}  // namespace tfa
