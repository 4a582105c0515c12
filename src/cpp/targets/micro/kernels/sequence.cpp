// Ops that keep a state from one invocation to the next.
#include <algorithm>
#include <cmath>

#include "ops/layers/lstm.h"
#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

namespace svdf {
constexpr size_t kFeatureWeights = 1;
constexpr size_t kTimeWeights = 2;
constexpr size_t kBias = 3;
constexpr size_t kState = 4;
}  // namespace svdf

Obstacle is_state(const Slot& slot) {
  return require(slot.is_variable(), slot.name, " must be a variable tensor");
}

Obstacle svdf_types(const Node& n) {
  const bool is_float = is(n.in(0), kF32);
  const TypeSet memory = is_float ? kF32 : kScaled;
  // The kernel keeps its state in the time weights' type, so a wider state may saturate.
  Obstacle mixed = types_match(n.in(svdf::kTimeWeights), n.in(svdf::kState)).wrong_values();
  mixed.is_conditional = is(n.in(svdf::kState), kI16);
  return first_of({require(n.in(0).type() == n.in(svdf::kFeatureWeights).type(),
                           "the kernel does not take ", n.in(0).type(), " activations with ",
                           n.in(svdf::kFeatureWeights).type(), " weights"),
                   type_in(n.in(svdf::kTimeWeights), memory),
                   type_in(n.in(svdf::kBias), is_float ? kF32 : kI32),
                   type_in(n.in(svdf::kState), memory), keeps_type(n), mixed});
}

Obstacle svdf_operands(const Node& n) {
  const int64_t rank = n.options<fb::SVDFOptions>().rank();
  const int64_t batch = n.in(0).shape().at_or(0, 0);
  const int64_t filters = n.in(svdf::kFeatureWeights).shape().at_or(0, 0);
  const int64_t memory = n.in(svdf::kTimeWeights).shape().at_or(1, 0);
  if (rank <= 0 || filters % rank != 0) {
    return {concat("its rank is ", rank, ", and must divide its ", filters, " filters, in ",
                   Bracketed{n.in(svdf::kFeatureWeights).shape()}),
            kBadOption.remedy};
  }
  const int64_t units = filters / rank;
  return first_of(
      {rank_within(n.in(0), 2, 2),
       shape_is(n.in(svdf::kFeatureWeights), {filters, n.in(0).shape().at_or(1, 0)}),
       shape_is(n.in(svdf::kTimeWeights), {filters, memory}),
       when(n.in(svdf::kBias).shape().at_or(0, 0) != units, shape_is(n.in(svdf::kBias), {units})),
       shape_is(n.in(svdf::kState), {batch, memory * filters}), is_state(n.in(svdf::kState)),
       shape_is(n.out(), {batch, units})});
}

Obstacle svdf_scales(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  const double product = scale_in_use(n.in(svdf::kState)) * scale_in_use(n.in(svdf::kTimeWeights));
  const double bias = scale_in_use(n.in(svdf::kBias));
  return first_of({require(std::abs(bias - product) < 1e-5, n.in(svdf::kBias).name, " has scale ",
                           static_cast<float>(bias),
                           ", and must have the state's scale times the time weights', ",
                           static_cast<float>(product)),
                   rescales(n)});
}

Obstacle lstm_types(const Node& n) {
  const Slot input = n.in(0);
  const Slot weights = n.in(lstm::kInputWeights + lstm::kForget);
  const Slot forget_bias = n.in(lstm::kBiases + lstm::kForget);
  for (size_t i = lstm::kInputWeights; i < lstm::kPeepholes; ++i) {
    if (Obstacle found = types_match(weights, n.in(i))) return found;
  }
  for (size_t i = lstm::kBiases; i < lstm::kProjection; ++i) {
    if (Obstacle found = types_match(forget_bias, n.in(i))) return found;
  }
  const bool is_float = is(input, kF32);
  TypeSet bias = is_float ? kF32 : kI32;
  if (is(input, kI16)) bias = kI64;
  return first_of({require(is(weights, is_float ? kF32 : kI8), "the kernel does not take ",
                           input.type(), " activations with ", weights.type(), " weights"),
                   types_match(input, n.in(lstm::kOutputState)), keeps_type(n),
                   type_in(n.in(lstm::kCellState), kF32 | kI16),
                   when(is_float, type_in(n.in(lstm::kCellState), kF32)).wrong_values(),
                   type_in(forget_bias, bias).wrong_values()});
}

