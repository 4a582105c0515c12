// The facts are in gpu_compatibility.cc and gpu/common/model_builder.cc of LiteRT f674577.
#include "targets/gpu/rules.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "targets/kit/positions.h"

namespace tfa::gpu {
namespace {

using Activation = fb::ActivationFunctionType;

bool is_real(const Tensor& tensor) { return is(tensor, kF16Or32); }

int64_t size_at(const Tensor& tensor, size_t axis) { return tensor.shape().at_or(axis, 1); }

constexpr std::string_view kBadWindow = "a stride, dilation or filter size is not positive";

Obstacle window(const Node& n) {
  const Record options = n.op.options();
  for (const std::string_view name : {"stride_w", "stride_h", "dilation_w_factor",
                                      "dilation_h_factor", "filter_width", "filter_height"}) {
    if (const auto field = options.find(name); field && field->integer() <= 0)
      return {std::string(kBadWindow)};
  }
  return {};
}

Obstacle activation(const Node& n) {
  const auto field = n.op.options().find("fused_activation_function");
  return unless(!field || field->integer() != static_cast<int64_t>(Activation::SIGN_BIT),
                "its fused SIGN_BIT activation is not supported");
}

Obstacle filter(const Node& n) { return first_of({window(n), activation(n)}); }

Obstacle depthwise(const Node& n) {
  const Tensor input = n.stored(0);
  const Tensor weights = n.stored(Role::kWeights);
  const Tensor output = n.out();
  if (input.rank() != 4 || weights.rank() != 4 || output.rank() != 4) {
    return unless_shapes(false, "its input, weights and output must have 4 dimensions", input,
                         weights, output);
  }
  const int64_t depth = size_at(output, 3);
  const int64_t multiplier = n.options<fb::DepthwiseConv2DOptions>().depth_multiplier();
  if (size_at(input, 0) != size_at(output, 0) || size_at(weights, 3) != depth ||
      size_at(input, 3) * multiplier != depth) {
    return unless_shapes(
        false, "its input, weights and output disagree with each other or with depth_multiplier",
        input, weights, output);
  }
  if (n.op.inputs().size() > 2 &&
      n.stored(Role::kBias).elements() != static_cast<uint64_t>(depth)) {
    return unless_shapes(false, "its bias does not have one value for each channel",
                         n.stored(Role::kBias), output);
  }
  return filter(n);
}

Obstacle fully_connected(const Node& n) {
  const auto& options = n.options<fb::FullyConnectedOptions>();
  if (options.weights_format() != fb::FullyConnectedOptionsWeightsFormat::DEFAULT) {
    return {"its weights are shuffled"};
  }
  if (n.stored(0).is_constant()) return {"its first input is a constant"};
  return unless_shapes(!options.keep_num_dims() || n.stored(0).rank() == n.out().rank(),
                       "it has keep_num_dims but changes the rank", n.stored(0), n.out());
}

Obstacle broadcast(const Node& n) {
  Tensor high = n.stored(0);
  Tensor low = n.stored(1);
  if (high.rank() < low.rank()) std::swap(high, low);
  if (low.rank() <= 1 || low.rank() == high.rank()) return {};
  const bool one_batch = size_at(high, 0) == 1;
  const bool per_channel =
      size_at(high, 0) == size_at(low, 0) && size_at(high, 3) == size_at(low, 1);
  const bool fits = low.rank() == 3 ? one_batch : per_channel || (one_batch && low.elements() == 1);
  return unless_shapes(high.rank() == 4 && fits,
                       "it broadcasts between ranks, and the delegate needs equal ones",
                       n.stored(0), n.stored(1))
      .cured_by("Give both inputs the same number of dimensions in the source model.");
}

Obstacle multiply(const Node& n) { return first_of({broadcast(n), activation(n)}); }

Obstacle two_inputs(const Node& n) {
  return unless(n.op.inputs().size() == 2, "it must have exactly two inputs");
}

Obstacle constant_axes(const Node& n) {
  return unless(n.stored(at::kAxes).is_constant() && n.stored(at::kAxes).type() == Type::INT32,
                "its axes are not an INT32 constant");
}

Obstacle cumsum(const Node& n) {
  return first_of({unless(is_real(n.stored(0)), "its input is not a float"), constant_axes(n)});
}

Obstacle comparison(const Node& n) {
  constexpr std::string_view kReason =
      "its result must feed just one CAST or SELECT with a float output";
  const auto readers = n.around.links().consumers(n.op.output());
  if (readers.size() != 1) return {std::string(kReason)};
  const Operator next = n.graph.op(readers[0]);
  return unless(
      (next.builtin() == Op::CAST || is_select(next.builtin())) && is_real(n.graph.output(next)),
      kReason);
}

Obstacle cast(const Node& n) {
  const Tensor from = n.stored(0);
  const Tensor to = n.out();
  if (from.type() == Type::BOOL && is_real(to)) {
    return unless(n.around.links().producer(n.op.input(0)) != kNoOp &&
                      n.around.links().consumers(n.op.input(0)).size() == 1 &&
                      n.around.links().consumers(n.op.output()).size() == 1,
                  "a cast from BOOL must sit between two ops, with no other reader");
  }
  const auto is_wide = [](Type type) { return type == Type::FLOAT32 || type == Type::INT32; };
  return unless(
      (is_real(from) && to.type() == Type::BOOL) || (is_wide(from.type()) && is_wide(to.type())),
      "it casts neither between FLOAT32 and INT32 nor between a float and BOOL");
}

Obstacle dequantize(const Node& n) {
  return unless(n.stored(0).type() != Type::INT16, "its INT16 input is not supported");
}

Obstacle blocks(const Node& n) {
  const auto size = n.op.options().find("block_size");
  return unless(size && size->integer() > 1, "its block_size is less than 2");
}

Obstacle gather(const Node& n) {
  return first_of(
      {unless_shapes(n.stored(at::kIndices).rank() == 1, "its indices are not one-dimensional",
                     n.stored(at::kIndices)),
       unless(n.stored(at::kIndices).type() == Type::INT32, "its indices are not INT32")});
}

Obstacle lstm(const Node& n) {
  const auto& options = n.options<fb::LSTMOptions>();
  if (options.fused_activation_function() != Activation::TANH)
    return {"its activation is not TANH"};
  const size_t inputs = n.op.inputs().size();
  const size_t outputs = n.op.outputs().size();
  if (options.kernel_type() == fb::LSTMKernelType::FULL) {
    return unless((inputs == 20 || inputs == 24) && outputs == 1,
                  "it must have 20 or 24 inputs and one output");
  }
  if (inputs != 5 || computed_inputs(n) != 3 || outputs != 4) {
    return {"a basic LSTM must have constant weights and bias, and four outputs"};
  }
  const Tensor gates = n.out(3);
  if (gates.rank() > 0 && size_at(gates, gates.rank() - 1) % 4 != 0) {
    return unless_shapes(false, "the depth of its gates is not a multiple of 4", gates);
  }
  return unless(options.cell_clip() == 0 && options.proj_clip() == 0, "a basic LSTM cannot clip");
}

Obstacle one_hot(const Node& n) {
  const Tensor indices = n.stored(0);
  const size_t rank = indices.rank();
  if (indices.type() != Type::INT32) return {"its indices are not INT32"};
  // The delegate really compares the axis with the last dimension's size.
  const int32_t axis = n.options<fb::OneHotOptions>().axis();
  if (axis != -1 && (rank == 0 || axis != size_at(indices, rank - 1)))
    return {"its axis is not -1"};
  for (size_t i = rank == 4 ? 1 : 0; i + 1 < rank; ++i) {
    if (size_at(indices, i) != 1)
      return unless_shapes(false, "its indices vary along more than the last dimension", indices);
  }
  const auto is_scalar = [](const Tensor& value) {
    return value.is_constant() && value.type() == Type::FLOAT32 && value.rank() <= 1 &&
           value.elements() <= 1;
  };
  return unless(is_scalar(n.stored(at::kOnValue)) && is_scalar(n.stored(at::kOffValue)),
                "its on and off values are not constant FLOAT32 scalars");
}

Obstacle pad(const Node& n) {
  if (n.options<fb::MirrorPadOptions>().mode() != fb::MirrorPadMode::REFLECT) {
    return {"its mode is not REFLECT"};
  }
  const Tensor paddings = n.stored(at::kPaddings);
  const int64_t rank = size_at(paddings, 0);
  return unless_shapes(
      paddings.rank() == 2 && (rank == 3 || rank == 4) && size_at(paddings, 1) == 2,
      "it pads a tensor that does not have 3 or 4 dimensions", n.stored(0));
}

Obstacle bilinear(const Node& n) {
  const auto& options = n.options<fb::ResizeBilinearOptions>();
  return unless(!options.align_corners() || !options.half_pixel_centers(),
                "it has both align_corners and half_pixel_centers");
}

Obstacle choose(const Node& n) {
  const Tensor condition = n.stored(at::kCondition);
  const Tensor output = n.out();
  bool fits =
      (condition.type() == Type::BOOL || is_real(condition)) && condition.rank() <= output.rank();
  for (size_t i = 0; fits && i < condition.rank(); ++i) {
    const int64_t size = size_at(condition, i);
    fits = size == 1 || size == size_at(output, output.rank() - condition.rank() + i);
  }
  if (!fits)
    return unless_shapes(false,
                         "its condition is not a BOOL or float that broadcasts to the output",
                         condition, output);
  if (Obstacle found = branches_fit(n)) return found;
  for (const Tensor& branch : {n.stored(at::kIfTrue), n.stored(at::kIfFalse)}) {
    if (branch.rank() == 2 && !branch.is_constant())
      return unless_shapes(false, "a two-dimensional branch is not constant", branch);
  }
  return {};
}

Obstacle slice(const Node& n) {
  return unless_shapes(n.stored(0).rank() >= 3, "its input has fewer than 3 dimensions",
                       n.stored(0));
}

Obstacle strided_slice(const Node& n) {
  const auto& options = n.options<fb::StridedSliceOptions>();
  if (options.ellipsis_mask() != 0) return {"its ellipsis_mask is not supported"};
  if (options.new_axis_mask() != 0) return {"its new_axis_mask is not supported"};
  if (options.shrink_axis_mask() != 0) return {"its shrink_axis_mask is not supported"};
  return slice(n);
}

Obstacle softmax(const Node& n) {
  return unless(n.options<fb::SoftmaxOptions>().beta() == 1, "its beta is not 1");
}

// MediaPipe's ops store a C struct: the padding, two strides, then a pool's two filter sizes.
template <size_t kSizes>
Obstacle stored_window(const Node& n) {
  std::array<int32_t, 1 + kSizes> fields{};
  const Bytes options = n.graph.model().custom_options(n.op);
  if (options.size() < sizeof(fields)) return {"its custom options are missing or too short"};
  std::memcpy(fields.data(), options.data(), sizeof(fields));
  return unless(*std::min_element(fields.begin() + 1, fields.end()) > 0, kBadWindow);
}

Obstacle resampler(const Node& n) {
  const Tensor image = n.stored(0);
  const Tensor warp = n.stored(1);
  return unless_shapes(image.rank() == 4 && warp.rank() == 4 &&
                           size_at(image, 0) == size_at(warp, 0) && size_at(warp, 3) >= 2,
                       "its image and warp do not have matching four-dimensional shapes", image,
                       warp);
}

}  // namespace

const RuleTable<OpRule>& rules() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpRule> table({
      {.ops = {ABS, COS, ELU, EXP, FLOOR, GELU, LOG, LOGISTIC, NEG, RSQRT, SIGN, SIN, SQRT, SQUARE,
           TANH, QUANTIZE},
       .newest_version = 2, .computed = kOne},
      {.ops = {DIV, FLOOR_DIV, FLOOR_MOD, LOGICAL_AND, MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE,
           SUB},
       .newest_version = 2, .computed = kOneOrTwo, .check = activation},
      {.ops = {EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL}, .newest_version = 2,
       .check = comparison},
      {.ops = {RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, LEAKY_RELU, CONCATENATION},
       .newest_version = 2},
      {.ops = {MEAN, SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD}, .computed = kOne,
       .check = constant_axes},
      {.ops = {PACK, UNPACK, SPLIT, SPLIT_V}},
      {.ops = {AVERAGE_POOL_2D, MAX_POOL_2D}, .newest_version = 2, .computed = kOne,
       .check = filter},
      {.ops = {PAD, PADV2, MIRROR_PAD}, .newest_version = 2, .computed = kOne, .check = pad},
      {.ops = {HARD_SWISH, TILE}, .computed = kOne},
      {.ops = {SELECT, SELECT_V2}, .newest_version = 1, .check = choose},
      {.ops = {ADD}, .newest_version = 2, .check = broadcast},
      {.ops = {ADD_N}, .newest_version = 2, .check = two_inputs},
      {.ops = {BATCH_MATMUL}, .check = two_inputs},
      {.ops = {CAST}, .computed = kOne, .check = cast},
      {.ops = {CONV_2D}, .newest_version = 6, .computed = kOneOrTwo, .check = filter},
      {.ops = {CUMSUM}, .newest_version = 1, .check = cumsum},
      {.ops = {DENSIFY}, .newest_version = 1, .computed = {.most = 0}},
      {.ops = {DEPTH_TO_SPACE}, .computed = kOne, .check = blocks},
      {.ops = {DEPTHWISE_CONV_2D}, .newest_version = 6, .computed = kOneOrTwo, .check = depthwise},
      {.ops = {DEQUANTIZE}, .newest_version = 3, .check = dequantize},
      {.ops = {FULLY_CONNECTED}, .newest_version = 9, .computed = {.most = 2},
       .check = fully_connected},
      {.ops = {GATHER}, .newest_version = 1, .computed = kOneOrTwo, .check = gather},
      {.ops = {LSTM}, .newest_version = 4, .check = lstm},
      {.ops = {MUL}, .newest_version = 3, .check = multiply},
      {.ops = {ONE_HOT}, .newest_version = 1, .check = one_hot},
      {.ops = {PRELU}, .newest_version = 1},
      {.ops = {RESHAPE}, .newest_version = 1, .computed = kOne},
      {.ops = {RESIZE_BILINEAR}, .newest_version = 3, .computed = kOne, .check = bilinear},
      {.ops = {RESIZE_NEAREST_NEIGHBOR}, .newest_version = 3, .computed = kOne},
      {.ops = {SLICE}, .newest_version = 2, .check = slice},
      {.ops = {SOFTMAX}, .newest_version = 2, .check = softmax},
      {.ops = {SPACE_TO_DEPTH}, .newest_version = 2, .computed = kOne, .check = blocks},
      {.ops = {STRIDED_SLICE}, .newest_version = 4, .check = strided_slice},
      {.ops = {TRANSPOSE}, .newest_version = 4, .computed = kOne},
      {.ops = {TRANSPOSE_CONV}, .newest_version = 3, .computed = kOneOrTwo, .check = window},
      {.ops = {CUSTOM}, .check = stored_window<2>, .name = "Convolution2DTransposeBias"},
      {.ops = {CUSTOM}, .newest_version = 2, .computed = kOne, .check = stored_window<4>,
       .name = "MaxPoolingWithArgmax2D"},
      {.ops = {CUSTOM}, .computed = kTwo, .check = stored_window<4>, .name = "MaxUnpooling2D"},
      {.ops = {CUSTOM}, .computed = kTwo, .check = resampler, .name = "Resampler"},
  });
  // clang-format on
  return table;
}

}  // namespace tfa::gpu
