// Describes tflite/delegates/xnnpack/xnnpack_delegate.cc at LiteRT f674577. Where ai-edge-litert
// 2.4.1 differs, it wins: docs/targets.md lists the cases.
#include "targets/xnnpack/rules.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "targets/kit/operands.h"
#include "targets/kit/positions.h"
#include "targets/kit/scaling.h"

namespace tfa::xnnpack {
namespace {

constexpr Operand ranked(TypeSet types, size_t least = 0) {
  return {.types = types, .min_rank = least, .max_rank = kMostDimensions};
}
constexpr Operand of_rank(size_t rank, TypeSet types) {
  return {.types = types, .min_rank = rank, .max_rank = rank};
}
constexpr Operand image(TypeSet types) { return of_rank(4, types); }
constexpr Operand as_weights(Operand operand, int channel_axis = kNoAxis) {
  operand.source = Source::kWeights;
  operand.channel_axis = channel_axis;
  return operand;
}
constexpr Operand filter(int channel_axis) { return as_weights(image(kReal), channel_axis); }
constexpr Operand indices(size_t least, size_t most, TypeSet types = kI32) {
  return {.types = types, .min_rank = least, .max_rank = most, .source = Source::kStored};
}
constexpr Operand kBias = as_weights(of_rank(1, kF16Or32 | kI32), 0);
constexpr Operand kList = indices(1, 1);
constexpr Operand kWideList = indices(1, 1, kI32 | kI64);

auto shape_of(const Tensor& tensor) { return Bracketed{tensor.shape()}; }
int32_t extent(const Tensor& tensor, size_t axis) { return tensor.shape().at_or(axis, 0); }

// Holds for the values of an index tensor, which has at most two for each axis.
template <typename Predicate>
bool all_values(const Tensor& tensor, Predicate holds) {
  const size_t width = tensor.type() == Type::INT64 ? 8 : 4;
  const size_t count = std::min(tensor.data().size() / width, 2 * kMostDimensions);
  for (size_t i = 0; i < count; ++i) {
    const uint8_t* value = tensor.data().subspan(i * width, width).read().data();
    if (!holds(width == 8 ? load<int64_t>(value) : load<int32_t>(value))) return false;
  }
  return true;
}

Obstacle activation(fb::ActivationFunctionType kind) {
  return unless(!is_tanh_or_sign_bit(kind), "its fused activation is not a clamp");
}

Obstacle does_not_mix(const Tensor& a, const Tensor& b) {
  if (a.type() == b.type()) return {};
  return {"it mixes " + type_name(a.type()) + " and " + type_name(b.type())};
}

Obstacle scales_within(bool is_within) {
  return unless(is_within, "its input and output scales are too far apart", kQuantizeAgain);
}

Obstacle same_scaling(bool is_same) {
  return unless(is_same, "its input and output are quantized differently", kQuantizeAgain);
}

// For a tensor with one scale.
bool is_scalable(const Tensor& tensor) {
  return !is(tensor, kQ8) || (std::isnormal(scale_of(tensor)) && scale_of(tensor) > 0 &&
                              is_value_of(tensor.type(), zero_point_of(tensor)));
}

// FLOAT32 weights may not have a bias that is FLOAT16 in the file.
Obstacle bias_matches(const Node& n) {
  if (!n.in(Role::kBias).exists() || !is(n.in(Role::kWeights), kF16Or32)) return {};
  const auto is_half = [&](Role role) { return n.stored(role).type() == Type::FLOAT16; };
  return unless(
      is(n.in(Role::kBias), kF16Or32) && (is_half(Role::kWeights) || !is_half(Role::kBias)),
      "its weights and bias are stored in different types");
}

template <typename Options>
Obstacle window(const Options& options) {
  return first_of(
      {unless(options.stride_w() > 0 && options.stride_h() > 0, "it has no stride"),
       unless(options.padding() == fb::Padding::SAME || options.padding() == fb::Padding::VALID,
              "its padding is unknown"),
       activation(options.fused_activation_function())});
}

template <typename Options>
Obstacle dilated_window(const Options& options) {
  return first_of(
      {window(options), unless(options.dilation_w_factor() > 0 && options.dilation_h_factor() > 0,
                               "its dilation is below 1")});
}

Obstacle conv(const Node& n) {
  const Slot weights = n.in(Role::kWeights);
  const bool is_hybrid = is(n.in(0), kF32) && is(weights, kI8);
  return first_of(
      {dilated_window(n.options<fb::Conv2DOptions>()), does_not_mix(n.in(0), n.out()),
       is_hybrid ? Obstacle{} : does_not_mix(n.in(0), weights), bias_matches(n),
       require(extent(n.in(0), 3) >= extent(weights, 3), "its input ", shape_of(n.in(0)),
               " has fewer channels than its filter ", shape_of(weights))});
}

Obstacle depthwise(const Node& n) {
  const Slot weights = n.in(Role::kWeights);
  const auto& options = n.options<fb::DepthwiseConv2DOptions>();
  const int32_t multiplier = options.depth_multiplier();
  return first_of(
      {dilated_window(options), does_not_mix(n.in(0), n.out()), does_not_mix(n.in(0), weights),
       bias_matches(n),
       require(multiplier > 0 && extent(weights, 3) % multiplier == 0, "its depth multiplier of ",
               multiplier, " does not divide the channels of its filter ", shape_of(weights))});
}

// Along one axis of a transposed convolution.
Obstacle upsampling(bool is_same, int64_t input, int64_t kernel, int64_t stride, int64_t output) {
  if (stride <= 0) return {"it has no stride"};
  if (!is_same)
    return require(kernel <= output, "its filter of size ", kernel,
                   " is larger than its output of size ", output);
  return first_of(
      {require((output + stride - 1) / stride == input, "its output's size of ", output,
               " does not follow from its input's of ", input, " at a stride of ", stride),
       require(kernel >= stride, "its stride of ", stride, " is larger than its filter of size ",
               kernel)});
}

int32_t int_at(Bytes data, size_t i) { return Ints(data).at_or(i, 0); }

Obstacle transpose_conv(const Node& n) {
  const Slot output_shape = n.in(at::kOutputShape);
  const Slot weights = n.in(Role::kWeights);
  const Slot input = n.in(Role::kInput);
  const auto& options = n.options<fb::TransposeConvOptions>();
  const Bytes shape = output_shape.data().first(kHeadBytes).read();
  const auto along = [&](size_t axis, int32_t stride) {
    return upsampling(options.padding() == fb::Padding::SAME, extent(input, axis),
                      extent(weights, axis), stride, int_at(shape, axis));
  };
  return first_of({window(options),
                   require(extent(output_shape, 0) == 4, "its output's shape has ",
                           extent(output_shape, 0), " values instead of 4"),
                   require(int_at(shape, 3) == extent(weights, 0), "its output ", shape_of(n.out()),
                           " and filter ", shape_of(weights), " differ in channels"),
                   require(extent(input, 3) == extent(weights, 3), "its input ", shape_of(input),
                           " and filter ", shape_of(weights), " differ in channels"),
                   along(1, options.stride_h()), along(2, options.stride_w())});
}

// The options of MediaPipe's ops are C structs. They start with the padding (1 is SAME, 2 VALID)
// and the stride's width and height. A pool's go on with its window and its activation.
Obstacle mediapipe_conv(const Node& n) {
  const Bytes options = n.graph.model().custom_options(n.op);
  const int32_t padding = int_at(options, 0);
  const auto along = [&](size_t axis, int32_t stride) {
    return upsampling(padding == 1, extent(n.in(0), axis), extent(n.in(1), axis), stride,
                      extent(n.out(), axis));
  };
  return first_of({unless(padding == 1 || padding == 2, "its padding is unknown"),
                   along(1, int_at(options, 2)), along(2, int_at(options, 1))});
}

Obstacle mediapipe_pool(const Node& n) {
  const auto option = [&](size_t i) { return int_at(n.graph.model().custom_options(n.op), i); };
  return first_of(
      {unless(option(0) == 1 || option(0) == 2, "its padding is unknown"),
       unless(option(1) > 0 && option(2) > 0, "it has no stride"),
       unless(option(1) == option(3) && option(2) == option(4),
              "its stride differs from its window"),
       unless(option(5) >= 0 && option(5) <= 3, "its fused activation is not a clamp")});
}

Obstacle attention(const Node& n) {
  const Slot query = n.in(at::kQuery);
  const Slot key = n.in(at::kKey);
  const Slot value = n.in(at::kValue);
  const Slot mask = n.in(at::kMask);
  const auto last = [](const Tensor& tensor) { return tensor.shape().back_or(0); };
  return first_of(
      {require(last(query) == last(key) && last(query) == last(value), "its query ",
               shape_of(query), ", key ", shape_of(key), " and value ", shape_of(value),
               " differ in their last axis"),
       require(!mask.exists() || (extent(key, 1) == last(mask) && extent(value, 1) == last(mask)),
               "its mask ", shape_of(mask), " is not as long as its key ", shape_of(key),
               " and value ", shape_of(value))});
}

Obstacle dense(const Node& n) {
  const Slot bias = n.in(Role::kBias);
  const auto& options = n.options<fb::FullyConnectedOptions>();
  const Tensor weights = n.in(Role::kWeights);
  const bool is_signed = is(weights, kI8 | kNarrow) && is(n.in(0), kF16Or32 | kI8);
  const size_t scales = scale_count(weights);
  const int32_t per_byte = is(weights, kNarrow) ? 8 / type_facts(weights.type()).bits : 1;
  return first_of(
      {unless(weights.sparsity() == nullptr, "its weights are sparse"),
       unless(options.weights_format() == fb::FullyConnectedOptionsWeightsFormat::DEFAULT,
              "its weights are shuffled"),
       does_not_mix(n.in(0), n.out()), is_signed ? Obstacle{} : does_not_mix(n.in(0), weights),
       bias_matches(n), activation(options.fused_activation_function()),
       require(!bias.exists() || std::cmp_equal(bias.elements(), extent(weights, 0)), "its bias ",
               shape_of(bias), " does not have one value for each row of its weights ",
               shape_of(weights)),
       unless(!is(weights, kI2) || scales != 1 || extent(weights, 0) == 1,
              "its INT2 weights are not quantized per channel", kQuantizeAgain),
       unless(!is(n.in(0), kI8) || !is(weights, kI8) || scales != 1 || zero_point_of(weights) == 0,
              "its weights have a zero point", kQuantizeAgain),
       unless(extent(weights, 1) % per_byte == 0, "its rows of weights end within a byte")});
}

Obstacle matmul(const Node& n) {
  const Quantization right = n.in(1).quantization();
  const bool has_channels = is(n.in(1), kI8) && is_per_channel(n.in(1));
  const size_t columns = n.in(1).rank() - (n.options<fb::BatchMatMulOptions>().adj_y() ? 2 : 1);
  if (has_channels && static_cast<size_t>(right.axis()) != columns) {
    return {"its second input is quantized along an unsupported axis"};
  }
  if (is(n.in(0), kF32) && is(n.in(1), kI8)) return {};
  return first_of({does_not_mix(n.in(0), n.in(1)),
                   unless(!has_channels, "its second input is quantized per channel"),
                   unless(!is(n.in(1), kI8) || zero_point_of(n.in(1)) == 0,
                          "its second input has a zero point", kQuantizeAgain)});
}

Obstacle pool(const Node& n) {
  const auto& options = n.options<fb::Pool2DOptions>();
  return first_of({window(options), unless(options.stride_w() <= options.filter_width() &&
                                               options.stride_h() <= options.filter_height(),
                                           "its stride is larger than its window")});
}

template <typename Options>
Obstacle arithmetic(const Node& n) {
  const auto fits = [&](float input, float least) {
    const float ratio = input / scale_of(n.out());
    return !is(n.out(), kQ8) || std::isnan(ratio) || (ratio >= least && ratio < 256);
  };
  const float a = scale_of(n.in(0));
  const float b = scale_of(n.in(1));
  return first_of(
      {does_not_mix(n.in(0), n.in(1)), does_not_mix(n.in(0), n.out()),
       scales_within(n.op.builtin() == Op::MUL ? fits(a * b, 0x1p-16F)
                                               : fits(a, 0x1p-10F) && fits(b, 0x1p-10F)),
       activation(n.options<Options>().fused_activation_function())});
}

Obstacle divide(const Node& n) {
  return activation(n.options<fb::DivOptions>().fused_activation_function());
}

bool can_rescale(float ratio) { return ratio >= 0x1p-8F && ratio <= 128; }

Obstacle leaky_relu(const Node& n) {
  const float alpha = n.options<fb::LeakyReluOptions>().alpha();
  const float ratio = scale_of(n.in(0)) / scale_of(n.out());
  const auto is_scaled = [](const Tensor& t) { return is(t, kQ8) && std::isnormal(scale_of(t)); };
  constexpr float kLowestSlope = -32767.0F / 256;
  return first_of({unless(std::isnormal(alpha), "its slope is zero or not a normal number"),
                   scales_within(!is_scaled(n.in(0)) || !is_scaled(n.out()) ||
                                 (can_rescale(ratio) && can_rescale(std::abs(ratio * alpha)) &&
                                  ratio * alpha >= kLowestSlope))});
}

Obstacle quantize(const Node& n) {
  if (is(n.in(0), kF16Or32)) return {};
  // The delegate crashes on such a tensor as it chooses, so the op never reaches its kernel.
  if (!is_scalable(n.in(0)) || !is_scalable(n.out())) return {};
  return first_of({does_not_mix(n.in(0), n.out()),
                   scales_within(can_rescale(scale_of(n.in(0)) / scale_of(n.out())))});
}

Obstacle concatenation(const Node& n) {
  const int64_t axis = n.options<fb::ConcatenationOptions>().axis();
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (std::cmp_greater_equal(axis, n.in(i).rank()))
      return {concat("its axis ", axis, " is beyond its input ", shape_of(n.in(i)))};
    if (n.out().type() == Type::UINT8 && !quantized_alike(n.in(i), n.out()))
      return same_scaling(false);
  }
  return {};
}

Obstacle reshape(const Node& n) {
  const Slot new_shape = n.in(at::kNewShape);
  const auto is_open = [](int64_t size) { return size == -1 || size == 0; };
  const Ints option = view(n.options<fb::ReshapeOptions>().new_shape());
  const bool flattens = new_shape.exists()
                            ? new_shape.elements() == 1 && all_values(new_shape, is_open)
                            : option.size() == 1 && is_open(option[0]);
  const bool is_list =
      new_shape.rank() <= 1 ||
      std::cmp_equal(new_shape.elements(), extent(new_shape, new_shape.rank() - 1));
  return first_of(
      {require(is_list, "its new shape is a tensor of ", shape_of(new_shape), " instead of a list"),
       same_scaling(!is(n.out(), kQ8) || quantized_alike(n.in(0), n.out())),
       unless(!flattens, "its new shape is [-1]", "Give the size instead of -1.")});
}

Obstacle reduce(const Node& n) {
  const uint64_t axes = n.in(at::kAxes).elements();
  return first_of({unless(axes > 0 && axes <= kMostDimensions, "it has no axis, or more than 6"),
                   unless(n.in(0).rank() > 0 || axes != 1 ||
                              int_at(n.in(at::kAxes).data().first(kHeadBytes).read(), 0) != 0,
                          "its input is a scalar")});
}

Obstacle pad(const Node& n) {
  const Slot paddings = n.in(at::kPaddings);
  return first_of(
      {require(std::cmp_equal(extent(paddings, 0), n.in(0).rank()) && extent(paddings, 1) == 2,
               "its paddings have shape ", shape_of(paddings), ", which does not match its input ",
               shape_of(n.in(0))),
       unless(all_values(paddings, [](int64_t size) { return size >= 0; }),
              "it has a negative padding")});
}

Obstacle sliceable(const Node& n) {
  return require(n.in(0).rank() <= kMostDimensions, "its input ", shape_of(n.in(0)),
                 " has more than 6 dimensions");
}

bool names_every_axis(const Node& n, size_t list) {
  return std::cmp_equal(extent(n.in(list), 0), n.in(0).rank());
}

Obstacle slice(const Node& n) {
  return first_of(
      {sliceable(n),
       unless(names_every_axis(n, at::kBegin) && names_every_axis(n, at::kSize),
              "it does not name every axis"),
       unless(all_values(n.in(at::kBegin), [](int64_t begin) { return begin >= 0; }),
              "it begins at a negative index"),
       unless(all_values(n.in(at::kSize), [](int64_t size) { return size > 0 || size == -1; }),
              "its slice is empty")});
}

Obstacle resize(const Node& n) {
  return unless(int_at(n.in(at::kNewSize).data().first(kHeadBytes).read(), 0) > 0,
                "its new height is below 1");
}

Obstacle strided_slice(const Node& n) {
  const auto& options = n.options<fb::StridedSliceOptions>();
  return first_of(
      {sliceable(n),
       unless((options.ellipsis_mask() | options.new_axis_mask() | options.shrink_axis_mask()) == 0,
              "it adds, drops or skips axes", "Slice with a range on every axis, then reshape."),
       unless(all_values(n.in(at::kStrides), [](int64_t step) { return step == 1; }),
              "it has a stride other than 1"),
       unless(names_every_axis(n, at::kBegin) && names_every_axis(n, at::kEnd) &&
                  names_every_axis(n, at::kStrides),
              "it does not name every axis")});
}

Obstacle split(const Node& n) {
  const size_t parts = n.op.outputs().size();
  return first_of({unless(parts >= 2 && parts <= 4, "it does not have 2 to 4 outputs"),
                   unless(std::cmp_equal(n.options<fb::SplitOptions>().num_splits(), parts),
                          "num_splits is not its number of outputs")});
}

Obstacle softmax(const Node& n) {
  return unless(n.options<fb::SoftmaxOptions>().beta() == 1, "its beta is not 1");
}

template <typename Options>
Obstacle blocks(const Node& n) {
  return unless(n.options<Options>().block_size() > 1, "its block size is below 2");
}

}  // namespace

