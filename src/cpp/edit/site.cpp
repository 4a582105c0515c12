#include "edit/site.h"

#include <algorithm>

namespace tfa {

Pass::Pass(const ShapedModel& shaped, const Variation& varied, Plan& target, size_t index)
    : model(shaped),
      variation(varied),
      plan(target),
      graph(shaped.inferred().subgraphs()[index]),
      planned(target.graphs[index]),
      links(graph),
      budget(shaped.stored()) {}

std::optional<Integers> OpSite::values(TensorId tensor) const {
  if (pass.variation.may_vary(pass.graph.index(), tensor)) return std::nullopt;
  return pass.model.inference().values(pass.graph, tensor, pass.budget);
}

std::optional<Operator> OpSite::producer(TensorId tensor) const {
  const int32_t index = pass.links.producer(tensor);
  return index == kNoOp ? std::nullopt : std::optional(pass.graph.op(index));
}

bool OpSite::is_graph_output(TensorId tensor) const {
  return std::ranges::count(pass.graph.outputs(), tensor) > 0;
}

bool OpSite::has_fixed_shapes() const {
  const auto is_fixed = [&](TensorId id) {
    return id < 0 || (pass.model.inference().state(pass.graph.index(), id).is_known &&
                      !pass.graph.tensor(id).is_dynamic() &&
                      !pass.variation.may_vary(pass.graph.index(), id));
  };
  return std::ranges::all_of(op.inputs(), is_fixed) && std::ranges::all_of(op.outputs(), is_fixed);
}

Sizes OpSite::shape(TensorId tensor) const {
  return pass.graph.has_tensor(tensor) ? sizes_of(pass.graph.tensor(tensor).shape())
                                       : planned(tensor).shape;
}

TensorId OpSite::add(PlannedTensor tensor) {
  tensor.name = concat(out().name(), '_', ++made_);
  return pass.planned.add(std::move(tensor));
}

TensorId OpSite::tensor_like(TensorId like, Sizes shape) {
  const PlannedTensor& model = planned(like);
  return add({.name = {},
              .type = model.type,
              .shape = std::move(shape),
              .quantization = model.quantization,
              .new_scales = model.new_scales});
}

TensorId OpSite::constant(Type type, Sizes shape, std::vector<uint8_t> bytes, Scales scales) {
  return add({.name = {},
              .type = type,
              .shape = std::move(shape),
              .buffer = pass.plan.add_buffer(std::move(bytes)),
              .new_scales = std::move(scales)});
}

TensorId OpSite::int32s(const Sizes& values) {
  return constant(Type::INT32, {static_cast<int32_t>(values.size())}, bytes_of_values(values));
}

PlannedOp& OpSite::write(Op builtin, std::vector<TensorId> inputs, TensorId output,
                         Options options) {
  if (options.tag == 0) options = Options(op_facts(builtin).options);
  return written.emplace_back(PlannedOp{.code = pass.plan.code_for({builtin}),
                                        .inputs = std::move(inputs),
                                        .outputs = {output},
                                        .options = std::move(options),
                                        .debug_index = original.debug_index});
}

void OpSite::write_reshape(TensorId input, TensorId output) {
  const Sizes sizes = shape(output);
  write(Op::RESHAPE, {input, int32s(sizes)}, output).options.set("new_shape", sizes);
}

TensorId OpSite::reshaped(TensorId tensor, const Sizes& shape) {
  if (shape == this->shape(tensor)) return tensor;
  const TensorId result = tensor_like(tensor, shape);
  const PlannedTensor& source = planned(tensor);
  if (pass.plan.buffers[source.buffer].size() > 0 && source.sparsity == nullptr) {
    planned(result).buffer = source.buffer;
  } else {
    write_reshape(tensor, result);
  }
  return result;
}

}  // namespace tfa
