// The custom ops of the Signal library: their operands' counts, types and ranks.
#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

// Every input and the first output are vectors.
Obstacle all_vectors(const Node& n) {
  const auto is_vector = [](const Slot& slot) { return rank_within(slot, 1, 1); };
  return first_of({each_input(n, is_vector), is_vector(n.out())});
}

template <size_t kRank>
Obstacle vectors_and_second_output(const Node& n) {
  return first_of({all_vectors(n), is_present(n.out(1)), rank_within(n.out(1), kRank, kRank)});
}

template <Type kType>
Obstacle second_output_is(const Node& n) {
  return type_in(n.out(1), TypeSet(kType));
}

Obstacle keeps_rank(const Node& n) { return rank_within(n.out(), n.in(0).rank(), n.in(0).rank()); }

Obstacle window_ranks(const Node& n) {
  constexpr size_t kWindow = 1;
  return first_of({rank_within(n.in(kWindow), 1, 1), keeps_rank(n)});
}

Obstacle square_root_ranks(const Node& n) {
  constexpr size_t kScaleBits = 1;
  return first_of({rank_within(n.in(0), 1, 1), rank_within(n.in(kScaleBits), 0, 0),
                   rank_within(n.out(), 1, 1)});
}

Obstacle framer_ranks(const Node& n) {
  const size_t rank = n.in(0).rank() + 1;
  return first_of({rank_within(n.out(), rank, rank), rank_within(n.out(1), 0, 0)});
}

Obstacle overlap_add_ranks(const Node& n) {
  const size_t rank = n.out().rank() + 1;
  return rank_within(n.in(0), rank, rank);
}

// Each takes exactly the inputs whose types its row lists.
Kernel signal_op(std::string_view name, Kernel row) {
  row.ops = {Op::CUSTOM};
  row.name = name;
  row.inputs = row.input_types.size();
  row.shapes = Shapes::kChecked;
  return row;
}

}  // namespace

KernelRows signal_kernels() {
  return {
      signal_op("SignalDelay", {.input_types = {kI16}, .output_type = kI16}),
      signal_op("SignalEnergy",
                {.input_types = {kI16}, .output_type = kU32, .operands = all_vectors}),
      signal_op("SignalFftAutoScale", {.outputs = 2,
                                       .input_types = {kI16},
                                       .output_type = kI16,
                                       .types = second_output_is<Type::INT32>,
                                       .operands = vectors_and_second_output<0>}),
      signal_op("SignalFilterBank", {.input_types = {kU32, kI16, kI16, kI16, kI16, kI16},
                                     .output_type = kU64,
                                     .operands = all_vectors}),
      signal_op("SignalFilterBankLog",
                {.input_types = {kU32}, .output_type = kI16, .operands = all_vectors}),
      signal_op("SignalFilterBankSpectralSubtraction", {.outputs = 2,
                                                        .input_types = {kU32},
                                                        .output_type = kU32,
                                                        .types = second_output_is<Type::UINT32>,
                                                        .operands = vectors_and_second_output<1>}),
      signal_op("SignalFilterBankSquareRoot",
                {.input_types = {kU64, kI32}, .output_type = kU32, .operands = square_root_ranks}),
      signal_op("SignalFramer", {.outputs = 2,
                                 .input_types = {kI16},
                                 .output_type = kI16,
                                 .types = second_output_is<Type::BOOL>,
                                 .operands = framer_ranks}),
      signal_op("SignalIrfft",
                {.input_types = {kF32 | kI16 | kI32}, .types = keeps_type, .operands = keeps_rank}),
      signal_op("SignalOverlapAdd",
                {.input_types = {kF32 | kI16}, .types = keeps_type, .operands = overlap_add_ranks}),
      signal_op("SignalPCAN",
                {.input_types = {kU32, kU32, kI16}, .output_type = kU32, .operands = all_vectors}),
      signal_op("SignalRfft",
                {.input_types = {kF32 | kI16 | kI32}, .types = keeps_type, .operands = keeps_rank}),
      signal_op("SignalStacker", {.outputs = 2,
                                  .input_types = {kI16},
                                  .output_type = kI16,
                                  .types = second_output_is<Type::BOOL>,
                                  .operands = vectors_and_second_output<0>}),
      signal_op("SignalWindow",
                {.input_types = {kI16, kI16}, .output_type = kI16, .operands = window_ranks}),
  };
}

}  // namespace tfa::micro
