#include "answers/op_table.h"

#include "analysis/cost/reads.h"
#include "model/conversions.h"

namespace tfa {

std::optional<uint64_t> value_bytes(const Model& model, const Tensor& tensor) {
  if (type_facts(tensor.type()).bits == 0) {
    return only_if(tensor.is_constant(), model.stored_bytes(tensor));
  }
  return only_if(!tensor.has_unknown_shape() && tensor.dense_bytes() != kSaturated,
                 tensor.dense_bytes());
}

OpTableAnswer::OpTableAnswer(const ShapedModel& source)
    : model(source.inferred()), cost(source), scopes(model) {
  const auto add = [&](std::optional<uint64_t>& total, const Tensor& tensor) {
    if (!tensor.exists()) return;
    const auto more = value_bytes(model, tensor);
    total = total && more ? std::optional(saturating_add(*total, *more)) : std::nullopt;
  };
  const WeightReads reads(model);
  traffic.reserve(model.op_count());
  for (const Subgraph& graph : model.subgraphs()) {
    const Conversions conversions(graph);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      Traffic& bytes = traffic.emplace_back();
      bytes.weights = reads.sum(graph.index(), i).bytes;
      for (const int32_t input : op.inputs()) {
        if (graph.tensor(conversions.source(input)).has_fixed_values()) continue;
        add(bytes.inputs, graph.tensor(input));
      }
      for (const int32_t output : op.outputs()) add(bytes.outputs, graph.tensor(output));
    }
  }
}

}  // namespace tfa
