// The facts are in each parser's IsSupported, in ml_drift_delegate/tflite/model_builder.cc of
// LiteRT f674577. CPU kernels have prepared by then, so no rule repeats what they demand. "Since
// 2.4.1" marks what that source lacks, and ai-edge-litert 2.4.1 was seen to do.
#include "targets/mldrift/rules.h"

#include <algorithm>

#include "targets/gpu/rules.h"
#include "targets/kit/positions.h"

namespace tfa::mldrift {
namespace {

using gpu::kNoLimit;
using gpu::kOne;
using gpu::kOneOrTwo;

constexpr std::string_view kFoldIt = "Fold constants when you convert the model.";
constexpr std::string_view kUnreadableWeights = "its weights are sparse or of an unsupported type";
constexpr std::string_view kScalarInput = "its input has no dimensions";

// Empty unless the tensor is a dense INT32 constant.
Integers int32_values(const Tensor& tensor) {
  const bool is_dense = tensor.type() == Type::INT32 && tensor.sparsity() == nullptr &&
                        tensor.data().size() == tensor.dense_bytes();
  return is_dense ? Integers(Type::INT32, tensor.data().read(), tensor.elements()) : Integers();
}

bool is_int32_constant(const Tensor& tensor) {
  return tensor.is_constant() && tensor.type() == Type::INT32;
}

Obstacle int32_parameters(const Node& n) {
  for (size_t i = 1; i < n.op.inputs().size(); ++i) {
    if (!is_int32_constant(n.stored(i))) return {concat(n.in(i).name, " is not an INT32 constant")};
  }
  return {};
}

Obstacle computed_data(const Node& n) {
  return unless(!n.stored(0).is_constant(), "its first input is a constant", kFoldIt);
}

template <typename Options>
Obstacle fused(const Node& n) {
  return unless(
      n.options<Options>().fused_activation_function() != fb::ActivationFunctionType::SIGN_BIT,
      "its fused SIGN_BIT activation is not supported");
}

Obstacle binary(const Node& n) {
  if (n.op.inputs().size() != 2) return {"it must have exactly two inputs"};
  const Tensor a = n.stored(0);
  const Tensor b = n.stored(1);
  if (a.is_constant() || b.is_constant()) {
    const Tensor& constant = a.is_constant() ? a : b;
    if (constant.sparsity() != nullptr) return {"its constant input is sparse"};
    if (constant.elements() == 1 && !stands_for_floats(constant) && !is(constant, kI32))
      return {concat("its constant is a single ", constant.type(), " value")};
    return {};
  }
  const Op op = n.op.builtin();
  if (n.op.input(0) == n.op.input(1) && op != Op::ADD && op != Op::ADD_N && op != Op::MUL)
    return {"both its inputs are the same tensor"};
  return unless_shapes((a.rank() == 0) == (b.rank() == 0), "it broadcasts a computed scalar", a, b)
      .cured_by("Reshape the scalar to [1] in the source model.");
}

template <typename Options>
Obstacle arithmetic(const Node& n) {
  if (Obstacle found = binary(n)) return found;
  return fused<Options>(n);
}

Obstacle convolution(const Node& n) {
  if (Obstacle found = first_of({computed_data(n), classic(n)})) return found;
  return gpu::computed_inputs(n) == 2 ? one_scale(n.stored(1)) : Obstacle{};
}

Obstacle readable_filter(const Node& n) {
  if (Obstacle found = classic(n)) return found;
  if (gpu::computed_inputs(n) == 2) return one_scale(n.stored(1));
  return unless(is_readable(n.stored(1)), kUnreadableWeights);
}

Obstacle packed_weights(const Tensor& weights) {
  if (!is(weights, kI8 | kI4 | kI2)) {
    return {concat("its quantized weights are ", weights.type(), ", not INT8, INT4 or INT2"),
            "Quantize the float model again with a current converter."};
  }
  const Layout layout(weights);
  return unless_shapes(
      weights.rank() == 2 || (weights.rank() == 4 && layout.height == 1 && layout.width == 1),
      "its quantized weights are not a matrix", weights);
}

Obstacle fully_connected(const Node& n) {
  return first_of({classic(n), fused<fb::FullyConnectedOptions>(n),
                   has_scales(n.stored(1)) ? packed_weights(n.stored(1)) : Obstacle{}});
}

Obstacle embedding_lookup(const Node& n) {
  const Tensor table = n.stored(1);
  if (table.type() == Type::FLOAT32)  // since 2.4.1
    return unless(table.is_constant(), "its FLOAT32 table is not a constant");
  if (!table.quantization().is_quantized()) return {"its table is neither FLOAT32 nor quantized"};
  return packed_weights(table);
}

Obstacle batch_matmul(const Node& n) {
  if (Obstacle found = computed_data(n)) return found;
  const Tensor right = n.stored(1);
  if (right.is_constant() && !is_readable(right)) return {std::string(kUnreadableWeights)};
  if (right.is_constant() && right.rank() == 2) return {};
  const auto batch = [](const Tensor& tensor, size_t from_end) {
    return tensor.rank() < from_end ? 1 : tensor.shape()[tensor.rank() - from_end];
  };
  // Since 2.4.1.
  return unless_shapes(
             batch(n.stored(0), 3) == batch(right, 3) && batch(n.stored(0), 4) == batch(right, 4),
             "it broadcasts over a batch dimension", n.stored(0), right)
      .cured_by("Tile or reshape its inputs so that their batch dimensions are equal.");
}

Obstacle concatenation(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = one_scale(n.stored(i))) return found;
  }
  return fused<fb::ConcatenationOptions>(n);
}

