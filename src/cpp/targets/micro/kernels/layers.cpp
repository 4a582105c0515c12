// Convolutions, matrix products and pooling.
#include <algorithm>
#include <cmath>
#include <utility>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

Obstacle weights_suit(const Slot& input, const Slot& weights, TypeSet with_int8) {
  TypeSet allowed = is(input, kF32) ? kF32 : kI8;
  if (is(input, kI8)) allowed = with_int8;
  return require(is(weights, allowed), "the kernel does not take ", input.type(),
                 " activations with ", weights.type(), " weights");
}

// The kernels read the bias as this type, whatever it is.
Obstacle bias_suits(const Slot& input, const Slot& bias, TypeSet with_int16) {
  if (is(input, kI16)) return type_in(bias, with_int16).wrong_values();
  return bias_is_read_as(bias, is(input, kF32) ? Type::FLOAT32 : Type::INT32);
}

Obstacle dense_types(const Node& n) {
  return first_of({weights_suit(n.in(0), n.in(Role::kWeights), kI8 | kI4), keeps_type(n),
                   bias_suits(n.in(0), n.in(Role::kBias), kI32Or64)});
}

Obstacle conv_types(const Node& n) {
  return first_of({dense_types(n), when(is(n.in(0), kI16), type_in(n.in(Role::kBias), kI32Or64))});
}

Obstacle depthwise_types(const Node& n) {
  return first_of({weights_suit(n.in(0), n.in(Role::kWeights), kI8 | kI4),
                   when(is(n.in(0), kScaled), type_in(n.out(), kScaled | kU8)), assumes_type(n),
                   bias_suits(n.in(0), n.in(Role::kBias), kI64)});
}

Obstacle transpose_conv_types(const Node& n) {
  Obstacle weights = weights_suit(n.in(Role::kInput), n.in(Role::kWeights), kI8);
  // Prepare passes weights of the input's type, and Eval reads them as INT8.
  if (is(n.in(Role::kWeights), kI16) && is(n.in(Role::kInput), kI16))
    weights = std::move(weights).wrong_values();
  return first_of({weights, types_match(n.in(Role::kInput), n.out()),
                   bias_suits(n.in(Role::kInput), n.in(Role::kBias), kI16 | kI64)});
}

// The kernel divides by the number of groups, and by the filters in each.
Obstacle conv_operands(const Node& n) {
  const Ints input = n.in(0).shape();
  const Ints filter = n.in(Role::kWeights).shape();
  const Ints output = n.out().shape();
  // At a lower rank it reads sizes that were never set, and may or may not crash.
  if (input.size() < 4 || filter.size() < 4 || output.size() < 4) return {};
  const int64_t groups = filter[3] > 0 ? input[3] / filter[3] : 0;
  return require(groups > 0 && std::min(filter[0], output[3]) >= groups, "the channels of input ",
                 Bracketed{input}, ", filter ", Bracketed{filter}, " and output ",
                 Bracketed{output}, " form no groups")
      .cured_by(kBadShape.remedy)
      .aborts();
}

Obstacle scale_per_channel(const Slot& filter, size_t axis) {
  const size_t scales = scale_count(filter);
  const int64_t channels = filter.shape().at_or(axis, 0);
  return require(scales <= 1 || std::cmp_equal(scales, channels), filter.name, " has ", scales,
                 " scales, and must have 1 or ", channels);
}

Obstacle filter_scales(const Node& n, const Slot& input, size_t axis,
                       fb::ActivationFunctionType activation) {
  if (is(input, kF32)) return can_fuse(n, activation);
  const Slot filter = n.in(Role::kWeights);
  return first_of({needs_scale_and_zero_point(input), needs_scale_and_zero_point(filter),
                   scale_per_channel(filter, axis),
                   scale_per_channel(filter, filter.quantization().axis()), can_fuse(n, activation),
                   needs_scale_and_zero_point(n.out()).wrong_values(),
                   zero_point_is(filter, 0).wrong_values()});
}

Obstacle conv_scales(const Node& n) {
  return filter_scales(n, n.in(0), 0, n.options<fb::Conv2DOptions>().fused_activation_function());
}

Obstacle depthwise_scales(const Node& n) {
  return filter_scales(n, n.in(0), 3,
                       n.options<fb::DepthwiseConv2DOptions>().fused_activation_function());
}

Obstacle transpose_conv_scales(const Node& n) {
  return filter_scales(n, n.in(Role::kInput), 0,
                       n.options<fb::TransposeConvOptions>().fused_activation_function());
}

Obstacle depthwise_operands(const Node& n) {
  const int64_t multiplier = n.options<fb::DepthwiseConv2DOptions>().depth_multiplier();
  const int64_t channels = n.in(0).shape().at_or(3, 0);
  const int64_t filters = n.in(Role::kWeights).shape().at_or(3, 0);
  return first_of({when(n.op.inputs().size() == 3, is_present(n.in(Role::kBias)).aborts()),
                   require(channels * multiplier == filters, "depth_multiplier is ", multiplier,
                           ", with input ", Bracketed{n.in(0).shape()}, " and filter ",
                           Bracketed{n.in(Role::kWeights).shape()})
                       .cured_by(kBadOption.remedy)
                       .wrong_values()});
}

Obstacle dense_operands(const Node& n) {
  const auto format = n.options<fb::FullyConnectedOptions>().weights_format();
  if (format == fb::FullyConnectedOptionsWeightsFormat::DEFAULT) return {};
  Obstacle obstacle{"the kernel reads only the default weights_format", kBadOption.remedy};
  const bool is_parsed = format == fb::FullyConnectedOptionsWeightsFormat::SHUFFLED4x16INT8;
  return is_parsed ? std::move(obstacle).wrong_values() : obstacle;
}

