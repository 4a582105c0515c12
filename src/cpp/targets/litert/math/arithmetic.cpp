// Ops that combine two or more tensors, value by value.
#include <algorithm>

#include "model/values/elements.h"
#include "targets/kit/positions.h"
#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

using Activation = fb::ActivationFunctionType;

constexpr size_t kMostBroadcastAxes = 8;
constexpr std::string_view kWidenOutput =
    "Calibrate with data that gives this op's output its real range, or keep the op in float.";
constexpr std::string_view kAvoidZero = "Remove the zero from the divisor in the source model.";

bool broadcasts(const Node& n) {
  return n.out().is_shape_known && n.in(0).shape() != n.in(1).shape();
}

// Some ops have fast paths for simple broadcasts of any rank, which are not told apart here.
Obstacle broadcast_rank(const Node& n) {
  constexpr Op kHaveFastPaths[] = {Op::ADD, Op::SUB, Op::MUL, Op::MINIMUM, Op::MAXIMUM, Op::POW};
  if (n.out().rank() <= kMostBroadcastAxes || n.in(0).elements() == n.in(1).elements() ||
      std::ranges::count(kHaveFastPaths, n.op.builtin()) > 0) {
    return {};
  }
  return rank_within(n.out(), 0, kMostBroadcastAxes).aborts();
}

Obstacle binary(const Node& n) {
  if (Obstacle found = pair_matches(n)) return found;
  return broadcast_rank(n);
}

// Runs the check on each of the two inputs and the output.
template <typename Check>
Obstacle all_three(const Node& n, Check check) {
  return first_of({check(n.in(0)), check(n.in(1)), check(n.out())});
}

Obstacle zero_points_fit(const Node& n) {
  return all_three(n, [](const Slot& slot) {
    return when(is(slot, kQ8), zero_point_fits(slot, sole_zero_point(slot)));
  });
}

Obstacle all_centred(const Node& n) {
  return all_three(n, [](const Slot& slot) { return is_centred(slot); });
}

Obstacle can_fuse(const Node& n, Activation activation) {
  return activation_fits(n.out(), sole_scale(n.out()), activation).cured_by(kWidenOutput);
}

float larger_input_scale(const Node& n) {
  return std::max(sole_scale(n.in(0)), sole_scale(n.in(1)));
}

Obstacle output_scale_exceeds(const Node& n, double least) {
  return require(sole_scale(n.out()) > least, "its output has scale ", sole_scale(n.out()),
                 ", and must have more than ", static_cast<float>(least),
                 " with an input of scale ", larger_input_scale(n))
      .cured_by(kWidenOutput);
}

// INT16 values with scales that are all powers of two are shifted instead of multiplied.
Obstacle shifted_sum(const Node& n) {
  const float output = power_of_two(sole_scale(n.out())).value_or(0);
  const float larger = power_of_two(larger_input_scale(n)).value_or(0);
  return first_of({require(larger == output, "its output has scale ", sole_scale(n.out()),
                           ", and with `pot_scale_int16` must have ", larger_input_scale(n),
                           ", the larger of its inputs' scales"),
                   require(n.op.builtin() == Op::SUB || !broadcasts(n) ||
                               n.in(0).elements() == n.in(1).elements(),
                           "its inputs have shapes ", Bracketed{n.in(0).shape()}, " and ",
                           Bracketed{n.in(1).shape()}, ", and `pot_scale_int16` does not broadcast")
                       .aborts()})
      .cured_by("Set `pot_scale_int16` to false, as a current converter does.");
}

template <typename Options>
Obstacle add_or_subtract(const Node& n) {
  if (Obstacle found = binary(n)) return found;
  const bool adds = n.op.builtin() == Op::ADD;
  if (Obstacle found = type_in(n.in(0), adds ? kNumbers | kF16 : kNumbers))
    return std::move(found).on_invoke();
  const bool is_int16 = is(n.in(0), kI16);
  if (!is(n.in(0), kQuantized) || (adds && is_int16 && !is_quantized(n.in(0)))) return {};
  const auto& options = n.options<Options>();
  const auto is_power = [](const Slot& slot) { return power_of_two(sole_scale(slot)).has_value(); };
  const bool shifts = is_int16 && n.op.has_options_table() && options.pot_scale_int16() &&
                      is_power(n.in(0)) && is_power(n.in(1)) && is_power(n.out());
  const double least = std::ldexp(double{larger_input_scale(n)}, is_int16 ? -14 : -19);
  return first_of(
      {when(is_int16, all_centred(n)), when(!adds, zero_points_fit(n)),
       has_positive_scale(n.in(0)).aborts(), has_positive_scale(n.in(1)).aborts(),
       // SUB takes a multiplier above 1, which ADD does not.
       adds ? has_positive_scale(n.out()).aborts()
            : has_positive_scale(n.out()).with(sole_scale(n.out()) == 0
                                                   ? Obstacle::Effect::kWrongValues
                                                   : Obstacle::Effect::kAborts),
       shifts ? shifted_sum(n)
              : when(adds || sole_scale(n.out()) == least, output_scale_exceeds(n, least).aborts()),
       can_fuse(n, options.fused_activation_function())});
}

