// What rules demand of an op as a whole: its operands' number and types, and its fused activation.
#pragma once

#include "targets/kit/demands.h"

namespace tfa {

// The first obstacle that `check` finds for the numbers below `count`.
Obstacle first_among(size_t count, auto check) {
  for (size_t i = 0; i < count; ++i) {
    if (Obstacle found = check(i)) return found;
  }
  return {};
}

// The same for the inputs from `from` up to `to`, or for all.
Obstacle each_input(const Node& n, size_t from, size_t to, auto check) {
  return first_among(to - from, [&](size_t i) { return check(n.in(from + i)); });
}
Obstacle each_input(const Node& n, auto check) {
  return each_input(n, 0, n.op.inputs().size(), check);
}

inline Obstacle is_present(const Slot& slot) {
  return require(slot.exists(), slot.name, " is absent, and the kernel needs it")
      .cured_by("Give the op that operand. The converter may drop a bias of all zeros.");
}

// The output has the type of the first input.
inline Obstacle keeps_type(const Node& n) { return types_match(n.in(0), n.out()); }
// The kernel takes that for granted.
inline Obstacle assumes_type(const Node& n) { return taken_as_one_type(n.in(0), n.out()); }
// The first two inputs have one type.
inline Obstacle pair_matches(const Node& n) { return types_match(n.in(0), n.in(1)); }
// So has the output.
inline Obstacle has_one_type(const Node& n) { return first_of({pair_matches(n), keeps_type(n)}); }
inline Obstacle all_inputs_match(const Node& n) {
  return each_input(n, [&](const Slot& slot) { return types_match(n.in(0), slot); });
}

// The two fused activations that are no clamp, which most kernels lack.
inline bool is_tanh_or_sign_bit(fb::ActivationFunctionType activation) {
  return activation == fb::ActivationFunctionType::TANH ||
         activation == fb::ActivationFunctionType::SIGN_BIT;
}

// The runtimes read a value that the schema does not name as NONE.
inline Obstacle fuses_nothing(fb::ActivationFunctionType activation) {
  using enum fb::ActivationFunctionType;
  return unless(activation <= NONE || activation > MAX,
                "it has a fused activation, and the kernel takes none",
                "Make the activation an op of its own.");
}

}  // namespace tfa
