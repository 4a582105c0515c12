// Rewrites that settle shapes before the model runs.
#include <algorithm>

#include "edit/folding.h"
#include "edit/rewrite.h"
#include "edit/shapes.h"
#include "model/call_graph.h"

namespace tfa {
namespace {

// The one dimension of a vector is more likely a length than a batch.
bool has_dynamic_batch_alone(const Tensor& input) {
  const Sizes sizes = sizes_of(input.dynamic_shape());
  return sizes.size() >= 2 && sizes.size() == input.rank() && sizes[0] < 0 &&
         std::all_of(sizes.begin() + 1, sizes.end(), [](int32_t size) { return size >= 0; });
}

size_t fix_batch(const ShapedModel& model, Plan& plan) {
  const CallGraph calls(model.stored());
  InputShapes inputs;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    const auto needs_a_choice = [&](TensorId id) {
      return graph.tensor(id).is_dynamic() && !has_dynamic_batch_alone(graph.tensor(id));
    };
    if (calls.is_called[graph.index()] || !model.inference().is_reached(graph.index()) ||
        std::ranges::any_of(graph.inputs(), needs_a_choice) || !inputs_of_any_rank(graph).empty()) {
      continue;
    }
    for (const TensorId id : graph.inputs()) {
      if (!graph.tensor(id).is_dynamic()) continue;
      Sizes& shape = inputs[{graph.index(), id}] = sizes_of(graph.tensor(id).shape());
      shape[0] = std::max(shape[0], 1);
    }
  }
  if (inputs.empty()) return 0;
  const ShapedModel fixed(model.stored(), inputs);
  // It may need a larger batch than the placeholder.
  if (!fixed.inference().faults.empty()) return 0;
  store_shapes(fixed, plan);
  return inputs.size();
}

std::vector<uint8_t> narrowed(const std::vector<int64_t>& values, Type type) {
  const size_t width = packed_bytes(type, 1);
  std::vector<uint8_t> bytes(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * width], &values[i], width);
  return bytes;
}

size_t fold_shapes(const ShapedModel& model, Plan& plan) {
  const Variation variation(model);
  size_t count = 0;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    PlannedGraph& planned = plan.graphs[graph.index()];
    const std::vector<bool> is_port = find_ports(graph);
    const auto is_settled = [&](TensorId id) {
      const TensorState& state = model.inference().state(graph.index(), id);
      return state.values != nullptr && !state.values->empty() && !is_port[id] &&
             !variation.may_vary(graph.index(), id) && state.type == graph.tensor(id).type() &&
             type_facts(state.type).bits >= 8;
    };
    std::vector<bool> is_folded(graph.op_count());
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (!is_pure(graph, op) || !std::ranges::all_of(op.outputs(), is_settled)) continue;
      for (const TensorId id : op.outputs()) {
        const TensorState& state = model.inference().state(graph.index(), id);
        make_constant(planned.tensors[id], state.shape,
                      plan.add_buffer(narrowed(*state.values, state.type)));
      }
      is_folded[i] = true;
    }
    count += drop_ops(planned, is_folded);
  }
  return count;
}

constexpr Rewrite kShapeRewrites[] = {
    {.name = "fixed-batch",
     .removes = "a dynamic batch",
     .does = "fixes it at the stored size, which is usually 1",
     .on_model = fix_batch},
    {.name = "folded-shapes",
     .removes = "arithmetic on shapes that cannot change",
     .does = "stores its results as constants",
     .on_model = fold_shapes},
    {.name = "stored-shapes",
     .removes = "a stored shape that is missing or wrong",
     .does = "stores the shape that the op gives",
     .on_model = store_shapes},
};

}  // namespace

std::span<const Rewrite> shape_rewrites() { return kShapeRewrites; }

}  // namespace tfa
