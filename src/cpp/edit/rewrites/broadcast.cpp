// Rewrites of ops that combine their inputs element by element.
#include <algorithm>

#include "edit/rewrite.h"

namespace tfa {
namespace {

constexpr Op kBroadcasting[] = {
    Op::ADD,         Op::SUB,        Op::MUL,      Op::DIV,
    Op::MAXIMUM,     Op::MINIMUM,    Op::POW,      Op::SQUARED_DIFFERENCE,
    Op::FLOOR_DIV,   Op::FLOOR_MOD,  Op::EQUAL,    Op::NOT_EQUAL,
    Op::LESS,        Op::LESS_EQUAL, Op::GREATER,  Op::GREATER_EQUAL,
    Op::LOGICAL_AND, Op::LOGICAL_OR, Op::SELECT_V2};

bool equalize_ranks(OpSite& s) {
  if (std::ranges::count(kBroadcasting, s.op.builtin()) == 0 || !s.has_fixed_shapes()) return false;
  std::vector<TensorId> inputs = s.original.inputs;
  for (TensorId& input : inputs) {
    Sizes shape = s.shape(input);
    if (shape.size() >= s.out().rank()) continue;
    shape.insert(shape.begin(), s.out().rank() - shape.size(), 1);
    input = s.reshaped(input, shape);
  }
  s.write_original().inputs = inputs;
  return inputs != s.original.inputs;
}

constexpr Rewrite kBroadcastRewrites[] = {
    {.name = "equal-ranks",
     .removes = "a broadcast between different ranks",
     .does = "gives the shorter operand leading dimensions of 1",
     .at_op = equalize_ranks},
};

}  // namespace

std::span<const Rewrite> broadcast_rewrites() { return kBroadcastRewrites; }

}  // namespace tfa
