// Ops that combine tensors element by element, and reductions.
#include <algorithm>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

Obstacle inputs_have_scales(const Node& n) {
  for (const Slot& slot : {n.in(0), n.in(1)}) {
    if (scale_in_use(slot) > 0) continue;
    return Obstacle{concat(slot.name, " has scale ", static_cast<float>(scale_in_use(slot)),
                           ", and needs a positive one")}
        .aborts();
  }
  return {};
}

// Sums are formed 20 bits up, or 15 for INT16, and scaled down from there.
Obstacle sum_fits(const Node& n, double input_scale) {
  const double output_scale = scale_in_use(n.out());
  const double least = 2 * input_scale / (is(n.out(), kI16) ? 0x1p15 : 0x1p20);
  return first_of({require(input_scale > 0, "its input needs a positive scale"),
                   require(output_scale > least, n.out().name, " has scale ",
                           static_cast<float>(output_scale),
                           ", and its inputs' scales need one above ", static_cast<float>(least))})
      .aborts();
}

Obstacle int32_is_plain(const Node& n) {
  return is(n.out(), kI32) ? first_of({has_no_scale(n.in(0)), has_no_scale(n.in(1))}) : Obstacle{};
}

Obstacle sum_scales(const Node& n, fb::ActivationFunctionType activation) {
  if (!is(n.out(), kScaled)) return first_of({int32_is_plain(n), can_fuse(n, activation)});
  return first_of({inputs_have_scales(n),
                   sum_fits(n, std::max(scale_in_use(n.in(0)), scale_in_use(n.in(1)))),
                   can_fuse(n, activation)});
}

Obstacle add_scales(const Node& n) {
  const auto activation = n.options<fb::AddOptions>().fused_activation_function();
  return first_of({sum_scales(n, activation),
                   unless(!is(n.out(), kI32) || activation == fb::ActivationFunctionType::NONE,
                          "the kernel skips the fused activation for INT32",
                          "Add in float32, or clamp with MAXIMUM and MINIMUM.")
                       .wrong_values()});
}

Obstacle sub_scales(const Node& n) {
  return first_of({sum_scales(n, n.options<fb::SubOptions>().fused_activation_function()),
                   when(is(n.out(), kI32), has_no_scale(n.out()))});
}

Obstacle all_centred(const Node& n) {
  if (!is(n.in(0), kI16)) return {};
  return first_of({int16_is_centred(n.in(0), Reads::kFirst),
                   int16_is_centred(n.in(1), Reads::kFirst),
                   int16_is_centred(n.out(), Reads::kFirst)});
}

Obstacle inputs_match(const Node& n) { return first_of({pair_matches(n), assumes_type(n)}); }

Obstacle mul_scales(const Node& n) {
  return first_of({when(is(n.out(), kScaled), all_centred(n)),
                   can_fuse(n, n.options<fb::MulOptions>().fused_activation_function()),
                   rescales(n)});
}

Obstacle div_scales(const Node& n) {
  return first_of({int32_is_plain(n),
                   can_fuse(n, n.options<fb::DivOptions>().fused_activation_function()),
                   rescales(n)});
}

Obstacle int32_divisor(const Node& n) {
  for (const int64_t value : is(n.in(1), kI32) ? n.values(1).value_or(Integers()) : Integers()) {
    if (value == 0) return Obstacle{"its divisor holds a 0", kBadIndex.remedy}.aborts();
  }
  return {};
}

// Inputs that need no broadcast must hold as many values as the output.
Obstacle counts_match(const Node& n) {
  const Shape a(n.in(0).shape());
  const Shape b(n.in(1).shape());
  const size_t rank = std::min(a.size(), b.size());
  if (a.elements() != b.elements() || a.part(a.size() - rank) != b.part(b.size() - rank)) return {};
  return holds_values(n.out(), n.in(0).elements()).aborts();
}

Obstacle counts_match_if_same(const Node& n) {
  return n.in(0).shape() == n.in(1).shape() ? counts_match(n) : Obstacle{};
}

Obstacle add_operands(const Node& n) {
  return is(n.out(), kScaled) ? counts_match(n) : counts_match_if_same(n);
}

Obstacle mul_operands(const Node& n) { return is(n.in(0), kScaled) ? counts_match(n) : Obstacle{}; }

Obstacle div_operands(const Node& n) { return first_of({counts_match(n), int32_divisor(n)}); }

Obstacle squared_difference_scales(const Node& n) {
  if (!is(n.in(0), kScaled)) return {};
  for (const Slot& slot : {n.in(0), n.in(1), n.out()}) {
    const int64_t zero_point = zero_point_of(slot);
    if (!has_scales_and_zero_points(slot) || is_value_of(Type::INT8, zero_point)) continue;
    return {concat(slot.name, " has zero point ", zero_point, ", which is out of range")};
  }
  return first_of({all_centred(n), inputs_have_scales(n), rescales(n)});
}

