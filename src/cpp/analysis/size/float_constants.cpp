#include "analysis/size/float_constants.h"

namespace tfa {

std::vector<bool> large_float_constants(const Model& model) {
  constexpr uint64_t kLarge = 16 << 10;
  std::vector<bool> is_large(model.buffers().size());
  std::vector<bool> must_stay(is_large.size());
  bool is_quantized = false;
  for (const Subgraph& graph : model.subgraphs()) {
    const auto hold = [&](int64_t id) {
      if (const Tensor tensor = graph.tensor(id); !tensor.data().empty())
        must_stay[tensor.buffer().owner] = true;
    };
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (!tensor.is_constant()) continue;
      is_quantized |= tensor.quantization().is_quantized();
      if (tensor.type() != Type::FLOAT32 || !tensor.is_plain() || tensor.is_variable() ||
          tensor.data().size() != tensor.dense_bytes()) {
        hold(static_cast<int64_t>(i));
      }
      hold(tensor.quantization().blocks().scales);
      hold(tensor.quantization().blocks().zero_points);
    }
    for (const Ints ports : {graph.inputs(), graph.outputs()})
      for (const int32_t id : ports) hold(id);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      // Such a kernel may look at its operands while it prepares.
      const bool is_opaque = op.code().is_custom() || op.builtin() == Op::STABLEHLO_COMPOSITE;
      for (const int32_t id : op.inputs()) {
        const Tensor tensor = graph.tensor(id);
        if (is_opaque) hold(id);
        if (tensor.data().size() >= kLarge) is_large[tensor.buffer().owner] = true;
      }
    }
  }
  for (size_t i = 0; i < is_large.size(); ++i)
    is_large[i] = is_large[i] && is_quantized && !must_stay[i];
  return is_large;
}

}  // namespace tfa
