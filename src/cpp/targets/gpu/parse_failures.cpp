// Ops that the delegate claims and cannot read. The facts are in each parser's Parse, in
// model_builder.cc, object_reader.cc and lstm_parser.cc under gpu/common of LiteRT f674577.
#include <array>

#include "targets/gpu/start.h"
#include "targets/kit/positions.h"

namespace tfa::gpu {
namespace parsing {
namespace {

constexpr std::string_view kGiveItFour =
    "Reshape the op's inputs to 4 dimensions in the source model, and its result back.";

bool is_full_lstm(const Node& n) {
  return n.op.builtin() == Op::LSTM &&
         n.options<fb::LSTMOptions>().kernel_type() == fb::LSTMKernelType::FULL;
}

// What holds for the operands of every op.
Obstacle operand(const Node& n, const Tensor& tensor, OperandName name) {
  if (tensor.is_constant() && tensor.sparsity() != nullptr && !is(tensor, kF16Or32)) {
    return {concat(name, " is sparse and ", tensor.type(), ", and only floats may be sparse"),
            "Convert without the sparsity optimization."};
  }
  if (!is_computed(tensor)) return {};
  if (tensor.rank() == 0) {
    return {concat(name, " has shape [], and only a constant may be a scalar"),
            "Give it the shape [1] in the source model, as with keepdims=True."};
  }
  if (const size_t scales = scale_count(tensor); is(tensor, kQ8) && scales != 1)
    return {concat(name, " is ", tensor.type(), " with ", scales, " scales, and must have one")};
  if (tensor.is_variable() && !name.is_output && !is_full_lstm(n))
    return {concat(name, " is a variable tensor, which only a full LSTM may read")};
  return {};
}

Obstacle four_dimensional(const Tensor& input) {
  return unless_shapes(!input.is_constant() || input.rank() == 4,
                       "its constant input does not have 4 dimensions", input);
}

Obstacle converted(const Node& n) {
  return four_dimensional(n.stored(0))
      .cured_by("Store the weights dense, as floats or with dynamic-range quantization.");
}

Obstacle joined(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = four_dimensional(n.stored(i))) {
      return std::move(found).cured_by(
          "Join 4-dimensional tensors with CONCATENATION, and reshape the result.");
    }
  }
  return {};
}

Obstacle pack(const Node& n) { return first_of({joined(n), packed_once(n)}); }

// Of one tensor with itself, these become a product with 2 and a square.
Obstacle sum_or_product(const Node& n) {
  const Tensor a = n.stored(0);
  const Tensor b = n.stored(1);
  if (a.is_constant() && b.is_constant()) return {"both its inputs are constants"};
  const Tensor& constant = a.is_constant() ? a : b;
  return unless_shapes(!constant.is_constant() || constant.rank() < 4 || constant.shape()[0] == 1,
                       "its constant has 4 dimensions, and the first is not 1", constant)
      .cured_by("Reshape both inputs so that the first dimension is 1, and the result back.");
}

Obstacle binary(const Node& n) { return first_of({sum_or_product(n), distinct(n, 0, 1)}); }

// The parser counts the computed inputs, and takes a second one for the weights.
template <size_t kData, size_t kBias>
Obstacle layer(const Node& n) {
  return first_of({computed<kData>(n), distinct(n, kData, 1),
                   unless(!n.stored(1).is_constant() || !is_computed(n.stored(kBias)),
                          "its bias is computed but its weights are not",
                          "Add the bias with an ADD of its own.")});
}

Obstacle convolution(const Node& n) {
  const Tensor weights = n.stored(1);
  return first_of(
      {layer<0, 2>(n), unless_shapes(weights.is_constant() ||
                                         Layout(weights).channels == Layout(n.stored(0)).channels,
                                     "it has groups and computed weights", n.stored(0), weights)});
}

Obstacle depthwise(const Node& n) {
  return first_of(
      {layer<0, 2>(n), unless(n.stored(1).is_constant() ||
                                  n.options<fb::DepthwiseConv2DOptions>().depth_multiplier() == 1,
                              "it has computed weights and a depth_multiplier other than 1")});
}

Obstacle fully_connected(const Node& n) {
  const Tensor input = n.stored(0);
  const Tensor weights = n.stored(1);
  return first_of(
      {layer<0, 2>(n),
       unless_shapes(Layout(input).channels == Layout(weights).channels,
                     "it must flatten its input to fit its weights", input, weights)
           .cured_by("Put a RESHAPE to [batch, the weights' last dimension] before it, or use a "
                     "convolution whose filter covers the input.")});
}

Obstacle matmul(const Node& n) {
  const Tensor right = n.stored(1);
  return first_of({computed<0>(n), distinct(n, 0, 1),
                   unless_shapes(!right.is_constant() || right.rank() == 2,
                                 "its constant input does not have 2 dimensions", right)});
}

Obstacle gather(const Node& n) {
  return computed<0>(n).cured_by("Look the rows up in the app, and give them to the model.");
}

Obstacle lstm(const Node& n) {
  constexpr size_t kCellState = 19;
  return unless_shapes(!is_full_lstm(n) || Layout(n.stored(kCellState)).batch == 1,
                       "its state has a batch size other than 1", n.stored(kCellState))
      .cured_by("Convert with a batch size of 1.");
}

Obstacle prelu(const Node& n) {
  return first_of(
      {computed<0>(n), unless(n.stored(1).is_constant(), "its alpha is computed"), alpha_fits(n)});
}

Obstacle select(const Node& n) {
  const auto branch = [&](size_t position, size_t least_rank) {
    const Tensor values = n.stored(position);
    return unless_shapes(
               !values.is_constant() || values.elements() < 2 || values.rank() >= least_rank,
               "a constant branch has too few dimensions", values)
        .cured_by(kGiveItFour);
  };
  return first_of({computed<0>(n), branch(1, 4), branch(2, 3), distinct(n, 0, 1), distinct(n, 0, 2),
                   distinct(n, 1, 2)});
}

// The parser works out the size without clamping the bounds. It takes three bounds for the height,
// width and channels, although the first of three dimensions is held as the batch.
Obstacle strided_slice(const Node& n) {
  if (Obstacle found = computed<0>(n)) return found;
  const auto begins = n.values(at::kBegin);
  const auto ends = n.values(at::kEnd);
  const auto strides = n.values(at::kStrides);
  if (!begins || !ends || !strides) return {};
  if (begins->size() != 3 && begins->size() != 4) return {"it does not have 3 or 4 bounds"};
  const auto sizes = [](Layout of) {
    return std::array{of.batch, of.height, of.width, of.channels};
  };
  const auto from = sizes(Layout(n.stored(0)));
  const auto to = sizes(Layout(n.out()));
  const auto& options = n.options<fb::StridedSliceOptions>();
  const size_t skipped = from.size() - begins->size();
  bool fits = skipped == 0 || from[0] == to[0];
  for (size_t i = 0; i < begins->size(); ++i) {
    const int64_t size = from[i + skipped];
    const auto bound = [&](const Integers& values, int32_t mask, int64_t whole) {
      if ((mask >> i & 1) != 0) return whole;
      const int64_t value = static_cast<int32_t>(values[i]);
      return value < 0 ? value + size : value;
    };
    const int64_t stride = static_cast<int32_t>((*strides)[i]);
    if (stride <= 0) {
      return {concat("its strides are ", *strides, ", and must be positive"),
              "Reverse the data in the app, or reorder the next layer's weights instead."};
    }
    const int64_t length =
        bound(*ends, options.end_mask(), size) - bound(*begins, options.begin_mask(), 0);
    fits = fits && (length + stride - 1) / stride == to[i + skipped];
  }
  return unless_shapes(fits, "the delegate gets another output shape from its bounds", n.stored(0),
                       n.out())
      .cured_by("Slice a 4-dimensional tensor, with bounds that lie inside it.");
}

Obstacle transpose(const Node& n) {
  return unless_shapes(n.stored(0).rank() >= 2, "its input has fewer than 2 dimensions",
                       n.stored(0));
}

Obstacle two_images(const Node& n) { return distinct(n, 0, 1); }

const RuleTable<OpCheck>& checks() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD, ADD_N, MUL}, sum_or_product},
      {{DIV, FLOOR_DIV, FLOOR_MOD, LOGICAL_AND, MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE, SUB,
        EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL}, binary},
      {{RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, LEAKY_RELU, CUMSUM, ONE_HOT, PAD, PADV2, SLICE,
        SOFTMAX, SPLIT_V, UNPACK}, computed<0>},
      {{DENSIFY, DEQUANTIZE}, converted},
      {{SELECT, SELECT_V2}, select},
      {{BATCH_MATMUL}, matmul},
      {{CONCATENATION}, joined},
      {{CONV_2D}, convolution},
      {{DEPTHWISE_CONV_2D}, depthwise},
      {{FULLY_CONNECTED}, fully_connected},
      {{GATHER}, gather},
      {{LSTM}, lstm},
      {{PACK}, pack},
      {{PRELU}, prelu},
      {{SPLIT}, computed<1>},
      {{STRIDED_SLICE}, strided_slice},
      {{TRANSPOSE}, transpose},
      {{TRANSPOSE_CONV}, layer<2, 3>},
      {{CUSTOM}, computed<0>, "Convolution2DTransposeBias"},
      {{CUSTOM}, two_images, "MaxUnpooling2D"},
      {{CUSTOM}, two_images, "Resampler"},
  });
  // clang-format on
  return table;
}

}  // namespace
}  // namespace parsing

Obstacle parse_failure(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = parsing::operand(n, n.stored(i), n.in(i).name)) return found;
  }
  if (Obstacle found = ask(parsing::checks(), n)) return found;
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    if (Obstacle found = parsing::operand(n, n.out(i), n.out(i).name)) return found;
  }
  return {};
}

}  // namespace tfa::gpu