// A byte of 0 or 1 means the same in any plain type of that size.
Obstacle holds_truths(const Slot& slot) {
  return when(!is(slot, kI8 | kU8) || has_scales_and_zero_points(slot), type_in(slot, kBool));
}

Obstacle comparison_types(const Node& n) {
  return first_of({pair_matches(n), holds_truths(n.out())}).wrong_values();
}

Obstacle comparison_scales(const Node& n) {
  if (!is(n.in(0), kI8)) return {};
  return first_of({below_one(scale_in_use(n.in(0)), "its first input's scale"),
                   below_one(scale_in_use(n.in(1)), "its second input's scale")});
}

Obstacle logical_types(const Node& n) {
  return first_of({type_in(n.in(0), kBool), type_in(n.in(1), kBool), holds_truths(n.out())})
      .wrong_values();
}

Obstacle prelu_types(const Node& n) {
  constexpr size_t kAlpha = 1;
  Obstacle slope = type_in(n.in(kAlpha), is(n.in(0), kF32) ? kF32 : kI8);
  return first_of({when(is(n.out(), kI16), type_in(n.in(kAlpha), kI8)),
                   std::move(slope).wrong_values(), assumes_type(n)});
}

Obstacle prelu_operands(const Node& n) {
  constexpr size_t kAlpha = 1;
  if (!is(n.in(0), kF32)) return {};
  return first_of({rank_within(n.in(0), 0, 4), rank_within(n.in(kAlpha), 0, 4),
                   rank_within(n.out(), 0, 4)})
      .aborts();
}

Obstacle select_types(const Node& n) {
  return first_of(
      {types_match(n.in(at::kIfTrue), n.in(at::kIfFalse)), assumes_type_of<at::kIfTrue>(n)});
}

Obstacle select_operands(const Node& n) {
  const Shape inputs[] = {Shape(n.in(0).shape()), Shape(n.in(1).shape()), Shape(n.in(2).shape())};
  const bool are_scalars =
      n.out().elements() == 1 &&
      std::ranges::all_of(inputs, [](const Shape& s) { return s.elements() == 1; });
  if (are_scalars || (inputs[0] == inputs[1] && inputs[1] == inputs[2])) return {};
  Shape result = std::ranges::max(inputs, {}, &Shape::size);
  for (const Shape& input : inputs) {
    for (size_t i = 0; i < input.size(); ++i) {
      int64_t& size = result[result.size() - input.size() + i];
      if (size == 1) size = input[i];
      if (input[i] == 1 || input[i] == size) continue;
      return {
          concat("shapes ", inputs[0], ", ", inputs[1], " and ", inputs[2], " do not broadcast"),
          kBadShape.remedy};
    }
  }
  return shape_is(n.out(), result);
}

Obstacle add_n_operands(const Node& n) {
  const Shape first(n.in(0).shape());
  return each_input(
      n, [&](const Slot& input) { return first_of({is_present(input), shape_is(input, first)}); });
}

Obstacle running_sum_scales(const Node& n) {
  return is(n.out(), kI8) ? sum_fits(n, scale_in_use(n.in(0))) : Obstacle{};
}

Obstacle add_n_scales(const Node& n) {
  for (size_t i = 1; is(n.out(), kI8) && i < n.op.inputs().size(); ++i) {
    if (Obstacle found = scaled_alike(n.in(0), n.in(i))) return found;
  }
  return running_sum_scales(n);
}

Obstacle cumsum_operands(const Node& n) {
  return first_of({holds_values(n.in(at::kAxes), 1), rank_within(n.in(0), 1, kMaxRank),
                   same_shape(n),
                   is_axis(as_int32(n.in(at::kAxes))[0], n.in(0).rank()).on_invoke()});
}

Obstacle reduced_type(const Node& n) { return keeps_type(n).on_invoke(); }

Obstacle reduced_axes(const Node& n) {
  if (n.in(0).rank() == 0) return {};
  for (const int64_t axis : n.values(at::kAxes).value_or(Integers())) {
    if (Obstacle found = is_axis(axis, n.in(0).rank())) return std::move(found).on_invoke();
  }
  return {};
}

// The quantized kernels drop the error that a wrong axis gives.
Obstacle sum_operands(const Node& n) {
  return is(n.in(0), kF32) ? reduced_axes(n) : reduced_axes(n).wrong_values();
}

