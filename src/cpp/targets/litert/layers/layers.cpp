#include "targets/litert/layers/layers.h"

#include <algorithm>
#include <cmath>

#include "targets/litert/demands.h"

namespace tfa::litert {

DemandRows layer_demands() {
  return all_rows({layers::window_demands(), layers::matrix_demands(), layers::recurrent_demands(),
                   layers::lookup_demands()});
}

namespace layers {

float only_scale(const Tensor& tensor) {
  return tensor.quantization().scales().size() == 1 ? scale_of(tensor) : 0;
}

int64_t only_zero_point(const Tensor& tensor) {
  return tensor.quantization().scales().size() == 1 ? zero_point_of(tensor) : 0;
}

Obstacle is_present(const Slot& slot) {
  return require(slot.exists(), slot.name, " is absent, and the kernel needs it")
      .cured_by("Give the op that operand: a bias may be all zeros.");
}

Obstacle has_scales(const Slot& slot) {
  const Quantization::Kind kind = slot.quantization().kind();
  const bool is_affine = !slot.quantization().scales().empty() && !slot.quantization().has_blocks();
  return require(!slot.exists() || is_affine, slot.name, " is ", slot.type(), " with ",
                 std::string_view(kind <= Quantization::Kind::kMinMax ? "no scale" : "blocks"),
                 ", and needs a scale for the tensor or for each channel")
      .cured_by(kQuantizeAgain);
}

Obstacle is_centred(const Slot& slot) {
  return when(only_zero_point(slot) != 0, zero_point_is(slot, 0));
}

Obstacle is_centred_throughout(const Slot& slot) {
  // Any number of ops may share the tensor, so the look is a short one.
  constexpr size_t kMostChannels = 4096;
  const Quantization quantization = slot.quantization();
  const size_t count = std::min(quantization.scales().size(), kMostChannels);
  for (size_t i = 0; i < count; ++i) {
    if (const int64_t found = quantization.zero_points().at_or(i, 0); found != 0)
      return {concat(slot.name, " has zero point ", found, ", and must have 0"), kQuantizeAgain};
  }
  return {};
}

Obstacle scales_fit_channels(const Slot& weights, size_t axis) {
  const Quantization quantization = weights.quantization();
  const auto count = static_cast<int64_t>(quantization.scales().size());
  const int64_t channels = weights.shape().at_or(axis, 0);
  return require(count <= 1 || !weights.is_shape_known || count == channels, weights.name, " has ",
                 count, " scales, and must have one, or one for each of ", channels,
                 " output channels")
      .cured_by(kQuantizeAgain);
}

Obstacle scales_run_along_rows(const Slot& matrix) {
  const Quantization quantization = matrix.quantization();
  return require(quantization.scales().size() <= 1 || quantization.axis() == 0, "the scales of ",
                 matrix.name, " run along axis ", quantization.axis(),
                 ", and must run along axis 0")
      .cured_by(kQuantizeAgain);
}

Obstacle scales_multiply(const Node& n) {
  const double product =
      double{only_scale(n.in(Role::kInput))} * double{only_scale(n.in(Role::kWeights))};
  const Slot bias = n.in(Role::kBias);
  const double error = std::abs(product - double{only_scale(bias)});
  const double step = only_scale(n.out());
  constexpr double kTolerance = 0.02;  // in steps of the output
  const bool is_close = !bias.exists() || step == 0 || error / step <= kTolerance;
  const bool is_rounding = error <= 1e-6 * product;
  return first_of(
             {require(product >= 0, "the scales of its input and weights multiply to ",
                      static_cast<float>(product), ", which must not be negative"),
              when(bias.exists(), require(step != 0, "its output needs one scale other than 0")),
              require(is_close || !is_rounding, "its output has scale ", only_scale(n.out()),
                      ", so small that even the rounding of the bias's scale exceeds 2% of it"),
              require(is_close, bias.name, " has scale ", only_scale(bias), ", and must have ",
                      static_cast<float>(product), ", the input's times the weights'")})
      .cured_by(kQuantizeAgain);
}

Obstacle activation_fits(const Slot& output, fb::ActivationFunctionType activation) {
  using enum fb::ActivationFunctionType;
  if (activation != RELU && activation != RELU6 && activation != RELU_N1_TO_1) return {};
  const float limit = activation == RELU6 ? 6.0F : activation == RELU ? 0.0F : 1.0F;
  const float scale = only_scale(output);
  return require(scale != 0 && std::abs(limit / scale) <= 0x1p31F, output.name, " has scale ",
                 scale, ", in which the limits of the fused activation do not fit 32 bits")
      .cured_by(kQuantizeAgain);
}

Obstacle suits_int16(const Node& n, Type stated_bias) {
  const Slot bias = n.in(Role::kBias);
  const bool is_stated = stated_bias != Type::FLOAT32;
  return first_of({is_centred(n.in(Role::kInput)), is_centred(n.out()),
                   require(!is_stated || kI32Or64.has(stated_bias), "its `quantized_bias_type` is ",
                           stated_bias, ", and must be INT32 or INT64")
                       .cured_by(kQuantizeAgain),
                   when(is_stated, type_in(bias, TypeSet(stated_bias)))});
}

}  // namespace layers
}  // namespace tfa::litert
