// Rewrites of ops that combine their inputs element by element, or spread one over a larger shape.
#include <algorithm>

#include "edit/rewrite.h"
#include "edit/rewrites/moving.h"

namespace tfa {
namespace moving {
namespace {

bool equalize_ranks(OpSite& s) {
  if (!broadcasts(s.op.builtin()) || !has_movable_operands(s)) return false;
  std::vector<TensorId> inputs = s.original.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    // Delegates take a constant scalar as it is, and SELECT_V2's only so.
    if (s.in(i).is_constant() && s.in(i).rank() == 0) continue;
    inputs[i] = s.reshaped(inputs[i], with_rank(s.shape(inputs[i]), s.out().rank()));
  }
  s.write_original().inputs = inputs;
  return inputs != s.original.inputs;
}

bool broadcast_as_tile(OpSite& s) {
  if (!s.is(Op::BROADCAST_TO) || !has_movable_operands(s) || s.in(0).is_constant() ||
      !are_alike(s.in(0), s.out()))
    return false;
  const auto result = tiled(s, s.op.input(0), s.shape(s.op.input(0)), s.shape(s.op.output()));
  if (result) deliver(s, *result, s.op.output());
  return result.has_value();
}

// A RESHAPE would not do for the copy: the classic delegate removes one that changes nothing.
bool copy_repeated_operand(OpSite& s) {
  if (!broadcasts(s.op.builtin()) && !s.is(Op::BATCH_MATMUL)) return false;
  // MUL makes an infinity finite, which would turn a comparison or a choice.
  if (s.out().type() != Type::FLOAT32 || s.is(Op::SELECT_V2)) return false;
  const size_t last = s.op.inputs().size() - 1;
  const TensorId operand = s.op.input(last);
  if (operand != s.op.input(last - 1) || s.is(Op::ADD) || s.is(Op::MUL) ||
      s.in(last).type() != Type::FLOAT32 || s.in(last).is_constant() || !has_movable_operands(s))
    return false;
  const TensorId one = s.constant(Type::FLOAT32, {}, bytes_of_values(std::vector{1.0F}));
  const TensorId copy = s.tensor_like(operand, s.shape(operand));
  s.write(Op::MUL, {operand, one}, copy);
  s.write_original().inputs[last] = copy;
  return true;
}

constexpr Rewrite kBroadcastRewrites[] = {
    {.name = "equal-ranks",
     .removes = "a broadcast between different ranks",
     .does = "gives the shorter operand leading dimensions of 1",
     .at_op = equalize_ranks},
    {.name = "broadcast-as-tile",
     .removes = "a BROADCAST_TO",
     .does = "writes a TILE, or a RESHAPE if nothing is repeated",
     .at_op = broadcast_as_tile},
    {.name = "copy-operand",
     .removes = "an op that reads one float tensor twice",
     .does = "gives it the tensor times one as its second operand",
     .at_op = copy_repeated_operand},
};

}  // namespace
}  // namespace moving

std::span<const Rewrite> broadcast_rewrites() { return moving::kBroadcastRewrites; }

}  // namespace tfa