Obstacle positive_product(const Node& n) {
  const double product = scale_in_use(n.in(0)) * scale_in_use(n.in(1));
  return require(product >= 0, "the product of its inputs' scales is ", static_cast<float>(product),
                 ", and must not be negative");
}

Obstacle dense_bias_scale(const Node& n) {
  const Slot bias = n.in(Role::kBias);
  const double product = scale_in_use(n.in(0)) * scale_in_use(n.in(Role::kWeights));
  const double output = scale_in_use(n.out());
  const bool is_close =
      output < 0 || (output > 0 && std::abs(product - scale_in_use(bias)) <= 0.02 * output);
  if (!bias.exists() || is_close) return {};
  // The bias has the right scale as nearly as a float32 can.
  if (std::abs(product - scale_in_use(bias)) <= 0x1p-22 * product) {
    return {concat(n.out().name, " has scale ", static_cast<float>(output),
                   ", which is too small: the kernel allows the scale of ", bias.name,
                   " an error of 2% of that, and rounding alone gives more"),
            "Quantize again with a representative dataset in which this op's output varies, or "
            "keep this op in float."};
  }
  return {concat(bias.name, " has scale ", static_cast<float>(scale_in_use(bias)),
                 ", and must have input scale times weight scale, ", static_cast<float>(product),
                 ", to within 2% of the output's scale, ", static_cast<float>(output))};
}

Obstacle dense_scales(const Node& n) {
  Obstacle fused = can_fuse(n, n.options<fb::FullyConnectedOptions>().fused_activation_function());
  if (is(n.in(0), kF32)) return fused;
  const Slot weights = n.in(Role::kWeights);
  if (!has_scales_and_zero_points(weights) || scale_count(weights) == 1) {
    return first_of({dense_bias_scale(n), positive_product(n), fused, rescales(n),
                     needs_scale_and_zero_point(weights).wrong_values()});
  }
  return first_of({when(is(weights, kI4), has_one_scale(weights)),
                   scale_per_channel(weights, weights.quantization().axis()), fused, rescales(n)});
}

Obstacle matmul_types(const Node& n) {
  return first_of({require(n.in(0).type() == n.in(1).type(), "the kernel does not take ",
                           n.in(0).type(), " activations with ", n.in(1).type(), " weights"),
                   keeps_type(n)});
}

Obstacle matmul_operands(const Node& n) {
  const std::optional<Shape> product = rewritten_shape(n);
  return first_of({rank_within(n.in(0), 2, 5), rank_within(n.in(1), 2, 5),
                   product ? shape_is(n.out(), *product)
                           : Obstacle{concat("shapes ", Bracketed{n.in(0).shape()}, " and ",
                                             Bracketed{n.in(1).shape()}, " cannot be multiplied"),
                                      kBadShape.remedy}});
}

Obstacle matmul_scales(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  return first_of({positive_product(n), int16_is_centred(n.in(0), Reads::kFirst),
                   int16_is_centred(n.in(1), Reads::kFirst),
                   int16_is_centred(n.out(), Reads::kFirst), rescales(n),
                   uses_first_scale(n.in(1))});
}

Obstacle pool_scales(const Node& n) {
  // The kernel drops the error of an activation that does not fit.
  Obstacle fused =
      can_fuse(n, n.options<fb::Pool2DOptions>().fused_activation_function()).wrong_values();
  const bool is_alike = std::abs(scale_in_use(n.in(0)) - scale_in_use(n.out())) <= 1e-6 &&
                        zero_point_of(n.in(0)) == zero_point_of(n.out());
  return is(n.in(0), kF32) || is_alike ? fused : scaled_alike(n.in(0), n.out());
}

Obstacle l2_pool_operands(const Node& n) {
  return first_of({rank_within(n.in(0), 4, 4), rank_within(n.out(), 4, 4)});
}

}  // namespace

KernelRows layer_kernels() {
  return {
      {.ops = {Op::CONV_2D},
       .inputs = {2, 3},
       .input_types = {kUsual},
       .types = conv_types,
       .operands = conv_operands,
       .quantization = conv_scales},
      {.ops = {Op::DEPTHWISE_CONV_2D},
       .inputs = {2, 3},
       .input_types = {kUsual},
       .types = depthwise_types,
       .operands = depthwise_operands,
       .quantization = depthwise_scales},
      {.ops = {Op::TRANSPOSE_CONV},
       .inputs = {3, 4},
       .input_types = {kAnyType, kAnyType, kUsual},
       .types = transpose_conv_types,
       .quantization = transpose_conv_scales,
       .required = {"filter", "input"}},
      {.ops = {Op::FULLY_CONNECTED},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = dense_types,
       .operands = dense_operands,
       .quantization = dense_scales},
      {.ops = {Op::BATCH_MATMUL},
       .inputs = 2,
       .input_types = {kUsual},
       .types = matmul_types,
       .operands = matmul_operands,
       .quantization = matmul_scales,
       .shapes = Shapes::kChecked},
      {.ops = {Op::AVERAGE_POOL_2D, Op::MAX_POOL_2D},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = assumes_type,
       .quantization = pool_scales},
      {.ops = {Op::L2_POOL_2D},
       .input_types = {kF32},
       .output_type = kF32,
       .operands = l2_pool_operands},
  };
}

}  // namespace tfa::micro
