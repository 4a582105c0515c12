// Convolutions and pools.
#include <algorithm>
#include <array>
#include <utility>

#include "targets/kit/positions.h"
#include "targets/litert/layers/layers.h"

namespace tfa::litert::layers {
namespace {

constexpr TypeSet kActivations = kF32 | kQ8 | kI16;

constexpr std::string_view kMatchShapes =
    "Make the layer and its operands agree in the source model, and convert it again.";

size_t channel_axis(const Node& n) { return n.op.builtin() == Op::DEPTHWISE_CONV_2D ? 3 : 0; }

// This and the other sizes here are no part of the shape rules, since XNNPACK never looks at them.
Obstacle bias_fits_channels(const Node& n) {
  const Slot filter = n.in(Role::kWeights);
  const Slot bias = n.in(Role::kBias);
  const int32_t channels = filter.shape().at_or(channel_axis(n), 0);
  return require(!bias.exists() || !bias.is_shape_known || !filter.is_shape_known ||
                     std::cmp_equal(bias.elements(), channels),
                 bias.name, " has shape ", Bracketed{bias.shape()}, ", and must hold ", channels,
                 " values")
      .cured_by(kMatchShapes);
}

// The forward convolution must turn `output_shape` into the input's shape.
Obstacle inverts_convolution(const Node& n) {
  const Slot data = n.in(Role::kInput);
  const auto& o = n.options<fb::TransposeConvOptions>();
  const std::optional<Integers> output = n.values(at::kOutputShape);
  const Ints input = data.shape();
  const Ints filter = n.in(Role::kWeights).shape();
  if (!output || !n.in(Role::kWeights).is_shape_known || !data.is_shape_known ||
      input.size() != 4 || filter.size() != 4 || o.stride_h() <= 0 || o.stride_w() <= 0) {
    return {};
  }
  const auto shrunk = [&](size_t axis, int64_t stride) {
    return ((*output)[axis] + stride - (o.padding() == fb::Padding::SAME ? 1 : filter[axis])) /
           stride;
  };
  const std::array<int64_t, 4> needed = {(*output)[0], shrunk(1, o.stride_h()),
                                         shrunk(2, o.stride_w()), input[3]};
  Obstacle misfit = first_of({require((*output)[3] == filter[0], n.in(at::kOutputShape).name,
                                      " is ", *output, ", and must have ", filter[0], " channels"),
                              require(std::ranges::equal(needed, input), data.name, " has shape ",
                                      Bracketed{input}, ", and must have ", Bracketed{needed},
                                      " for an output of ", *output, " at strides of ",
                                      o.stride_h(), " and ", o.stride_w())})
                        .cured_by(kMatchShapes);
  // The kernel checks as it sizes its output, which waits for the invoke if the shape is computed.
  return n.in(at::kOutputShape).is_constant() ? misfit : std::move(misfit).on_invoke();
}

Obstacle bias_suits(const Node& n, TypeSet for_int16) {
  const Slot input = n.in(Role::kInput);
  const Slot bias = n.in(Role::kBias);
  if (is(input, kF32)) return type_in(bias, kF32);
  // TRANSPOSE_CONV leaves out this one check.
  const bool is_lax = n.op.builtin() == Op::TRANSPOSE_CONV && is(input, kU8);
  return first_of(
      {type_in(bias, is(input, kI16) ? for_int16 : kI32), when(!is_lax, is_centred(bias))});
}

// What every convolution of integers needs.
Obstacle convolves_integers(const Node& n, fb::ActivationFunctionType activation) {
  const Slot input = n.in(Role::kInput);
  const Slot filter = n.in(Role::kWeights);
  if (is(input, kF32)) return {};
  return first_of({needs_scales(input), needs_scales(filter),
                   scales_fit_channels(filter, channel_axis(n)),
                   when(is(input, kU8), first_of({has_one_scale(filter), scales_multiply(n)})),
                   when(is_per_channel(filter), type_in(filter, kI8 | kI4)),
                   activation_fits(n.out(), sole_scale(n.out()), activation)});
}

Obstacle fits_16_bits(std::initializer_list<int32_t> steps) {
  return require(std::max(steps) <= INT16_MAX, "it has a stride or dilation of ", std::max(steps),
                 ", and the kernel takes at most ", INT16_MAX);
}

// ai-edge-litert 2.4.1 insists on a scale only where there are groups.
Obstacle hybrid_filter_is_scaled(const Slot& input, const Slot& filter) {
  if (!is(input, kF32) || !is(filter, kQ8 | kI4)) return {};
  const bool has_groups = input.is_shape_known && filter.is_shape_known &&
                          input.shape().at_or(3, 0) != filter.shape().at_or(3, 0);
  return has_groups ? needs_scales(filter) : needs_scales(filter).wrong_values();
}

Obstacle conv_2d(const Node& n) {
  const auto& o = n.options<fb::Conv2DOptions>();
  const Slot input = n.in(0);
  const Slot filter = n.in(Role::kWeights);
  const TypeSet filters = is(input, kF32) ? kF32 | kQ8 | kI4 : is(input, kU8) ? kU8 : kI8 | kI4;
  Obstacle odd_filter = type_in(filter, filters);
  return first_of(
      {types_match(input, n.out()), is_present(n.in(Role::kBias)), bias_suits(n, kI32Or64),
       bias_fits_channels(n), when(is(input, kI8 | kI16), is_centred_throughout(filter)),
       hybrid_filter_is_scaled(input, filter),
       when(is(input, kI16), suits_int16(n, o.quantized_bias_type())),
       convolves_integers(n, o.fused_activation_function()),
       is(input, kI8) ? std::move(odd_filter).on_invoke() : std::move(odd_filter).wrong_values()});
}

Obstacle depthwise_conv_2d(const Node& n) {
  const Slot bias = n.in(Role::kBias);
  const auto& o = n.options<fb::DepthwiseConv2DOptions>();
  const Slot input = n.in(0);
  const Slot filter = n.in(Role::kWeights);
  const bool is_hybrid = is(input, kF32) && is(filter, kI8);
  const size_t scales = scale_count(filter);
  const int64_t channels = filter.shape().at_or(filter.quantization().axis(), 0);
  const TypeSet filters = is(input, kF32) ? kF32 | kI8 : TypeSet(input.type()) | kI4;
  return first_of(
      {types_match(input, n.out()),
       fits_16_bits({o.stride_h(), o.stride_w(), o.dilation_h_factor(), o.dilation_w_factor()}),
       is(input, kI16) ? type_in(filter, kI8).wrong_values() : type_in(filter, filters),
       when(n.op.inputs().size() == 3, is_present(bias)), bias_suits(n, kI64),
       bias_fits_channels(n), rank_within(bias, 1, 1),
       require(!filter.is_shape_known || filter.shape().at_or(0, 1) == 1, filter.name,
               " has shape ", Bracketed{filter.shape()}, ", which must start with 1")
           .cured_by(kMatchShapes),
       when(!is(input, kI16), is_present(bias).aborts()),
       when(is(input, kI16), suits_int16(n, Type::FLOAT32)),
       convolves_integers(n, o.fused_activation_function()), when(is_hybrid, needs_scales(filter)),
       require(!is_hybrid || !filter.is_shape_known || std::cmp_equal(scales, channels),
               filter.name, " has ", scales, " scales, and with a float input must have ", channels)
           .cured_by(kQuantizeAgain)});
}

Obstacle transpose_conv(const Node& n) {
  const auto& o = n.options<fb::TransposeConvOptions>();
  const Slot input = n.in(Role::kInput);
  const Slot filter = n.in(Role::kWeights);
  const TypeSet filters = is(input, kF32) ? kF32 | kI8 : is(input, kU8) ? kU8 : kI8;
  return first_of({types_match(input, n.out()), type_in(filter, filters),
                   fits_16_bits({o.stride_h(), o.stride_w()}), bias_suits(n, kI32Or64),
                   bias_fits_channels(n), inverts_convolution(n),
                   when(is(input, kI16), suits_int16(n, o.quantized_bias_type())),
                   when(is(filter, kI8), needs_scales(filter)),
                   convolves_integers(n, o.fused_activation_function())});
}

// The kernels move the stored integers as they are.
Obstacle pool_2d(const Node& n) {
  const Slot input = n.in(0);
  const auto activation = n.options<fb::Pool2DOptions>().fused_activation_function();
  return first_of({types_match(input, n.out()), rank_within(input, 4, 4),
                   when(is(input, kU8) && n.op.builtin() == Op::AVERAGE_POOL_2D,
                        activation_fits(n.out(), sole_scale(n.out()), activation).on_invoke()),
                   copy_is_faithful(input, n.out())});
}

}  // namespace

DemandRows window_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {CONV_2D}, .inputs = {kActivations}, .check = conv_2d},
      {.ops = {DEPTHWISE_CONV_2D}, .inputs = {kActivations}, .check = depthwise_conv_2d},
      {.ops = {TRANSPOSE_CONV}, .inputs = {kI32, kAnyType, kActivations}, .check = transpose_conv},
      {.ops = {CONV_3D}, .inputs = {kF32, kF32, kF32}, .output = kF32},
      {.ops = {CONV_3D_TRANSPOSE}, .inputs = {kI32, kF32, kF32, kF32}, .output = kF32},
      {.ops = {AVERAGE_POOL_2D, MAX_POOL_2D}, .inputs = {kActivations}, .check = pool_2d},
      {.ops = {L2_POOL_2D}, .inputs = {kF32}, .output = kF32},
  };
  // clang-format on
}

}  // namespace tfa::litert::layers