Obstacle product(const Node& n) {
  if (Obstacle found = binary(n)) return found;
  const Slot output = n.out();
  if (Obstacle found = type_in(output, kNumbers | kF16 | kU32 | kC64))
    return std::move(found).on_invoke();
  const Activation activation = n.options<fb::MulOptions>().fused_activation_function();
  if (!is(output, kQ8) && !(is(output, kI16) && is_quantized(output))) {
    return first_of({require(!is(output, kC64) || activation == Activation::NONE,
                             "it has a fused activation, which COMPLEX64 values cannot have"),
                     assumes_type(n)});
  }
  const bool narrows = is(n.in(0), kI16) && is(output, kQ8);
  return first_of({can_fuse(n, activation), when(!narrows, keeps_type(n).on_invoke()),
                   // The code that narrows does not broadcast.
                   when(narrows && broadcasts(n) && n.in(0).elements() != n.in(1).elements(),
                        keeps_type(n).aborts()),
                   when(is(output, kI16), all_centred(n).on_invoke()),
                   when(!narrows, all_three(n, has_positive_scale).wrong_values())});
}

Obstacle holds_zero(const Slot& divisor) {
  return Obstacle{concat(divisor.name, " holds a zero"), kAvoidZero}.on_invoke();
}

Obstacle divisor_lacks(const Node& n, int64_t zero) {
  for (const int64_t value : n.values(1).value_or(Integers())) {
    if (value == zero) return holds_zero(n.in(1));
  }
  return {};
}

Obstacle quotient(const Node& n) {
  if (Obstacle found = binary(n); found || is(n.in(0), kF32)) return found;
  const Slot divisor = n.in(1);
  const Activation activation = n.options<fb::DivOptions>().fused_activation_function();
  return first_of(
      {when(divisor.quantization().zero_points().size() > 1, has_one_scale(divisor).on_invoke()),
       divisor_lacks(n, zero_point_of(divisor)),
       when(is(divisor, kQuantized),
            first_of({can_fuse(n, activation), all_three(n, has_positive_scale).wrong_values()}))});
}

Obstacle floored_quotient(const Node& n) {
  // Many ops may share one constant, so only its start is searched.
  constexpr uint64_t kMostSearched = 256;
  const Slot divisor = n.in(1);
  if (n.op.builtin() == Op::FLOOR_DIV && is(divisor, kF32) && divisor.sparsity() == nullptr) {
    const uint64_t stored = stored_elements(divisor.type(), divisor.data());
    for (uint64_t i = 0; i < std::min({stored, divisor.elements(), kMostSearched}); ++i) {
      if (real_at(divisor.type(), divisor.data(), i) == 0) return holds_zero(divisor);
    }
  }
  return first_of({binary(n), divisor_lacks(n, 0)});
}

Obstacle power(const Node& n) {
  if (Obstacle found = binary(n)) return found;
  for (const int64_t exponent : n.values(1).value_or(Integers())) {
    if (exponent >= 0) continue;
    return Obstacle{concat("it has the integer exponent ", exponent, ", and takes no negative one"),
                    "Cast both operands to float in the source model."}
        .on_invoke();
  }
  return {};
}

Obstacle squared_difference(const Node& n) {
  if (Obstacle found = binary(n); found || !is(n.in(0), kI8)) return found;
  const double larger = larger_input_scale(n);
  return first_of({zero_points_fit(n), all_three(n, has_positive_scale).aborts(),
                   output_scale_exceeds(n, std::ldexp(larger * larger, -12)).aborts()});
}

Obstacle extreme(const Node& n) {
  if (Obstacle found = binary(n); found || !is(n.in(0), kQuantized)) return found;
  return first_of({copy_is_faithful(n.in(0), n.out()), copy_is_faithful(n.in(1), n.out())});
}

Obstacle comparable_scale(const Slot& slot) {
  return first_of({has_positive_scale(slot),
                   require(scale_of(slot) != 1, slot.name,
                           " has a scale of exactly 1, the one value that the kernel cannot take")})
      .cured_by("Cast or dequantize both operands before the comparison.")
      .aborts();
}

