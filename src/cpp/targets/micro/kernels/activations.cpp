// Ops with one input whose output has its shape.
#include <cmath>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

Obstacle centred_rescale(const Node& n) {
  if (!is(n.in(0), kI16)) return rescales(n);
  return first_of({int16_is_centred(n.in(0), Reads::kFirst),
                   int16_is_centred(n.out(), Reads::kFirst), rescales(n)});
}

Obstacle abs_scales(const Node& n) {
  if (!is(n.in(0), kI8) && !(is(n.in(0), kI16) && has_scales_and_zero_points(n.in(0)))) return {};
  return first_of({needs_scale_and_zero_point(n.in(0)), needs_scale_and_zero_point(n.out()),
                   centred_rescale(n)});
}

Obstacle relu6_scales(const Node& n) { return first_of({copies_values(n), rescales(n)}); }

Obstacle hard_swish_scales(const Node& n) {
  if (!is(n.in(0), kI8)) return {};
  const double input = scale_in_use(n.in(0));
  const double output = scale_in_use(n.out());
  return first_of(
      {require(output == 0 || std::abs(input) < 128 * std::abs(output), "its input's scale is ",
               static_cast<float>(input), ", and must be below 128 times its output's, ",
               static_cast<float>(output)),
       rescales(n)});
}

Obstacle output_is_scaled(const Node& n, float scale, int64_t zero_point, float tolerance = 0) {
  return first_of({needs_scale_and_zero_point(n.out()), scale_is(n.out(), scale, tolerance * scale),
                   zero_point_is(n.out(), zero_point)});
}

// The kernels allow 0.001 in the scale's base-2 logarithm.
Obstacle int16_sigmoid_scales(const Node& n) {
  return first_of({int16_is_centred(n.in(0), Reads::kFirst),
                   output_is_scaled(n, 0x1p-15F, 0, 0.000693F), rescales(n)});
}

// The INT8 kernels write a fixed scale, whatever the output says.
Obstacle logistic_scales(const Node& n) {
  if (!is(n.in(0), kI8)) return is(n.in(0), kI16) ? int16_sigmoid_scales(n) : Obstacle{};
  return first_of({needs_scale_and_zero_point(n.out()), zero_point_is(n.out(), -128),
                   scale_is(n.out(), 0x1p-8F, 0x1p-15F).wrong_values(), rescales(n)});
}

Obstacle writes_unit_range(const Node& n) {
  return is(n.out(), kI8) ? output_is_scaled(n, 0x1p-7F, 0, 0.01F).wrong_values() : Obstacle{};
}

Obstacle tanh_scales(const Node& n) {
  return is(n.in(0), kI16) ? int16_sigmoid_scales(n)
                           : first_of({writes_unit_range(n), rescales(n)});
}

Obstacle softmax_multiplier(const Node& n, double beta) {
  const double product = beta * scale_in_use(n.in(0));
  return require(product > 0x1p-26, "beta times its input's scale is ", static_cast<float>(product),
                 ", and must be above ", 0x1p-26F)
      .cured_by(
          "Quantize again with a representative dataset in which this op's input varies, or "
          "keep this op in float.")
      .aborts();
}

Obstacle softmax_types(const Node& n) {
  return is(n.in(0), kI8) ? type_in(n.out(), kScaled) : keeps_type(n);
}

Obstacle softmax_scales(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  if (is(n.in(0), kI16)) {
    return first_of({int16_is_centred(n.in(0), Reads::kFirst),
                     output_is_scaled(n, 0x1p-15F, 0, 0.001F), rescales(n)});
  }
  return first_of({is(n.out(), kI8) ? output_is_scaled(n, 0x1p-8F, -128)
                                    : output_is_scaled(n, 0x1p-16F, -32768, 0.001F),
                   softmax_multiplier(n, n.options<fb::SoftmaxOptions>().beta())});
}

Obstacle log_softmax_scales(const Node& n) {
  if (!is(n.in(0), kI8)) return {};
  return first_of({output_is_scaled(n, 0x1p-4F, 127), softmax_multiplier(n, 1)});
}