const RuleTable<OpRule>& rules() {
  using enum fb::BuiltinOperator;
  const Operand real{kReal};
  const Operand floating{kF16Or32};
  const Operand f32{kF32};
  const Operand matrix{.types = kReal, .min_rank = 2};
  const Operand scaled_matrix{.types = kReal, .min_rank = 2, .channel_axis = kAnyAxis};
  const Operand dense_bias = as_weights({kF16Or32 | kI32}, 0);
  // clang-format off
  static const RuleTable<OpRule> table({
      {.ops = {ABS, CEIL, COS, EXP, FLOOR, GELU, HARD_SWISH, LOG, NEG, RELU, RELU6, RELU_N1_TO_1,
           ROUND, RSQRT, SIN, SQRT, SQUARE},
       .inputs = {ranked(kF16Or32)}, .output = floating},
      {.ops = {LOGISTIC, TANH}, .inputs = {ranked(kReal)}, .output = real},
      {.ops = {ELU}, .inputs = {ranked(kF16Or32 | kI8)}, .output = {kF16Or32 | kI8}},
      {.ops = {LEAKY_RELU}, .inputs = {ranked(kReal)}, .output = real, .check = leaky_relu},
      {.ops = {QUANTIZE}, .inputs = {ranked(kReal)}, .output = real, .check = quantize},
      {.ops = {DEQUANTIZE}, .inputs = {ranked(kQ8)}, .output = floating},
      {.ops = {SOFTMAX}, .inputs = {floating}, .output = floating, .check = softmax},
      {.ops = {ADD}, .required = 2, .inputs = {ranked(kReal), ranked(kReal)}, .output = real,
       .check = arithmetic<fb::AddOptions>},
      {.ops = {SUB}, .required = 2, .inputs = {ranked(kReal), ranked(kReal)}, .output = real,
       .check = arithmetic<fb::SubOptions>},
      {.ops = {MUL}, .required = 2, .inputs = {ranked(kReal), ranked(kReal)}, .output = real,
       .check = arithmetic<fb::MulOptions>},
      {.ops = {DIV}, .required = 2, .inputs = {ranked(kF16Or32), ranked(kF16Or32)},
       .output = floating, .check = divide},
      {.ops = {MAXIMUM, MINIMUM, SQUARED_DIFFERENCE}, .required = 2,
       .inputs = {ranked(kF16Or32), ranked(kF16Or32)}, .output = floating},
      {.ops = {PRELU}, .required = 2, .inputs = {ranked(kF16Or32), as_weights(ranked(kF16Or32))},
       .output = floating},
      {.ops = {CONV_2D}, .required = 3, .inputs = {image(kReal), filter(0), kBias},
       .output = image(kReal), .check = conv},
      {.ops = {DEPTHWISE_CONV_2D}, .required = 3, .inputs = {image(kReal), filter(3), kBias},
       .output = image(kReal), .check = depthwise},
      {.ops = {TRANSPOSE_CONV}, .required = 3,
       .inputs = {kList, filter(0), image(kF32 | kQ8), kBias}, .output = image(kF32 | kQ8),
       .check = transpose_conv},
      {.ops = {FULLY_CONNECTED}, .required = 2,
       .inputs = {real, as_weights(of_rank(2, kReal | kNarrow), 0), dense_bias}, .output = real,
       .check = dense},
      {.ops = {BATCH_MATMUL}, .required = 2, .inputs = {matrix, scaled_matrix}, .output = real,
       .check = matmul},
      {.ops = {AVERAGE_POOL_2D}, .inputs = {floating}, .output = floating, .check = pool},
      {.ops = {MAX_POOL_2D}, .inputs = {{kF32 | kQ8}}, .output = real, .check = pool},
      {.ops = {MEAN, SUM, REDUCE_MAX, REDUCE_MIN}, .required = 2, .inputs = {real, indices(0, 1)},
       .output = real, .check = reduce},
      {.ops = {CONCATENATION}, .required = 2, .inputs = {real, real, real, real, real},
       .output = real, .check = concatenation},
      {.ops = {SPLIT}, .required = 2, .inputs = {indices(0, SIZE_MAX), real}, .output = real,
       .check = split},
      {.ops = {RESHAPE}, .inputs = {ranked(kReal), indices(0, SIZE_MAX)}, .output = ranked(kReal),
       .check = reshape},
      {.ops = {TRANSPOSE}, .required = 2,
       .inputs = {ranked(kReal, 1), indices(0, SIZE_MAX, kAnyType)}},
      {.ops = {PAD}, .required = 2, .inputs = {ranked(kReal, 1), indices(2, 2)},
       .output = ranked(kReal, 1), .check = pad},
      {.ops = {SLICE}, .required = 3, .inputs = {real, kWideList, kWideList}, .output = real,
       .check = slice},
      {.ops = {STRIDED_SLICE}, .required = 4, .inputs = {real, kList, kList, kList},
       .output = real, .check = strided_slice},
      {.ops = {RESIZE_BILINEAR}, .required = 2, .inputs = {image(kF32 | kQ8), kList},
       .output = image(kReal), .check = resize},
      {.ops = {DEPTH_TO_SPACE}, .inputs = {real}, .output = real,
       .check = blocks<fb::DepthToSpaceOptions>},
      {.ops = {SPACE_TO_DEPTH}, .inputs = {{kF32 | kQ8}}, .output = real,
       .check = blocks<fb::SpaceToDepthOptions>},
      {.ops = {READ_VARIABLE}, .inputs = {Operand{}}, .output = {.types = kReal, .min_rank = 1}},
      {.ops = {ASSIGN_VARIABLE}, .required = 2, .inputs = {{}, real}},
      {.ops = {CUSTOM, STABLEHLO_COMPOSITE}, .required = 3, .inputs = {f32, f32, f32, f32},
       .output = f32, .check = attention, .name = kAttention},
      {.ops = {CUSTOM}, .required = 3,
       .inputs = {image(kF32), as_weights(image(kF32)), as_weights(of_rank(1, kF32))},
       .output = image(kF32), .check = mediapipe_conv, .name = "Convolution2DTransposeBias"},
      {.ops = {CUSTOM}, .inputs = {image(kF32)}, .output = image(kF32), .check = mediapipe_pool,
       .name = "MaxPoolingWithArgmax2D"},
      {.ops = {CUSTOM}, .required = 2, .inputs = {image(kF32), {}}, .output = image(kF32),
       .check = mediapipe_pool, .name = "MaxUnpooling2D"},
      {.ops = {CUSTOM}, .required = 7, .inputs = {f32, {}, {}, {}, {}, {}, {}, {}, {}, {}},
       .output = f32, .name = "moe"},
  });
  // clang-format on
  return table;
}

}  // namespace tfa::xnnpack