Obstacle dequantize(const Node& n) {
  const Tensor input = n.stored(0);
  if (Obstacle found = classic(n)) return found;
  if (!input.is_constant()) return unless(has_scales(input), "its computed input has no scale");
  return first_of(
      {unless_shapes(input.rank() >= 2, "its constant input has fewer than 2 dimensions", input),
       unless(is_readable(input), kUnreadableWeights)});
}

Obstacle quantize(const Node& n) { return unless(has_scales(n.out()), "its output has no scale"); }

Obstacle update_slice(const Node& n) {
  const Tensor start = n.stored(at::kUpdateStart);
  return first_of({unless(!start.is_constant(), "its start indices are a constant"),
                   unless(start.type() == Type::INT32, "its start indices are not INT32"),
                   unless(n.stored(0).rank() > 0, kScalarInput)});
}

Obstacle gather(const Node& n) {
  return first_of(
      {classic(n).cured_by("Flatten the indices to one INT32 dimension, and reshape the result."),
       one_scale(n.stored(0)),
       unless(n.stored(0).type() == n.out().type(), "it changes the type")});
}

Obstacle one_hot(const Node& n) {
  const Ints shape = n.stored(0).shape();
  // The delegate really compares the axis with the last dimension's size.
  const int32_t axis = n.options<fb::OneHotOptions>().axis();
  if (axis != -1 && (shape.empty() || axis != shape[shape.size() - 1]))
    return {"its axis is not -1"};
  return {};
}

Obstacle pad(const Node& n) {
  if (Obstacle found = classic(n)) return found;
  if (n.stored(at::kPaddings).type() != Type::INT32) return {"its paddings are not INT32"};
  return unless(!n.stored(at::kPadValue).exists() || is_readable(n.stored(at::kPadValue)),
                "its padding value's type is not supported");
}

Obstacle prelu(const Node& n) {
  return first_of(
      {unless(is_readable(n.stored(1)), "its alpha is not a dense constant"), gpu::alpha_fits(n)});
}

Obstacle along_axes(const Node& n) {
  return first_of({int32_parameters(n),
                   unless(n.stored(0).rank() > 0 || n.stored(1).elements() == 0, kScalarInput)});
}

Obstacle slice(const Node& n) {
  return first_of(
      {computed_data(n), int32_parameters(n), unless(n.stored(0).rank() > 0, kScalarInput)});
}

// The delegate works out the size without clamping the bounds, and it must match the kernel's.
Obstacle strided_slice(const Node& n) {
  const auto& options = n.options<fb::StridedSliceOptions>();
  if (options.ellipsis_mask() != 0) return {"its ellipsis_mask is not supported"};
  if (options.new_axis_mask() != 0) return {"its new_axis_mask is not supported"};
  if (options.shrink_axis_mask() != 0) {
    return {"its shrink_axis_mask is not supported",
            "Slice a range of one, as x[i:i+1], and reshape it."};
  }
  if (Obstacle found = int32_parameters(n)) return found;
  const Ints shape = n.stored(0).shape();
  const Integers begins = int32_values(n.stored(at::kBegin));
  const Integers ends = int32_values(n.stored(at::kEnd));
  const Integers strides = int32_values(n.stored(at::kStrides));
  const uint64_t count = n.stored(at::kBegin).elements();
  if (count != shape.size() && count + 1 != shape.size())
    return unless_shapes(false, "it does not slice every dimension", n.stored(0));
  if (begins.empty()) return {};  // in another file
  // With one bound too few, it takes them for the last dimensions.
  const size_t skipped = shape.size() - count;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto bound = [&](const Integers& values, int32_t mask, int64_t whole) {
      if (axis < skipped || (mask >> axis & 1) != 0) return whole;
      const int64_t value = values[axis - skipped];
      return value < 0 ? value + shape[axis] : value;
    };
    const int64_t stride = axis < skipped ? 1 : strides[axis - skipped];
    if (stride <= 0) return {"a stride is not positive"};
    const int64_t length =
        bound(ends, options.end_mask(), shape[axis]) - bound(begins, options.begin_mask(), 0);
    if ((length + stride - 1) / stride != n.out().shape().at_or(axis, 1))
      return unless_shapes(false, "its bounds reach outside the input", n.stored(0))
          .cured_by("Write the exact bounds in the source model.");
  }
  return {};
}

