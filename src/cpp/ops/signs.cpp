#include "ops/signs.h"

#include <algorithm>

namespace tfa {

bool is_never_negative(const Subgraph& graph, const Links& links, int32_t tensor) {
  constexpr size_t kMostMoves = 4;
  const auto zeros = [&](int32_t id) { return graph.tensor(id).quantization().zero_points(); };
  for (size_t i = 0; i < kMostMoves && links.producer(tensor) != kNoOp; ++i) {
    const Operator op = graph.op(links.producer(tensor));
    const Op code = op.builtin();
    if (code == Op::RELU || code == Op::RELU6 || code == Op::RELU_0_TO_1) return true;
    // Some other kernels ignore the activation that their options name.
    if (code == Op::CONV_2D || code == Op::DEPTHWISE_CONV_2D || code == Op::ADD) {
      using enum fb::ActivationFunctionType;
      const std::optional<Field> field = op.options().find("fused_activation_function");
      const auto fused = field ? static_cast<fb::ActivationFunctionType>(field->integer()) : NONE;
      return fused == RELU || fused == RELU6;
    }
    if ((code != Op::TRANSPOSE && code != Op::RESHAPE) ||
        !std::ranges::equal(zeros(op.input(0)), zeros(tensor))) {
      return false;
    }
    tensor = op.input(0);
  }
  return false;
}

}  // namespace tfa
