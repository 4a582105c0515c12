// Kernels that read or write at indices, or make a tensor from a shape.
#include "targets/litert/movement/movement.h"

namespace tfa::litert::movement {
namespace {

Obstacle gather(const Node& n) {
  return first_of({when(is(n.in(0), kText), rank_within(n.in(0), 1, 1)), copies_unscaled(n)});
}

Obstacle sparse_to_dense(const Node& n) {
  constexpr size_t kMostIndexedAxes = 4;
  return first_of(
      {types_match(n.in(2), n.in(3)), rank_within(n.out(), 0, kMostIndexedAxes).on_invoke()});
}

Obstacle one_hot(const Node& n) {
  return first_of({types_match(n.in(2), n.in(3)),
                   when(is(n.in(1), kF32) && n.in(1).is_constant(), type_in(n.in(1), kI32)),
                   read_as_int32(n.in(1))});
}

Obstacle matrix_diag(const Node& n) {
  return first_of({type_in(n.in(0), kF32 | kQ8 | kI16 | kI32Or64 | kU32).wrong_values(),
                   taken_as_one_type(n.in(0), n.in(1))});
}

Obstacle fill(const Node& n) {
  return first_of({same_parameters(n.in(1), n.out()), int16_is_symmetric(n.in(1)),
                   type_in(n.in(1), kUpTo64Bits | kText).on_invoke()});
}

Obstacle zeros_like(const Node& n) { return type_in(n.in(0), kF32 | kI32Or64).on_invoke(); }

Obstacle range(const Node& n) {
  return first_of({types_match(n.in(0), n.in(1)), types_match(n.in(0), n.in(2))});
}

Obstacle broadcast_args(const Node& n) {
  return first_of({types_match(n.in(0), n.in(1)), keeps_type(n)});
}

}  // namespace

DemandRows indexing_demands() {
  constexpr TypeSet kNumbers = kF32 | kQ8 | kI32Or64;
  constexpr TypeSet kGathered = kNumbers | kF16 | kBf16 | kI16 | kBool | kText;
  return {
      {{Op::GATHER}, {kGathered | kI4, kI16 | kI32Or64}, kAnyType, gather},
      {{Op::GATHER_ND}, {kGathered, kI16 | kI32Or64}, kAnyType, copies_unscaled},
      {{Op::SCATTER_ND}, {kI32, kNumbers | kBool, kI32}},
      {{Op::SPARSE_TO_DENSE}, {kI32Or64, kI32Or64, kNumbers}, kAnyType, sparse_to_dense},
      {{Op::ONE_HOT}, {kI32Or64, kAnyType, kNumbers | kBool}, kAnyType, one_hot},
      {{Op::WHERE}, {kNumbers | kBool | kU32}},
      {{Op::MATRIX_DIAG, Op::MATRIX_SET_DIAG}, {}, kAnyType, matrix_diag},
      {{Op::FILL}, {kI32Or64}, kAnyType, fill},
      {{Op::ZEROS_LIKE}, {}, kAnyType, zeros_like},
      {{Op::RANGE}, {kF32 | kI32Or64}, kAnyType, range},
      {{Op::BROADCAST_ARGS}, {kI32Or64}, kAnyType, broadcast_args},
  };
}

}  // namespace tfa::litert::movement
