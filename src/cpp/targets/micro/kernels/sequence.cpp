// Ops that keep a state from one invocation to the next.
#include <algorithm>
#include <cmath>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

constexpr size_t kHiddenState = 18;
constexpr size_t kCellState = 19;

Obstacle is_state(const Slot& slot) {
  return require(slot.is_variable(), slot.name, " must be a variable tensor");
}

Obstacle svdf_types(const Node& n) {
  const bool is_float = is(n.in(0), kF32);
  const TypeSet memory = is_float ? kF32 : kScaled;
  // The kernel keeps its state in the time weights' type, so a wider state may saturate.
  Obstacle mixed = types_match(n.in(2), n.in(4)).wrong_values();
  mixed.needs_some_inputs = is(n.in(4), kI16);
  return first_of({require(n.in(0).type() == n.in(1).type(), "the kernel does not take ",
                           n.in(0).type(), " activations with ", n.in(1).type(), " weights"),
                   type_in(n.in(2), memory), type_in(n.in(3), is_float ? kF32 : kI32),
                   type_in(n.in(4), memory), same_type<0>(n), mixed});
}

Obstacle svdf_operands(const Node& n) {
  const int64_t rank = n.options<fb::SVDFOptions>().rank();
  const int64_t batch = n.in(0).shape().at_or(0, 0);
  const int64_t filters = n.in(1).shape().at_or(0, 0);
  const int64_t memory = n.in(2).shape().at_or(1, 0);
  if (rank <= 0 || filters % rank != 0) {
    return {concat("its rank is ", rank, ", and must divide its ", filters, " filters, in ",
                   Bracketed{n.in(1).shape()}),
            kBadOption.remedy};
  }
  const int64_t units = filters / rank;
  return first_of({rank_within(n.in(0), 2, 2),
                   shape_is(n.in(1), {filters, n.in(0).shape().at_or(1, 0)}),
                   shape_is(n.in(2), {filters, memory}),
                   when(n.in(3).shape().at_or(0, 0) != units, shape_is(n.in(3), {units})),
                   shape_is(n.in(4), {batch, memory * filters}), is_state(n.in(4)),
                   shape_is(n.out(), {batch, units})});
}

Obstacle svdf_scales(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  const double product = scale_in_use(n.in(4)) * scale_in_use(n.in(2));
  const double bias = scale_in_use(n.in(3));
  return first_of({require(std::abs(bias - product) < 1e-5, n.in(3).name, " has scale ",
                           static_cast<float>(bias),
                           ", and must have the state's scale times the time weights', ",
                           static_cast<float>(product)),
                   rescales(n)});
}

Obstacle lstm_types(const Node& n) {
  const Slot input = n.in(0);
  const Slot weights = n.in(2);
  for (size_t i = 1; i <= 8; ++i) {
    if (Obstacle found = types_match(weights, n.in(i))) return found;
  }
  for (size_t i = 12; i <= 15; ++i) {
    if (Obstacle found = types_match(n.in(13), n.in(i))) return found;
  }
  const bool is_float = is(input, kF32);
  TypeSet bias = is_float ? kF32 : kI32;
  if (is(input, kI16)) bias = kI64;
  return first_of({require(is(weights, is_float ? kF32 : kI8), "the kernel does not take ",
                           input.type(), " activations with ", weights.type(), " weights"),
                   types_match(input, n.in(kHiddenState)), same_type<0>(n),
                   type_in(n.in(kCellState), kF32 | kI16),
                   when(is_float, type_in(n.in(kCellState), kF32)).wrong_values(),
                   type_in(n.in(13), bias).wrong_values()});
}

Obstacle lstm_variant(const Node& n) {
  const auto lacks = [&](std::initializer_list<size_t> positions) {
    return std::ranges::none_of(positions, [&](size_t i) { return n.in(i).exists(); });
  };
  return first_of({unless(!lacks({1}), "the kernel needs an input gate of its own (no CIFG)"),
                   unless(lacks({9, 10, 11}), "the kernel has no peephole connections"),
                   unless(lacks({16, 17}), "the kernel has no projection"),
                   unless(lacks({20, 21, 22, 23}), "the kernel has no layer normalization")});
}

Obstacle lstm_operands(const Node& n) {
  if (Obstacle found = lstm_variant(n)) return found;
  for (const size_t i : {2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 15, 18, 19}) {
    if (Obstacle found = is_present(n.in(i))) return found;
  }
  if (Obstacle found = first_of(
          {rank_within(n.in(0), 3, kMaxRank), rank_within(n.in(kHiddenState), 2, kMaxRank)}))
    return found;
  const Ints input = n.in(0).shape();
  const int64_t batch =
      input[n.options<fb::UnidirectionalSequenceLSTMOptions>().time_major() ? 1 : 0];
  const int64_t cells = n.in(kHiddenState).shape()[1];
  for (size_t gate = 0; gate < 4; ++gate) {
    if (Obstacle found = first_of({shape_is(n.in(1 + gate), {cells, input[2]}),
                                   shape_is(n.in(5 + gate), {cells, cells}),
                                   shape_is(n.in(12 + gate), {cells})})) {
      return found;
    }
  }
  return first_of({is_state(n.in(kHiddenState)), is_state(n.in(kCellState)),
                   holds_values(n.in(kHiddenState), batch * cells),
                   holds_values(n.in(kCellState), batch * cells),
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