Obstacle transpose(const Node& n) {
  return first_of(
      {int32_parameters(n), unless_shapes(n.stored(0).rank() >= 2,
                                          "its input has fewer than 2 dimensions", n.stored(0))});
}

constexpr TypeSet kSigned = kI8 | kI16 | kI32;
constexpr TypeSet kIntegers = kSigned | kU8 | kU16 | kU32;
constexpr Types kBrain = kUsual | Types{kBf16, kBf16};
constexpr Types kWhole = kUsual | Types{kSigned, kSigned};
constexpr Types kNumbers = kBrain | kWhole;
constexpr Types kMoved = kBrain | Types{kIntegers, kIntegers | kBool};
constexpr Types kCompared = kUsual | Types{kIntegers, kBool};
constexpr Types kLogical{kSigned | kBool, kSigned | kBool};

}  // namespace

Obstacle classic(const Node& n) {
  const gpu::OpRule* rule = gpu::rules().find(n.op);
  return rule == nullptr || rule->check == nullptr ? Obstacle{} : rule->check(n);
}

Obstacle one_scale(const Tensor& tensor) {
  return unless(!is(tensor, kQ8) || !is_per_channel(tensor),
                "an operand that must have one scale has several");
}

bool is_readable(const Tensor& tensor) {
  return tensor.is_constant() && tensor.sparsity() == nullptr &&
         is(tensor, kF16Or32 | kQ8 | kI4 | kI32);
}