Obstacle has_an_axis(const Node& n) { return rank_within(n.in(0), 1, kMaxRank); }

Obstacle l2_norm_operands(const Node& n) {
  return first_of({rank_within(n.in(0), 0, 4),
                   fuses_nothing(n.options<fb::L2NormOptions>().fused_activation_function())});
}

TypeSet quantized_from(Type input) {
  switch (input) {
    case Type::INT8: return kScaled | kU8 | kI32;
    case Type::INT16: return kScaled | kI32;
    case Type::UINT8: return kI8;
    default: return kScaled;
  }
}

// Prepare checks each type alone, and Eval the pair.
Obstacle quantize_types(const Node& n) {
  Obstacle found = type_in(n.out(), quantized_from(n.in(0).type()));
  const bool is_prepared = is(n.out(), kScaled | kU8 | kI32) && has_scales_and_zero_points(n.out());
  return is_prepared ? std::move(found).on_invoke() : found;
}

Obstacle quantize_scales(const Node& n) {
  return first_of({needs_scale_and_zero_point(n.out()), has_one_scale(n.out()), rescales(n)});
}

// Zero bytes are zeros in every type.
Obstacle zeros_like_types(const Node& n) {
  return when(n.in(0).dense_bytes() != n.out().dense_bytes(), assumes_type(n));
}

Obstacle dequantize_scales(const Node& n) { return uses_first_scale(n.in(0)); }

}  // namespace

KernelRows activation_kernels() {
  constexpr TypeSet kCastable = kUsual | kI32 | kU32 | kBool;
  return {
      {.ops = {Op::ABS, Op::RSQRT},
       .input_types = {kUsual},
       .types = keeps_type,
       .quantization = abs_scales,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::COS, Op::LOG, Op::SIN, Op::SQRT, Op::SQUARE},
       .input_types = {kF32},
       .output_type = kF32,
       .types = keeps_type,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::LOGICAL_NOT},
       .input_types = {kBool},
       .output_type = kBool,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::CEIL, Op::EXP, Op::ROUND},
       .input_types = {kF32},
       .output_type = kF32,
       .operands = same_shape},
      {.ops = {Op::FLOOR, Op::NEG},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kF32},
       .types = assumes_type},
      {.ops = {Op::RELU},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = assumes_type,
       .quantization = centred_rescale},
      {.ops = {Op::RELU6},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = assumes_type,
       .quantization = relu6_scales},
      {.ops = {Op::ELU},
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .quantization = rescales},
      {.ops = {Op::LEAKY_RELU},
       .input_types = {kUsual},
       .types = keeps_type,
       .quantization = rescales},
      {.ops = {Op::HARD_SWISH},
       .input_types = {kF32 | kI8},
       .types = assumes_type,
       .quantization = hard_swish_scales},
      {.ops = {Op::LOGISTIC},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = keeps_type,
       .quantization = logistic_scales},
      {.ops = {Op::TANH},
       .input_types = {kUsual},
       .types = keeps_type,
       .quantization = tanh_scales},
      {.ops = {Op::SOFTMAX},
       .input_types = {kUsual},
       .types = softmax_types,
       .operands = has_an_axis,
       .quantization = softmax_scales},
      {.ops = {Op::LOG_SOFTMAX},
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .operands = same_shape,
       .quantization = log_softmax_scales},
      {.ops = {Op::L2_NORMALIZATION},
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .operands = l2_norm_operands,
       .quantization = writes_unit_range},
      {.ops = {Op::CAST}, .input_types = {kCastable}, .output_type = kCastable},
      {.ops = {Op::QUANTIZE},
       .input_types = {kUsual | kI32 | kU8},
       .types = quantize_types,
       .quantization = quantize_scales},
      {.ops = {Op::DEQUANTIZE},
       .input_types = {kScaled | kU8},
       .output_type = kF32,
       .quantization = dequantize_scales},
      {.ops = {Op::ZEROS_LIKE}, .input_types = {kF32 | kI8 | kI32Or64}, .types = zeros_like_types},
  };
}

}  // namespace tfa::micro
