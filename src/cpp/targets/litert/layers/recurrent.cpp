// LSTMs, RNNs and SVDF.
#include "ops/layers/lstm.h"
#include "targets/litert/layers/layers.h"

namespace tfa::litert::layers {
namespace {

constexpr TypeSet kFloatOrBytes = kF32 | kQ8;

Obstacle is_state(const Slot& slot) {
  return require(slot.is_variable(), slot.name, " is not marked as a variable")
      .cured_by("Set `is_variable` on the state, or convert the model again.");
}

Obstacle inputs_are(const Node& n, size_t from, size_t to, TypeSet types) {
  return each_input(n, from, to, [&](const Slot& slot) { return type_in(slot, types); });
}

// One direction's weights, which come `offset` inputs later than those of a plain LSTM.
Obstacle lstm_weight_types(const Node& n, size_t offset) {
  using namespace lstm;  // NOLINT(google-build-using-namespace): the positions
  const auto are = [&](size_t from, size_t to, TypeSet types) {
    return inputs_are(n, from + offset, to + offset, types);
  };
  const bool is_integer = is(n.in(0), kI8);
  const bool is_sequence = n.op.builtin() == Op::UNIDIRECTIONAL_SEQUENCE_LSTM;
  const TypeSet like(n.in(kInputWeights + kForget + offset).type());
  const TypeSet biases = is_integer ? kI32 : kF32;
  const Slot reference = n.in(kInputWeights + kOutput + offset);
  const auto matrices_are = [&](size_t from, size_t to, TypeSet types) {
    return each_input(n, from + offset, to + offset, [&](const Slot& slot) {
      return when(slot.rank() != 1, type_in(slot, types));
    });
  };
  // What a kernel does not check, it reads as if it had the type of the rest.
  Obstacle mixed = first_of(
      {are(kInputWeights, kInputWeights + kOutput, like), are(kProjection, kProjectionBias, like)});
  Obstacle last = first_of({matrices_are(kPeepholes - 1, kPeepholes, TypeSet(reference.type())),
                            type_in(reference, like)});
  const bool is_step = n.op.builtin() == Op::LSTM;
  return first_of({type_in(reference, kFloatOrBytes),
                   matrices_are(kRecurrentWeights, kPeepholes - 1, like),
                   are(kPeepholes, kBiases, is_integer ? kI16 : like),
                   are(kBiases, kProjection, biases), are(kProjectionBias, kOutputState, biases),
                   is_sequence ? std::move(mixed).wrong_values() : std::move(mixed),
                   is_step ? std::move(last).wrong_values() : std::move(last)});
}

// ai-edge-litert 2.4.1 rounds the scale of the cell state to a power of two, which does no harm.
Obstacle integer_lstm(const Node& n) {
  const Ints intermediates = n.op.intermediates();
  const size_t count = intermediates.size();
  const bool is_step = n.op.builtin() == Op::LSTM;
  const Tensor hidden = n.graph.tensor(intermediates.at_or(4, -1));
  const Slot cell = n.in(lstm::kCellState);
  return first_of({require(count == 5 || (is_step && count == 12), "it has ", count,
                           " intermediate tensors, and with an INT8 input needs 5"),
                   unless(has_scales(hidden), "its last intermediate tensor has no scale"),
                   when(is_step, needs_scales(cell))})
      .cured_by(kQuantizeAgain);
}

Obstacle one_way_lstm(const Node& n) {
  const bool is_integer = is(n.in(0), kI8);
  const bool has_norms = n.in(lstm::kNorms + lstm::kForget).exists();
  return first_of(
      {lstm_weight_types(n, 0), each_input(n, lstm::kOutputState, lstm::kNorms, is_state),
       when(has_norms, inputs_are(n, lstm::kNorms, lstm::kNorms + 4, is_integer ? kI16 : kF32)),
       when(is_integer, integer_lstm(n)),
       when(is_integer, each_input(n, lstm::kRecurrentWeights, lstm::kPeepholes,
                                   [](const Slot& slot) { return rank_within(slot, 2, 2); })),
       when(is(n.in(lstm::kInputWeights + lstm::kOutput), kQ8),
            type_in(n.in(0), kF32 | kI8).on_invoke()),
       rank_within(n.in(0), 2, 3).aborts(), type_in(n.in(0), kF32 | kI8).wrong_values(),
       types_match(n.in(0), n.out()).wrong_values()});
}

Obstacle basic_lstm(const Node& n) {
  const bool is_float = is(n.in(0), kF32);
  const TypeSet types[] = {kU8, kU8, kU8, kI32, kI16, kU8, kI16, kU8, kI16};
  for (size_t i = 0; i < std::size(types); ++i) {
    Slot slot = i < 5 ? n.in(i) : n.out(i - 5);
    slot.name.facts = &op_facts(Op::CUSTOM);  // the table names the full kernel's inputs
    if (Obstacle found = type_in(slot, is_float ? kF32 : types[i]))
      return std::move(found).on_invoke();
  }
  return when(!is_float, scale_is(n.out(1), 0x1p-11F, 0x1p-11F * 7e-4F).on_invoke());
}

Obstacle lstm_step(const Node& n) {
  const bool is_basic = n.options<fb::LSTMOptions>().kernel_type() == fb::LSTMKernelType::BASIC;
  return is_basic ? basic_lstm(n) : one_way_lstm(n);
}

Obstacle bidirectional_lstm(const Node& n) {
  const Slot forward = n.in(lstm::kRecurrentWeights + lstm::kOutput);
  const Slot backward = n.in(lstm::kRecurrentWeights + lstm::kOutput + lstm::kBackward);
  return first_of(
      {lstm_weight_types(n, 0), lstm_weight_types(n, lstm::kBackward),
       types_match(forward, backward),
       each_input(n, lstm::kBothWaysStates, lstm::kAuxInput, is_state),
       require(!forward.is_shape_known || !backward.is_shape_known ||
                   forward.shape() == backward.shape(),
               "its directions have recurrent weights of ", Bracketed{forward.shape()}, " and ",
               Bracketed{backward.shape()}, ", and the kernel needs one size")});
}

Obstacle rnn(const Node& n) {
  const Slot weights = n.in(1);
  const Slot recurrent_weights = n.in(2);
  const Slot bias = n.in(3);
  const Slot state = n.in(4);
  return first_of({types_match(weights, recurrent_weights), is_state(state).on_invoke(),
                   type_in(bias, kF32).wrong_values(),
                   // Only the kernel reads the state, so any type will do that has room for floats.
                   when(type_facts(state.type()).bits < 32,
                        type_in(state, kF32).wrong_values().only("unless zeros lie beyond it")),
                   type_in(n.out(), kF32).wrong_values()});
}

Obstacle bidirectional_rnn(const Node& n) {
  const Slot forward_state = n.in(4);
  const Slot backward_state = n.in(8);
  return first_of({is_state(forward_state).on_invoke(), is_state(backward_state).on_invoke()});
}

Obstacle svdf(const Node& n) {
  const Slot feature_weights = n.in(1);
  const Slot time_weights = n.in(2);
  const Slot state = n.in(4);
  const bool is_relu =
      n.options<fb::SVDFOptions>().fused_activation_function() == fb::ActivationFunctionType::RELU;
  return first_of(
      {when(is(n.in(0), kI8),
            first_of({each_input(n, 0, 3, needs_scales), needs_scales(state), needs_scales(n.out()),
                      unless(is_relu || is(feature_weights, kF32),
                             "its fused activation is not RELU, the only one for INT8")
                          .on_invoke()})),
       is_state(state).on_invoke(), types_match(n.in(0), n.out()).wrong_values(),
       // Micro also has a form with these two in INT8.
       when(is(n.in(0), kI8) && is(feature_weights, kI8),
            first_of({type_in(time_weights, kI16), type_in(state, kI16)}).wrong_values())});
}

}  // namespace

DemandRows recurrent_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {LSTM}, .check = lstm_step},
      {.ops = {UNIDIRECTIONAL_SEQUENCE_LSTM}, .check = one_way_lstm},
      {.ops = {BIDIRECTIONAL_SEQUENCE_LSTM}, .inputs = {kF32}, .check = bidirectional_lstm},
      {.ops = {RNN, UNIDIRECTIONAL_SEQUENCE_RNN}, .inputs = {kF32, kFloatOrBytes}, .check = rnn},
      {.ops = {BIDIRECTIONAL_SEQUENCE_RNN}, .inputs = {kF32, kFloatOrBytes},
       .check = bidirectional_rnn},
      {.ops = {SVDF}, .inputs = {kF32 | kI8, kFloatOrBytes}, .check = svdf},
  };
  // clang-format on
}

}  // namespace tfa::litert::layers
