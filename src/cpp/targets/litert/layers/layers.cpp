#include "targets/litert/layers/layers.h"

#include <cmath>

#include "targets/litert/demands.h"

namespace tfa::litert {

DemandRows layer_demands() {
  return all_rows({layers::window_demands(), layers::matrix_demands(), layers::recurrent_demands(),
                   layers::lookup_demands()});
}

namespace layers {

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
      double{sole_scale(n.in(Role::kInput))} * double{sole_scale(n.in(Role::kWeights))};
  const Slot bias = n.in(Role::kBias);
  const double error = std::abs(product - double{sole_scale(bias)});
  const double step = sole_scale(n.out());
  constexpr double kTolerance = 0.02;  // in steps of the output
  const bool is_close = !bias.exists() || step == 0 || error / step <= kTolerance;
  const bool is_rounding = error <= 1e-6 * product;
  return first_of(
             {require(product >= 0, "the scales of its input and weights multiply to ",
                      static_cast<float>(product), ", which must not be negative"),
              when(bias.exists(), require(step != 0, "its output needs one scale other than 0")),
              require(is_close || !is_rounding, "its output has scale ", sole_scale(n.out()),
                      ", so small that even the rounding of the bias's scale exceeds 2% of it"),
              require(is_close, bias.name, " has scale ", sole_scale(bias), ", and must have ",
                      static_cast<float>(product), ", the input's times the weights'")})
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