Obstacle compare(const Node& n) {
  if (Obstacle found = binary(n)) return found;
  const Slot lhs = n.in(0);
  const bool is_equality = n.op.builtin() == Op::EQUAL || n.op.builtin() == Op::NOT_EQUAL;
  if (is(lhs, kQ8) || (is(lhs, kI16) && is_equality && is_quantized(lhs))) {
    return first_of({comparable_scale(lhs), comparable_scale(n.in(1))});
  }
  return require(!is(lhs, kI16) || n.op.builtin() != Op::NOT_EQUAL,
                 "its inputs are INT16 without a scale, which the kernel skips")
      .cured_by("Cast both operands to INT32 before the comparison.")
      .wrong_values();
}

Obstacle choose(const Node& n) {
  const Slot if_true = n.in(at::kIfTrue);
  const Slot if_false = n.in(at::kIfFalse);
  const bool spreads = broadcasts(n) || if_true.shape() != if_false.shape();
  return first_of({types_match(if_true, if_false),
                   when(n.op.builtin() == Op::SELECT_V2 && spreads && n.out().elements() != 1,
                        rank_within(n.out(), 0, kMostBroadcastAxes)),
                   copy_is_faithful(if_true, n.out()), copy_is_faithful(if_false, n.out())});
}

Obstacle angle(const Node& n) {
  Obstacle unequal =
      require(!broadcasts(n), "its inputs have shapes ", Bracketed{n.in(0).shape()}, " and ",
              Bracketed{n.in(1).shape()}, ", and the kernel does not broadcast")
          .cured_by("Broadcast both operands to one shape in the source model.");
  // The kernel compares only the ranks.
  if (n.in(0).rank() == n.in(1).rank()) unequal = std::move(unequal).wrong_values();
  return first_of({has_one_type(n), unequal});
}

Obstacle parametric_relu(const Node& n) {
  const Slot input = n.in(0);
  const Slot alpha = n.in(1);
  return first_of(
      {require(!n.out().is_shape_known || n.out().shape() == input.shape(), alpha.name,
               " has shape ", Bracketed{alpha.shape()}, ", and must not exceed ",
               Bracketed{input.shape()}, ", the shape of ", input.name),
       (is(input, kI16) ? type_in(alpha, kI8) : types_match(input, alpha)).wrong_values(),
       trusts_scales(n), when(is(input, kQuantized), broadcast_rank(n))});
}

}  // namespace

DemandRows arithmetic_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {ADD}, .check = add_or_subtract<fb::AddOptions>},
      {.ops = {SUB}, .check = add_or_subtract<fb::SubOptions>},
      {.ops = {MUL}, .check = product},
      {.ops = {DIV}, .inputs = {kF32 | kQuantized | kI32}, .check = quotient},
      {.ops = {FLOOR_DIV}, .inputs = {kF32 | kI8 | kI16 | kI32}, .check = floored_quotient},
      {.ops = {FLOOR_MOD}, .inputs = {kF32 | kI8 | kI16 | kI32Or64}, .check = floored_quotient},
      {.ops = {POW}, .inputs = {kF32 | kI32}, .check = power},
      {.ops = {SQUARED_DIFFERENCE}, .inputs = {kF32 | kI32 | kI8}, .check = squared_difference},
      {.ops = {MINIMUM, MAXIMUM}, .inputs = {kNumbers | kShortFloats}, .check = extreme},
      {.ops = {EQUAL, NOT_EQUAL}, .inputs = {kNumbers | kF16 | kBool | kText}, .check = compare},
      {.ops = {LESS, GREATER}, .inputs = {kNumbers | kShortFloats}, .check = compare},
      {.ops = {LESS_EQUAL, GREATER_EQUAL}, .inputs = {kNumbers | kF16}, .check = compare},
      {.ops = {LOGICAL_AND, LOGICAL_OR}, .inputs = {kBool}, .check = binary},
      {.ops = {BITWISE_XOR, RIGHT_SHIFT}, .inputs = {kIntegersTo32}, .check = binary},
      {.ops = {SELECT, SELECT_V2}, .inputs = {kBool, kWholeBytes}, .check = choose},
      {.ops = {ADD_N}, .inputs = {kF32 | kI32}, .check = all_inputs_match},
      {.ops = {ATAN2}, .inputs = {kShortFloats | kF64}, .check = angle},
      {.ops = {PRELU}, .inputs = {kF32 | kQuantized}, .check = parametric_relu},
  };
  // clang-format on
}

}  // namespace tfa::litert::math