Obstacle lstm_variant(const Node& n) {
  const auto lacks = [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) {
      if (n.in(i).exists()) return false;
    }
    return true;
  };
  return first_of(
      {unless(n.in(lstm::kInputWeights).exists(),
              "the kernel needs an input gate of its own (no CIFG)"),
       unless(lacks(lstm::kPeepholes, kLstmGates - 1), "the kernel has no peephole connections"),
       unless(!n.in(lstm::kProjection).exists() && !n.in(lstm::kProjectionBias).exists(),
              "the kernel has no projection"),
       unless(lacks(lstm::kNorms, kLstmGates), "the kernel has no layer normalization")});
}

Obstacle lstm_operands(const Node& n) {
  if (Obstacle found = lstm_variant(n)) return found;
  for (const size_t first : {lstm::kInputWeights, lstm::kRecurrentWeights, lstm::kBiases}) {
    for (size_t gate = 0; gate < kLstmGates; ++gate) {
      if (Obstacle found = is_present(n.in(first + gate))) return found;
    }
  }
  if (Obstacle found = first_of(
          {is_present(n.in(lstm::kOutputState)), is_present(n.in(lstm::kCellState)),
           rank_within(n.in(0), 3, kMaxRank), rank_within(n.in(lstm::kOutputState), 2, kMaxRank)}))
    return found;
  const Ints input = n.in(0).shape();
  const int64_t batch =
      input[n.options<fb::UnidirectionalSequenceLSTMOptions>().time_major() ? 1 : 0];
  const int64_t cells = n.in(lstm::kOutputState).shape()[1];
  for (size_t gate = 0; gate < kLstmGates; ++gate) {
    if (Obstacle found = first_of({shape_is(n.in(lstm::kInputWeights + gate), {cells, input[2]}),
                                   shape_is(n.in(lstm::kRecurrentWeights + gate), {cells, cells}),
                                   shape_is(n.in(lstm::kBiases + gate), {cells})})) {
      return found;
    }
  }
  return first_of({is_state(n.in(lstm::kOutputState)), is_state(n.in(lstm::kCellState)),
                   holds_values(n.in(lstm::kOutputState), batch * cells),
                   holds_values(n.in(lstm::kCellState), batch * cells),
                   shape_is(n.out(), {input[0], input[1], cells})});
}

Obstacle circular_buffer_operands(const Node& n) {
  if (Obstacle found =
          first_of({rank_within(n.in(0), 4, kMaxRank), rank_within(n.out(), 4, kMaxRank)}))
    return found;
  const Ints output = n.out().shape();
  return shape_is(n.in(0),
                  Shape{output[0], 1, output[2], output[3]} + Shape(n.in(0).shape()).part(4));
}

}  // namespace

KernelRows sequence_kernels() {
  return {
      {.ops = {Op::SVDF},
       .inputs = 5,
       .input_types = {kF32 | kI8},
       .types = svdf_types,
       .operands = svdf_operands,
       .quantization = svdf_scales,
       .shapes = Shapes::kChecked},
      {.ops = {Op::UNIDIRECTIONAL_SEQUENCE_LSTM},
       .inputs = 24,
       .input_types = {kUsual},
       .types = lstm_types,
       .operands = lstm_operands,
       .quantization = rescales,
       .shapes = Shapes::kChecked,
       .required = {"input"}},
      {.ops = {Op::CUSTOM},
       .input_types = {kI8},
       .output_type = kI8,
       .operands = circular_buffer_operands,
       .shapes = Shapes::kChecked,
       .name = "CIRCULAR_BUFFER"},
  };
}

}  // namespace tfa::micro
