// Ops that ML Drift builds as another computation than the model's. Each was seen with
// ai-edge-litert 2.4.1. The facts are in each parser's Parse, in
// ml_drift_delegate/tflite/model_builder.cc of LiteRT f674577, but for those of closed kernels.
#include <algorithm>
#include <cmath>

#include "model/values/values.h"
#include "ops/signs.h"
#include "targets/gpu/start.h"
#include "targets/kit/positions.h"
#include "targets/mldrift/failures.h"
#include "targets/mldrift/rules.h"

namespace tfa::mldrift {
namespace reading {
namespace {

constexpr std::string_view kWidenIt = "Add a column of zeros to its kernel, and pad as SAME.";
constexpr std::string_view kStoreDense =
    "Store the weights dense: convert without the sparsity optimization.";
constexpr std::string_view kMoveTheAxis =
    "Give its input a last dimension of 1, and reshape the result.";

bool is_pointwise(const Tensor& filter) {
  return Layout(filter).height == 1 && Layout(filter).width == 1;
}

// Such a convolution becomes a fully connected layer, which has no window.
bool becomes_dense(const Node& n) {
  const Tensor filter = n.stored(Role::kWeights);
  return filter.is_constant() && is(filter, kI8 | kI4) && has_scales(filter) &&
         is_pointwise(filter);
}

Obstacle convolution(const Node& n) {
  const Tensor filter = n.stored(Role::kWeights);
  const bool has_groups = Layout(filter).channels != Layout(n.stored(0)).channels;
  if (!filter.is_constant()) {
    return unless(!has_groups, "it ignores the groups of a convolution with computed weights",
                  "Store its weights as a constant.");
  }
  if (!becomes_dense(n)) return {};
  const auto& options = n.options<fb::Conv2DOptions>();
  const Layout made(n.out());
  const bool skips =
      (options.stride_h() > 1 && made.height > 1) || (options.stride_w() > 1 && made.width > 1);
  if (!skips && !has_groups) return {};
  return {concat("it ignores the ", skips ? "stride" : "groups", " of a 1x1 convolution with ",
                 filter.type(), " weights"),
          kWidenIt};
}

Obstacle depthwise(const Node& n) {
  const int32_t depth = Layout(n.stored(0)).channels;
  return unless(
      !is_pointwise(n.stored(Role::kWeights)) || depth == 1 || depth == Layout(n.out()).channels,
      "it mixes up the weights of a 1x1 kernel with a depth multiplier", kWidenIt);
}

Obstacle fully_connected(const Node& n) {
  const Tensor input = n.stored(0);
  const Tensor weights = n.stored(Role::kWeights);
  const Tensor bias = n.stored(Role::kBias);
  Layout made(input);
  made.channels = Layout(weights).batch;
  return first_of(
      {unless(n.in(Role::kWeights).sparsity() == nullptr, "it reads its sparse weights as dense",
              kStoreDense),
       unless_shapes(Layout(input).channels == Layout(weights).channels,
                     "it does not regroup its input into rows for its weights", input, weights)
           .cured_by(kFlattenIt),
       unless_shapes(!has_quantized_weights(n) || made == Layout(n.out()),
                     "with quantized weights, it does not reshape its result", input, n.out())
           .cured_by(kFlattenIt),
       unless(weights.is_constant() || !bias.is_constant() || all_zero(bias.data().read()),
              "it drops the bias of a layer with computed weights",
              "Add the bias with an ADD of its own.")});
}

Obstacle lookup(const Node& n) {
  const Tensor table = n.stored(at::kTable);
  return unless(table.type() == Type::FLOAT32 || table.quantization().scales().size() != 1 ||
                    Layout(table).batch == 1,
                "it applies the table's one scale to the first row alone",
                "Give the table a scale for each row.");
}

// The parser lines up two computed inputs of different ranks, but not one and a constant. A
// tensor's first dimension is its batch, except in a float constant of fewer than 4.
Obstacle misplaced_operand(const Node& n) {
  if (n.stored(0).is_constant() == n.stored(1).is_constant()) return {};
  const Tensor constant = n.stored(n.stored(0).is_constant() ? 0 : 1);
  const Tensor data = n.stored(n.stored(0).is_constant() ? 1 : 0);
  const size_t rank = n.out().rank();
  const auto fits = [&](const Tensor& each) {
    return each.rank() == rank || Layout(each).batch == 1;
  };
  const int32_t batch = Layout(constant).batch;
  const bool constant_fits =
      stands_for_floats(constant)
          ? constant.rank() < rank || batch == 1 || (rank == 4 && batch == Layout(data).batch)
          : fits(constant);
  return unless_shapes(fits(data) && constant_fits,
                       "it lines up its input and its constant along the wrong dimensions", data,
                       constant)
      .cured_by(gpu::kGiveThemFour);
}

// To line up two computed inputs, the parser makes a tensor of the output's stored type.
Obstacle elementwise(const Node& n) {
  const Tensor left = n.stored(0);
  const Tensor right = n.stored(1);
  if (left.is_constant() || right.is_constant()) return misplaced_operand(n);
  return unless_shapes(left.rank() == right.rank() || !is(n.out(), kQ8) || !has_scales(n.out()),
                       "it garbles a quantized broadcast between different ranks", left, right)
      .cured_by("Reshape its inputs to the same number of dimensions.");
}

// WebGPU rejects a shader that has a float where an integer belongs, and the model runs without it.
template <typename Options>
Obstacle arithmetic(const Node& n) {
  const auto fused = n.options<Options>().fused_activation_function();
  return first_of({unless(!is(n.out(), kI32) || fused == fb::ActivationFunctionType::NONE,
                          "on WebGPU, a fused activation on INT32 values gives zeros",
                          "Write the activation as MAXIMUM and MINIMUM."),
                   elementwise(n)});
}

std::optional<float> padding_value(const Node& n) {
  float value = 0;
  if (const Tensor given = n.stored(at::kPadValue); given.exists()) {
    const RealValues stored(n.graph, given);
    if (!stored.problem().empty() || stored.size() == 0) return std::nullopt;
    stored.read(0, {&value, 1});
  }
  return value;
}

// The shader holds the padding as a float literal.
Obstacle unwritable_padding(const Node& n) {
  if (n.op.builtin() == Op::MIRROR_PAD) return {};
  if (is(n.out(), kI32)) {
    return {"on WebGPU, padding INT32 values gives zeros",
            "Join the padding on with a CONCATENATION."};
  }
  return unless(std::isfinite(padding_value(n).value_or(0)),
                "on WebGPU in float32 mode, an infinite padding gives zeros",
                "Pad with a finite value, such as -10000.")
      .for_some_inputs();
}

// A max pool that absorbs the padding leaves it out, which is harmless if it never wins.
Obstacle pooled_padding(const Node& n) {
  constexpr float kMeantAsLowest = -1e4F;
  const float value = padding_value(n).value_or(kMeantAsLowest);
  return unless(value <= kMeantAsLowest ||
                    (value <= 0 && is_never_negative(n.graph, n.around.links(), n.op.input(0))),
                "it merges into the MAX_POOL_2D after it, which then leaves the padding out",
                "This matters only where the padding exceeds the values beside it. If it can, "
                "multiply the padded tensor by 1.")
      .for_some_inputs();
}

Obstacle pad(const Node& n) {
  const std::optional<Op> next = gpu::absorbs_padding(n);
  if (next == Op::MAX_POOL_2D) return pooled_padding(n);
  if (next == Op::CONV_2D) {
    const Node reader(n.around, n.around.links().consumers(n.op.output())[0]);
    if (becomes_dense(reader) || !reader.stored(Role::kWeights).is_constant()) return {};
  }
  return first_of({gpu::shifted_padding(n), gpu::merged_padding(n), unwritable_padding(n)});
}

// The rules from here on are of closed kernels.
Obstacle leaky_relu(const Node& n) {
  const float alpha = n.options<fb::LeakyReluOptions>().alpha();
  return unless(alpha >= 0 && alpha <= 1, "it takes alpha to be from 0 to 1", "Write it as PRELU.");
}

// 0 unless the op works along the channels.
int32_t channels_along_axes(const Node& n) {
  const Tensor input = n.stored(0);
  const Integers axes = n.values(at::kAxes).value_or(Integers());
  Layout layout(input);
  for (const int64_t axis : axes) {
    if (&layout.along(axis, input.rank()) == &layout.channels) return layout.channels;
  }
  return 0;
}

Obstacle arg_max(const Node& n) {
  const int32_t channels = channels_along_axes(n);
  return unless_shapes(channels == 0 || channels >= kChannelsInASlice,
                       "it cannot search a last dimension of fewer than 4", n.stored(0))
      .cured_by(kMoveTheAxis);
}

Obstacle reverse(const Node& n) {
  const int32_t channels = channels_along_axes(n);
  return unless_shapes(channels < kChannelsInASlice || channels % kChannelsInASlice == 0,
                       "it cannot reverse a last dimension above 4 that is no multiple of 4",
                       n.stored(0))
      .cured_by(kMoveTheAxis);
}

Obstacle top_k(const Node& n) {
  const Ints shape = n.stored(0).shape();
  return unless_shapes(shape.at_or(shape.size() - 1, 0) % kChannelsInASlice == 0,
                       "it cannot search a last dimension that is no multiple of 4", n.stored(0))
      .cured_by(kFillTheSlice);
}

// The op is pointed at the FLOAT16 tensor, as if that were a constant, but the CPU fills it.
Obstacle sparse_halves(const Node& n) {
  const auto made_by = [&](int32_t tensor, Op op) {
    const int32_t maker = n.around.links().producer(tensor);
    return maker != kNoOp && n.graph.op(maker).builtin() == op ? n.graph.op(maker).input(0) : -1;
  };
  const auto is_garbled = [&](int32_t input) {
    return is(n.graph.tensor(made_by(made_by(input, Op::DEQUANTIZE), Op::DENSIFY)), kF16);
  };
  return unless(std::ranges::none_of(n.op.inputs(), is_garbled),
                "it misreads FLOAT16 weights that a DENSIFY unpacks", kStoreDense);
}

const RuleTable<OpCheck>& checks() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD}, arithmetic<fb::AddOptions>},
      {{SUB}, arithmetic<fb::SubOptions>},
      {{MUL}, arithmetic<fb::MulOptions>},
      {{DIV}, arithmetic<fb::DivOptions>},
      {{MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE, ATAN2, FLOOR_DIV, FLOOR_MOD,
        RIGHT_SHIFT, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND,
        LOGICAL_OR}, elementwise},
      {{CUMSUM, SOFTMAX, TRANSPOSE_CONV}, gpu::misreading},
      {{MIRROR_PAD, PAD, PADV2}, pad},
      {{ARG_MAX}, arg_max},
      {{CONV_2D}, convolution},
      {{DEPTHWISE_CONV_2D}, depthwise},
      {{EMBEDDING_LOOKUP}, lookup},
      {{FULLY_CONNECTED}, fully_connected},
      {{LEAKY_RELU}, leaky_relu},
      {{REVERSE_V2}, reverse},
      {{TOPK_V2}, top_k},
  });
  // clang-format on
  return table;
}

}  // namespace
}  // namespace reading

Obstacle misreading(const Node& n) {
  return first_of({reading::sparse_halves(n), ask(reading::checks(), n)});
}

}  // namespace tfa::mldrift
