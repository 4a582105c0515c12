// Activations, norms and the other functions of one tensor.
#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

constexpr float kUnitIn8Bits = 1.0F / 256;
constexpr float kUnitIn16Bits = 1.0F / 32768;

Obstacle output_scale_is(const Node& n, float scale, float tolerance = 0) {
  return first_of({has_one_scale(n.out()), scale_is(n.out(), scale, scale * tolerance)});
}

Obstacle tabulated(const Node& n) {
  if (Obstacle found = keeps_type(n)) return found;
  return trusts_scales(n);
}

Obstacle rescaled(const Node& n) {
  if (Obstacle found = keeps_type(n); found || !is(n.in(0), kQuantized)) return found;
  return first_of({centred_if_int16(n), trusts_scales(n)});
}

Obstacle hard_swish(const Node& n) {
  if (Obstacle found = keeps_type(n); found || !is(n.in(0), kQ8)) return found;
  const float least = sole_scale(n.in(0)) / 128;
  const float multiplier = least / sole_scale(n.out());
  return first_of(
      {require(!std::isfinite(multiplier) || std::abs(multiplier) < 1, "its output has scale ",
               sole_scale(n.out()), ", and must have more than ", least, ", 1/128 of its input's")
           .cured_by(kQuantizeAgain),
       trusts_scales(n)});
}

Obstacle hyperbolic_tangent(const Node& n) {
  if (Obstacle found = rescaled(n); found.stops() || !is(n.in(0), kI16)) return found;
  const bool is_near = power_of_two(sole_scale(n.out())) == std::log2(kUnitIn16Bits);
  return first_of({when(!is_near, output_scale_is(n, kUnitIn16Bits)), trusts_scales(n)});
}

Obstacle logistic(const Node& n) {
  if (Obstacle found = rescaled(n); found.stops() || !is(n.in(0), kQuantized)) return found;
  return first_of(
      {output_scale_is(n, is(n.in(0), kI16) ? kUnitIn16Bits : kUnitIn8Bits), trusts_scales(n)});
}

Obstacle softmax(const Node& n) {
  constexpr float kTolerance = 0.001F;
  const Slot input = n.in(0);
  const Slot output = n.out();
  if (Obstacle found = rank_within(input, 1, SIZE_MAX)) return found;
  if (!is(input, kQuantized)) return assumes_type(n);
  const bool is_alike = input.type() == output.type();
  return first_of(
      {when(is_alike && is(input, kI8),
            first_of({output_scale_is(n, kUnitIn8Bits, kTolerance), zero_point_is(output, -128)})),
       when(is_alike && is(input, kI16), output_scale_is(n, kUnitIn16Bits, kTolerance)),
       centred_if_int16(n),
       is(input, kQ8) ? type_in(output, TypeSet(input.type()) | kI16).on_invoke() : assumes_type(n),
       trusts_scales(n)});
}

Obstacle log_softmax(const Node& n) {
  if (Obstacle found = keeps_type(n); found || !is(n.in(0), kQ8)) return found;
  return first_of({output_scale_is(n, 16 * kUnitIn8Bits),
                   zero_point_is(n.out(), is(n.out(), kU8) ? UINT8_MAX : INT8_MAX),
                   trusts_scales(n)});
}

Obstacle l2_norm(const Node& n) {
  const auto activation = n.options<fb::L2NormOptions>().fused_activation_function();
  return first_of(
      {rank_within(n.in(0), 1, SIZE_MAX), keeps_type(n),
       when(is(n.out(), kQ8), first_of({output_scale_is(n, 2 * kUnitIn8Bits),
                                        zero_point_is(n.out(), is(n.out(), kU8) ? 128 : 0)})),
       fuses_nothing(activation)});
}

// The kernel pads the channels by the radius on both sides, and crashes if none are left.
Obstacle local_norm(const Node& n) {
  const int64_t radius = n.options<fb::LocalResponseNormalizationOptions>().radius();
  const bool crashes = n.in(0).is_shape_known && n.in(0).shape().at_or(3, 0) + (2 * radius) <= 0;
  return require(radius >= 0, "its `radius` is ", radius, ", and must not be negative")
      .cured_by("Correct the radius of the layer in the source model.")
      .with(crashes ? Obstacle::Effect::kAborts : Obstacle::Effect::kWrongValues);
}