Obstacle mean_operands(const Node& n) {
  const Integers axes = as_int32(n.in(at::kAxes));
  const bool averages_image =
      is(n.in(0), kF32) && n.in(0).rank() == 4 && n.in(at::kAxes).elements() == 2 &&
      std::minmax({axes[0], axes[1]}) == std::pair<int64_t, int64_t>(1, 2) &&
      n.options<fb::ReducerOptions>().keep_dims();
  if (!averages_image) return sum_operands(n);
  const Ints output = n.out().shape();
  const size_t rank = output.size();
  if (rank <= 4 && output.at_or(rank - 2, 1) == 1 && output.at_or(rank - 3, 1) == 1) return {};
  return shape_is(n.out(), {n.in(0).shape()[0], 1, 1, n.in(0).shape()[3]}).aborts();
}

Obstacle extremum_scales(const Node& n) {
  return is(n.in(0), kI8) ? scaled_alike(n.in(0), n.out()).on_invoke() : Obstacle{};
}

}  // namespace

KernelRows arithmetic_kernels() {
  constexpr TypeSet kOrdered = kF32 | kI8 | kI32Or64;
  return {
      {.ops = {Op::ADD},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .output_type = kUsual | kI32,
       .types = assumes_type_of<0, 1>,
       .operands = add_operands,
       .quantization = add_scales},
      {.ops = {Op::SUB},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .output_type = kUsual | kI32,
       .types = assumes_type_of<0, 1>,
       .operands = add_operands,
       .quantization = sub_scales},
      {.ops = {Op::MUL},
       .inputs = 2,
       .input_types = {kUsual | kI32},
       .types = inputs_match,
       .operands = mul_operands,
       .quantization = mul_scales},
      {.ops = {Op::DIV},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kF32 | kI8 | kI32},
       .types = keeps_type_of_both,
       .operands = div_operands,
       .quantization = div_scales},
      {.ops = {Op::FLOOR_DIV, Op::FLOOR_MOD},
       .inputs = 2,
       .input_types = {kF32, kF32},
       .output_type = kF32,
       .types = keeps_type_of_both},
      {.ops = {Op::MAXIMUM, Op::MINIMUM},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .output_type = kUsual | kI32Or64,
       .types = assumes_type_of<0, 1>,
       .operands = counts_match_if_same,
       .quantization = copies_values},
      {.ops = {Op::SQUARED_DIFFERENCE},
       .inputs = 2,
       .output_type = kUsual | kI32,
       .types = inputs_match,
       .quantization = squared_difference_scales},
      {.ops = {Op::EQUAL, Op::NOT_EQUAL},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kOrdered | kBool},
       .types = comparison_types,
       .quantization = comparison_scales},
      {.ops = {Op::GREATER},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kOrdered | kI16},
       .types = comparison_types,
       .quantization = comparison_scales},
      {.ops = {Op::GREATER_EQUAL, Op::LESS, Op::LESS_EQUAL},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kOrdered},
       .types = comparison_types,
       .quantization = comparison_scales},
      {.ops = {Op::LOGICAL_AND, Op::LOGICAL_OR},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .types = logical_types},
      {.ops = {Op::PRELU},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kUsual},
       .types = prelu_types,
       .operands = prelu_operands,
       .quantization = rescales},
      {.ops = {Op::SELECT_V2},
       .inputs = 3,
       .input_types = {kBool, kUsual},
       .types = select_types,
       .operands = select_operands},
      {.ops = {Op::ADD_N},
       .inputs = at_least(2),
       .input_types = {kF32 | kI8},
       .types = all_of_one_type,
       .operands = add_n_operands,
       .quantization = add_n_scales},
      {.ops = {Op::CUMSUM},
       .inputs = 2,
       .input_types = {kF32 | kI8, kI32},
       .types = keeps_type,
       .operands = cumsum_operands,
       .quantization = running_sum_scales},
      {.ops = {Op::ARG_MAX, Op::ARG_MIN},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kF32 | kI8, kI32},
       .output_type = kI32},
      {.ops = {Op::MEAN},
       .inputs = 2,
       .input_types = {kUsual, kI32},
       .types = assumes_type,
       .operands = mean_operands,
       .quantization = rescales,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::SUM},
       .inputs = 2,
       .input_types = {kUsual, kI32},
       .types = reduced_type,
       .operands = sum_operands,
       .quantization = rescales,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::REDUCE_MAX, Op::REDUCE_MIN},
       .inputs = 2,
       .input_types = {kF32 | kI8, kI32},
       .types = reduced_type,
       .operands = reduced_axes,
       .quantization = extremum_scales,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::REDUCE_ALL},
       .inputs = 2,
       .input_types = {kBool, kI32},
       .output_type = kBool,
       .operands = reduced_axes,
       .shapes = Shapes::kTrustedAtAnyRank},
  };
}

}  // namespace tfa::micro
