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
  return first_of({int16_is_centred(n), trusts_scales(n)});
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
       int16_is_centred(n),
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
       unless(activation <= fb::ActivationFunctionType::NONE ||
                  activation > fb::ActivationFunctionType::MAX,
              "it has a fused activation, and the kernel takes none",
              "Make the activation an op of its own.")});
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
  if (is(input, kI16) && !has_scales(input)) {
    // Only ABS has code for plain INT16 values. The others read a table that is not there.
    return when(n.op.builtin() != Op::ABS, has_one_scale(input).aborts());
  }
  const auto scaled = [](const Slot& slot) {
    return first_of({when(slot.quantization().scales().empty(), has_one_scale(slot)),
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
  return {
      {{RELU, RELU6, LEAKY_RELU}, {kF32 | kQuantized}, kAnyType, rescaled},
      {{RELU_N1_TO_1, RELU_0_TO_1}, {kF32 | kQ8}, kAnyType, rescaled},
      {{EXP}, {kF32 | kI8 | kI16}, kAnyType, rescaled},
      {{ELU}, {kF32 | kI8}, kAnyType, tabulated},
      {{GELU}, {kF16Or32 | kQuantized}, kAnyType, tabulated},
      {{HARD_SWISH}, {kF32 | kQ8}, kAnyType, hard_swish},
      {{TANH}, {kShortFloats | kQuantized}, kAnyType, hyperbolic_tangent},
      {{LOGISTIC}, {kShortFloats | kQuantized}, kAnyType, logistic},
      {{SOFTMAX}, {kF16Or32 | kQuantized}, kAnyType, softmax},
      {{LOG_SOFTMAX}, {kF32 | kQ8}, kAnyType, log_softmax},
      {{L2_NORMALIZATION}, {kF32 | kQ8}, kAnyType, l2_norm},
      {{LOCAL_RESPONSE_NORMALIZATION}, {kF32}, kF32, local_norm},
      {{SQUARE}, {kF32}, kF32},
      {{ABS}, {kF32 | kI8 | kI16 | kI32}, kAnyType, elementary},
      {{LOG, SQRT, RSQRT}, {kF32 | kI8 | kI16}, kAnyType, elementary},
      {{SIN, COS}, {kF16Or32}, kAnyType, keeps_type},
      {{SIGN}, {kF32 | kF64 | kI32}, kAnyType, keeps_type},
      {{LOGICAL_NOT}, {kBool}, kBool},
      {{NEG}, {kShortFloats | kI8 | kI16 | kI32Or64}, kAnyType, negation},
      {{FLOOR, ROUND}, {kShortFloats}},
      {{CEIL}, {kF32}},
      {{REAL, IMAG, COMPLEX_ABS}, {kC64 | kC128}, kAnyType, complex_part},
      {{RFFT2D}, {kF32}},
  };
}

}  // namespace tfa::litert::math