std::vector<OpRule> builtin_rules() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {ELU, SQUARE}, .newest_version = 2, .computed = kOne},
      {.ops = {CEIL, EXP, FLOOR, LOG, LOGISTIC, ROUND, RSQRT, SQRT, TANH}, .newest_version = 2,
       .computed = kOne, .types = kBrain},
      {.ops = {COS, NEG, SIGN, SIN}, .newest_version = 2, .computed = kOne, .types = kNumbers},
      {.ops = {ABS}, .newest_version = 5, .computed = kOne, .types = kNumbers},
      {.ops = {GELU}, .newest_version = 3, .computed = kOne},
      {.ops = {HARD_SWISH}, .computed = kOne},
      {.ops = {RELU, RELU6, RELU_N1_TO_1, LEAKY_RELU}, .newest_version = 2, .computed = kOne},
      {.ops = {PRELU}, .newest_version = 1, .check = prelu},
      {.ops = {SOFTMAX}, .newest_version = 4, .computed = kOne, .check = classic},

      {.ops = {ADD}, .newest_version = 6, .computed = kOneOrTwo, .types = kNumbers,
       .check = arithmetic<fb::AddOptions>},
      {.ops = {MUL}, .newest_version = 8, .computed = kOneOrTwo, .types = kNumbers,
       .check = arithmetic<fb::MulOptions>},
      {.ops = {SUB}, .newest_version = 2, .computed = kOneOrTwo, .types = kNumbers,
       .check = arithmetic<fb::SubOptions>},
      {.ops = {DIV}, .newest_version = 2, .computed = kOneOrTwo, .types = kNumbers,
       .check = arithmetic<fb::DivOptions>},
      {.ops = {ADD_N}, .newest_version = 6, .computed = {.least = 1}, .check = binary},
      {.ops = {ATAN2}, .newest_version = 2, .computed = kOneOrTwo, .types = kNumbers,
       .check = binary},
      {.ops = {MAXIMUM, MINIMUM}, .newest_version = 4, .computed = kOneOrTwo, .types = kNumbers,
       .check = binary},
      {.ops = {POW}, .newest_version = 2, .computed = kOneOrTwo, .types = kBrain, .check = binary},
      {.ops = {SQUARED_DIFFERENCE}, .newest_version = 2, .computed = kOneOrTwo, .check = binary},
      {.ops = {FLOOR_DIV}, .newest_version = 3, .computed = kOneOrTwo, .types = kWhole,
       .check = binary},
      {.ops = {FLOOR_MOD, RIGHT_SHIFT}, .newest_version = 2, .computed = kOneOrTwo,
       .types = kWhole, .check = binary},
      {.ops = {EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL}, .newest_version = 2,
       .computed = kOneOrTwo, .types = kCompared, .check = binary},
      {.ops = {LOGICAL_AND, LOGICAL_OR}, .newest_version = 2, .computed = kOneOrTwo,
       .types = kLogical, .check = binary},
      {.ops = {LOGICAL_NOT}, .newest_version = 2, .computed = kOne, .types = kLogical},
      {.ops = {SELECT, SELECT_V2}, .newest_version = 1, .types = kMoved,
       .check = gpu::branches_fit},

      {.ops = {CONV_2D}, .newest_version = 6, .computed = kOneOrTwo, .types = kBrain,
       .check = convolution},
      {.ops = {DEPTHWISE_CONV_2D}, .newest_version = 6, .computed = kOneOrTwo,
       .check = readable_filter},
      {.ops = {TRANSPOSE_CONV}, .newest_version = 3, .computed = kOneOrTwo,
       .check = readable_filter},
      {.ops = {FULLY_CONNECTED}, .newest_version = 14, .computed = {.most = 2},
       .check = fully_connected, .reads_channel_scales = true},
      {.ops = {EMBEDDING_LOOKUP}, .types = kWithIndices, .check = embedding_lookup,
       .reads_channel_scales = true},
      {.ops = {BATCH_MATMUL}, .computed = kOneOrTwo, .check = batch_matmul},
      {.ops = {AVERAGE_POOL_2D, MAX_POOL_2D}, .newest_version = 2, .computed = kOne,
       .check = classic},
      {.ops = {RESIZE_BILINEAR}, .newest_version = 3, .computed = kOne, .check = classic},
      {.ops = {RESIZE_NEAREST_NEIGHBOR}, .newest_version = 3, .computed = kOne},
      {.ops = {LSTM}, .newest_version = 4, .check = classic},

      {.ops = {MEAN}, .computed = kOne, .check = along_axes},
      {.ops = {SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD}, .computed = kOne, .types = kWhole,
       .check = along_axes},
      {.ops = {REDUCE_ALL, REDUCE_ANY}, .computed = kOne, .types = {kBool, kBool},
       .check = along_axes},
      {.ops = {ARG_MAX}, .computed = kOne, .types = {kUsual.inputs, kI32}, .check = along_axes},
      {.ops = {CUMSUM}, .newest_version = 1, .check = classic},
      {.ops = {TOPK_V2}, .newest_version = 1, .computed = kOne, .types = kUsual | Types{{}, kI32},
       .check = computed_data},

      {.ops = {CAST, BITCAST}, .computed = kOne, .types = kMoved},
      {.ops = {QUANTIZE}, .newest_version = 2, .computed = kOne, .check = quantize},
      {.ops = {DEQUANTIZE}, .newest_version = 6, .check = dequantize},  // 3 before 2.4.1

      {.ops = {CONCATENATION}, .newest_version = 6, .types = kMoved, .check = concatenation},
      {.ops = {DEPTH_TO_SPACE}, .computed = kOne, .check = classic},
      {.ops = {SPACE_TO_DEPTH}, .newest_version = 2, .computed = kOne, .check = classic},
      {.ops = {DYNAMIC_UPDATE_SLICE}, .types = kMoved, .check = update_slice},
      {.ops = {GATHER}, .computed = kOneOrTwo, .types = kMoved, .check = gather},
      {.ops = {ONE_HOT}, .newest_version = 1, .types = kWithIndices, .check = one_hot},
      {.ops = {PACK}, .types = kMoved},
      {.ops = {PAD, PADV2}, .newest_version = 5, .computed = kOne, .types = kMoved, .check = pad},
      {.ops = {MIRROR_PAD}, .newest_version = 5, .computed = kOne, .check = pad},
      {.ops = {RESHAPE}, .newest_version = 1, .computed = kOne, .types = kMoved},
      {.ops = {REVERSE_V2}, .computed = kOne, .types = kMoved, .check = along_axes},
      {.ops = {SLICE}, .newest_version = 8, .types = kMoved, .check = slice},
      {.ops = {UNPACK}},
      {.ops = {SPLIT, SPLIT_V}, .computed = kOne},
      {.ops = {STRIDED_SLICE}, .newest_version = 2, .types = kMoved, .check = strided_slice},
      {.ops = {TILE}, .computed = kOne, .types = kWhole},
      {.ops = {TRANSPOSE}, .newest_version = 9, .computed = kOne, .types = kMoved,
       .check = transpose},
  };
  // clang-format on
}

}  // namespace tfa::mldrift