// These read the first scale, however many there are.
Obstacle elementary(const Node& n) {
  const Slot input = n.in(0);
  if (Obstacle found = keeps_type(n); found || !is(input, kQuantized)) return found;
  if (is(input, kI16) && !is_quantized(input)) {
    // Only ABS has code for plain INT16 values. The others read a table that is not there.
    return when(n.op.builtin() != Op::ABS, has_one_scale(input).aborts());
  }
  const auto scaled = [](const Slot& slot) {
    return first_of({when(!has_scales(slot), has_one_scale(slot)),
                     when(is(slot, kI16), zero_point_is(slot, 0))});
  };
  return first_of({scaled(input), scaled(n.out()), trusts_scales(n)});
}

// The kernel negates the stored values.
Obstacle negation(const Node& n) {
  const int64_t zero_point = static_cast<int32_t>(zero_point_of(n.in(0)));
  Obstacle mismatch =
      first_of({scale_is(n.out(), scale_of(n.in(0))), zero_point_is(n.out(), -zero_point)})
          .cured_by("Keep this op in float, or multiply by -1 instead.");
  return if_values_drift(std::move(mismatch), n.in(0), n.out(), -1);
}

Obstacle complex_part(const Node& n) { return type_in(n.out(), is(n.in(0), kC64) ? kF32 : kF64); }

}  // namespace

DemandRows activation_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {RELU, RELU6, LEAKY_RELU}, .inputs = {kF32 | kQuantized}, .check = rescaled},
      {.ops = {RELU_N1_TO_1, RELU_0_TO_1}, .inputs = {kF32 | kQ8}, .check = rescaled},
      {.ops = {EXP}, .inputs = {kF32 | kI8 | kI16}, .check = rescaled},
      {.ops = {ELU}, .inputs = {kF32 | kI8}, .check = tabulated},
      {.ops = {GELU}, .inputs = {kF16Or32 | kQuantized}, .check = tabulated},
      {.ops = {HARD_SWISH}, .inputs = {kF32 | kQ8}, .check = hard_swish},
      {.ops = {TANH}, .inputs = {kShortFloats | kQuantized}, .check = hyperbolic_tangent},
      {.ops = {LOGISTIC}, .inputs = {kShortFloats | kQuantized}, .check = logistic},
      {.ops = {SOFTMAX}, .inputs = {kF16Or32 | kQuantized}, .check = softmax},
      {.ops = {LOG_SOFTMAX}, .inputs = {kF32 | kQ8}, .check = log_softmax},
      {.ops = {L2_NORMALIZATION}, .inputs = {kF32 | kQ8}, .check = l2_norm},
      {.ops = {LOCAL_RESPONSE_NORMALIZATION}, .inputs = {kF32}, .output = kF32,
       .check = local_norm},
      {.ops = {SQUARE}, .inputs = {kF32}, .output = kF32},
      {.ops = {ABS}, .inputs = {kF32 | kI8 | kI16 | kI32}, .check = elementary},
      {.ops = {LOG, SQRT, RSQRT}, .inputs = {kF32 | kI8 | kI16}, .check = elementary},
      {.ops = {SIN, COS}, .inputs = {kF16Or32}, .check = keeps_type},
      {.ops = {SIGN}, .inputs = {kF32 | kF64 | kI32}, .check = keeps_type},
      {.ops = {LOGICAL_NOT}, .inputs = {kBool}, .output = kBool},
      {.ops = {NEG}, .inputs = {kShortFloats | kI8 | kI16 | kI32Or64}, .check = negation},
      {.ops = {FLOOR, ROUND}, .inputs = {kShortFloats}},
      {.ops = {CEIL}, .inputs = {kF32}},
      {.ops = {REAL, IMAG, COMPLEX_ABS}, .inputs = {kC64 | kC128}, .check = complex_part},
      {.ops = {RFFT2D}, .inputs = {kF32}},
  };
  // clang-format on
}

}  // namespace tfa::litert::math
