// One op's multiply-accumulates, from its operands' shapes.
#include "ops/macs.h"

#include "ops/layers/experts.h"

namespace tfa {
namespace {

using Macs = std::optional<uint64_t>;

// 0 for an axis that does not exist. A negative one counts from the end.
uint64_t extent(const Tensor& tensor, int64_t axis) {
  const Ints shape = tensor.shape();
  const int32_t size = shape.at_or(axis < 0 ? shape.size() + axis : axis, 0);
  return size < 0 ? 1 : static_cast<uint64_t>(size);
}

// Each value of `driver` meets the weights of one of `channels` channels.
Macs per_channel(const Tensor& driver, const Tensor& weights, uint64_t channels) {
  if (driver.rank() == 0 || channels == 0) return std::nullopt;
  return saturating_mul(driver.elements(), weights.elements() / channels);
}

// Each step of each sequence meets every weight matrix once.
Macs recurrent(const Subgraph& graph, const Operator& op) {
  const Tensor input = graph.input(op, Role::kInput);
  if (extent(input, -1) == 0) return std::nullopt;
  const bool is_basic = op.options<fb::LSTMOptions>().kernel_type() == fb::LSTMKernelType::BASIC;
  uint64_t weights = 0;
  for (size_t i = 1; i < op.inputs().size(); ++i) {
    if (op.facts().operand_name(i).empty()) break;
    const Roles& roles = op.facts().roles;
    const bool is_matrix =
        is_basic ? i == roles.position(Role::kWeights) : ((roles.states >> i) & 1) == 0;
    const Tensor operand = graph.input(op, i);
    if (is_matrix && operand.rank() == 2) weights = saturating_add(weights, operand.elements());
  }
  return saturating_mul(input.elements() / extent(input, -1), weights);
}

Macs contraction(const Tensor& output, uint64_t depth) {
  return output.exists() ? Macs(saturating_mul(output.elements(), depth)) : std::nullopt;
}

// MediaPipe's transposed convolution with a bias takes the input, then the filter.
Macs custom_macs(const Subgraph& graph, const Operator& op) {
  if (op.code().name == kDecodeOp) return 0;
  // Packed weights are not counted as parameters one by one, so those totals stay lower bounds.
  if (const auto experts = Experts::of(graph, op); experts && !experts->is_packed)
    return experts->macs();
  if (op.code().name != "Convolution2DTransposeBias") return std::nullopt;
  return per_channel(graph.input(op, 0), graph.input(op, 1), extent(graph.input(op, 1), -1));
}

}  // namespace

Macs own_macs(const Subgraph& graph, const Operator& op) {
  if (op.facts().roles.macs == MacRule::kNoMacs) {
    return op.facts().category == OpCategory::kOpaque ? custom_macs(graph, op) : Macs(0);
  }
  const Tensor input = graph.input(op, Role::kInput);
  const Tensor weights = graph.input(op, Role::kWeights);
  const Tensor output = graph.output(op);
  switch (op.facts().roles.macs) {
    case MacRule::kConv: return per_channel(output, weights, extent(weights, 0));
    case MacRule::kConv3d:
    case MacRule::kDepthwise: return per_channel(output, weights, extent(weights, -1));
    case MacRule::kTransposeConv: return per_channel(input, weights, extent(weights, -1));
    case MacRule::kDense:
      // Where shapes are unknown, either side may have a placeholder for its channels.
      return std::max(per_channel(input, weights, extent(weights, -1)),
                      per_channel(output, weights, extent(weights, 0)));
    case MacRule::kMatMul:
      if (input.rank() < 2 || output.rank() < 2) return std::nullopt;
      return contraction(output,
                         extent(input, op.options<fb::BatchMatMulOptions>().adj_x() ? -2 : -1));
    case MacRule::kHloConv: {
      using Options = fb::StablehloConvolutionOptions;
      const auto axis =
          wide_field<int64_t>(op.options<Options>(), Options::VT_KERNEL_OUTPUT_FEATURE_DIMENSION);
      return per_channel(output, weights, extent(weights, axis));
    }
    case MacRule::kHloDot: {
      if (input.has_unknown_shape() || output.has_unknown_shape()) return std::nullopt;
      uint64_t depth = 1;
      for (const int64_t axis :
           view(op.options<fb::StablehloDotGeneralOptions>().lhs_contracting_dimensions())) {
        depth = saturating_mul(depth, extent(input, axis));
      }
      return contraction(output, depth);
    }
    default: return recurrent(graph, op);
  }
}

}  // namespace tfa
