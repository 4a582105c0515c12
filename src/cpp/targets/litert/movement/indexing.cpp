// Kernels that read or write at indices, or make a tensor from a shape.
#include "targets/kit/positions.h"
#include "targets/litert/movement/movement.h"

namespace tfa::litert::movement {
namespace {

Obstacle gather(const Node& n) {
  return first_of({when(is(n.in(0), kText), rank_within(n.in(0), 1, 1)), copies_values(n)});
}

Obstacle sparse_to_dense(const Node& n) {
  const Slot values = n.in(2);
  const Slot default_value = n.in(3);
  constexpr size_t kMostIndexedAxes = 4;
  return first_of(
      {types_match(values, default_value), rank_within(n.out(), 0, kMostIndexedAxes).on_invoke()});
}

Obstacle one_hot(const Node& n) {
  const Slot depth = n.in(at::kDepth);
  return first_of({types_match(n.in(at::kOnValue), n.in(at::kOffValue)),
                   when(is(depth, kF32) && depth.is_constant(), type_in(depth, kI32)),
                   read_as_int32(depth)});
}

Obstacle matrix_diag(const Node& n) {
  return first_of({type_in(n.in(0), kF32 | kQ8 | kI16 | kI32Or64 | kU32).wrong_values(),
                   taken_as_one_type(n.in(0), n.in(1))});
}

Obstacle fill(const Node& n) {
  const Slot value = n.in(1);
  return first_of({same_parameters(value, n.out()), int16_is_centred(value),
                   type_in(value, kUpTo64Bits | kText).on_invoke()});
}

Obstacle zeros_like(const Node& n) { return type_in(n.in(0), kF32 | kI32Or64).on_invoke(); }

}  // namespace

DemandRows indexing_demands() {
  constexpr TypeSet kNumbers = kF32 | kQ8 | kI32Or64;
  constexpr TypeSet kGathered = kNumbers | kF16 | kBf16 | kI16 | kBool | kText;
  // clang-format off
  return {
      {.ops = {Op::GATHER}, .inputs = {kGathered | kI4, kI16 | kI32Or64}, .check = gather},
      {.ops = {Op::GATHER_ND}, .inputs = {kGathered, kI16 | kI32Or64}, .check = copies_values},
      {.ops = {Op::SCATTER_ND}, .inputs = {kI32, kNumbers | kBool, kI32}},
      {.ops = {Op::SPARSE_TO_DENSE}, .inputs = {kI32Or64, kI32Or64, kNumbers},
       .check = sparse_to_dense},
      {.ops = {Op::ONE_HOT}, .inputs = {kI32Or64, kAnyType, kNumbers | kBool}, .check = one_hot},
      {.ops = {Op::WHERE}, .inputs = {kNumbers | kBool | kU32}},
      {.ops = {Op::MATRIX_DIAG, Op::MATRIX_SET_DIAG}, .check = matrix_diag},
      {.ops = {Op::FILL}, .inputs = {kI32Or64}, .check = fill},
      {.ops = {Op::ZEROS_LIKE}, .check = zeros_like},
      {.ops = {Op::RANGE}, .inputs = {kF32 | kI32Or64}, .check = all_inputs_match},
      {.ops = {Op::BROADCAST_ARGS}, .inputs = {kI32Or64}, .check = has_one_type},
  };
  // clang-format on
}

}  // namespace tfa::litert::movement
