#include "targets/kit/missing_ops.h"

namespace tfa {
namespace {

std::string_view flex_remedy(std::string_view name, Type input, Type output) {
  if (name.starts_with("FlexTensorList")) {
    return "A loop over a dynamic batch leaves this op. Convert with a batch size of 1, as in "
           "keras.Input(shape, batch_size=1), and without SELECT_TF_OPS.";
  }
  if (input == Type::FLOAT16 || output == Type::FLOAT16) {
    return "A mixed-precision policy leaves this op. Build the model again under the float32 "
           "policy, copy the weights with set_weights, and convert that.";
  }
  if (input == Type::FLOAT64 || output == Type::FLOAT64)
    return "Cast to float32 before this op in the source model, and convert it again.";
  if (name == "FlexErf") return "If it is part of a GELU, write that as tf.nn.gelu, a builtin op.";
  return {};
}

std::string_view builtin_remedy(Op builtin) {
  if (builtin == Op::GELU) {
    return "Use x * sigmoid(1.702 * x), which is close to it, and check the accuracy. The "
           "converter turns the formula with tanh back into GELU.";
  }
  if (builtin == Op::TILE) {
    return "If it comes from UpSampling2D, use tf.image.resize with method=\"nearest\". If not, "
           "write a kernel and register it.";
  }
  return {};
}

}  // namespace

FindingKind by_cause(const FindingKind& kind, const Subgraph& graph, size_t op) {
  const Operator at = graph.op(op);
  const auto type = [](const Tensor& each) { return each.exists() ? each.type() : Type::FLOAT32; };
  const std::string_view remedy =
      at.code().is_flex()
          ? flex_remedy(at.code().name, type(graph.input(at, 0)), type(graph.output(at)))
          : builtin_remedy(at.builtin());
  return remedy.empty() ? kind : kind.with_remedy(remedy);
}

}  // namespace tfa
