// Ops that keep all of a tensor's values, in another shape or order, or repeated.
#include <bitset>

#include "ops/movement/movement.h"

namespace tfa::movement {
namespace {

constexpr FindingKind kBadReshape = kBadShape.with_remedy(
    "Give the new shape as many values as the input has, or put -1 for the size that varies.");

// XNNPACK also takes a shape tensor of another rank, and a 0 for -1. The kernel's demands say so.
Shape asked_shape(OpContext& c) {
  const Shape option(view(c.options<fb::ReshapeOptions>().new_shape()));
  const int64_t count = c.knows_shape(0) ? c.shape(0).elements() : 0;
  if (c.input_count() == 2) {
    c.sized_by({1});
    if (c.type(1) == Type::INT32 &&
        (c.shape(1).size() == 1 || (option.empty() && count > 1 && c.is_fixed(1))))
      return as_shape(c.sizing_values(1));
  }
  // Old converters wrote a scalar's shape as [0].
  return option == Shape{0} ? Shape() : option;
}

void require_value_per_axis(const OpContext& c, const Shape& input) {
  c.require(c.shape(1).elements() == std::ssize(input), kBadShape, c.name(1), " ", c.shape(1),
            " has ", c.shape(1).elements(), " values, and its input ", input, " has rank ",
            input.size());
}

int64_t nonzero_elements(Shape shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::max<int64_t>(shape[axis], 1);
  return shape.elements();
}

void reshape(OpContext& c) {
  const Shape asked = asked_shape(c);
  const bool has_values = c.knows_shape(0) && c.shape(0).elements() > 0;
  const auto is_free = [&](int64_t size) { return size == -1 || (size == 0 && has_values); };
  const auto free_axes = std::ranges::count_if(asked, is_free);
  c.require(free_axes <= 1 && std::ranges::all_of(asked, [](int64_t size) { return size >= -1; }),
            kBadReshape, "its new shape is ", asked, ", and all sizes but one -1 must be positive");
  if (c.has(0) && !c.knows_shape(0) && free_axes == 0 && asked.elements() > 0) return c.set(asked);
  const Shape input = c.shape(0);
  Shape output = asked;
  if (free_axes == 1) {
    const bool takes_the_zero = input.elements() == 0 && std::ranges::count(asked, 0) == 0;
    output[std::ranges::find_if(asked, is_free) - asked.begin()] =
        takes_the_zero ? 0 : nonzero_elements(input) / nonzero_elements(asked);
  }
  c.require(output.elements() == input.elements(), kBadReshape, "its input ", input, " has ",
            input.elements(), " values, and its new shape ", asked, " holds ",
            std::string_view(free_axes == 1 && input.elements() > 0 ? "a multiple of " : ""),
            free_axes == 1 ? nonzero_elements(asked) : asked.elements());
  c.set(output);
  c.carry_values(0);
  if (c.type(0) != Type::STRING) fold_if_fixed(c);
}

void squeeze(OpContext& c) {
  const Shape input = c.shape(0);
  const Ints axes = view(c.options<fb::SqueezeOptions>().squeeze_dims());
  if (axes.size() > kMaxRank) OpContext::give_up();
  std::bitset<kMaxRank + 1> is_listed;
  for (const int32_t given : axes) {
    const size_t axis = c.axis(given, input.size());
    c.require(input[axis] == 1, kBadShape, "axis ", given, " of its input ", input, " has size ",
              input[axis], ", and must have size 1");
    is_listed[axis] = true;
  }
  Shape output;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (axes.empty() ? input[axis] != 1 : !is_listed[axis]) output.push_back(input[axis]);
  }
  c.set(output);
  c.carry_values(0);
}

void expand_dims(OpContext& c) {
  c.set_type(c.type(0));
  c.sized_by({1});
  require_one_value(c, 1);
  const Shape input = c.shape(0);
  c.set(with_axis(input, c.axis(c.sizing_values(1)[0], input.size() + 1), 1));
  c.carry_values(0);
}

void transpose(OpContext& c) {
  c.sized_by({1});
  const Shape input = c.shape(0);
  require_value_per_axis(c, input);
  Shape output;
  for (const int64_t axis : int32_sizing_values(c, 1))
    output.push_back(input[c.axis(axis, input.size())]);
  c.set(output);
}

void reverse(OpContext& c) {
  const Shape input = c.shape(0);
  const int64_t count = c.shape(1, 1)[0];
  c.require(std::cmp_less_equal(count, input.size()), kBadShape, "it reverses ", count,
            " axes, and its input ", input, " has ", input.size());
  for (const int64_t axis : c.values(1).value_or(Integers()))
    std::ignore = c.axis(axis, input.size());
  c.set(input);
}

void reverse_sequence(OpContext& c) {
  const Shape input = c.shape(0);
  const auto& options = c.options<fb::ReverseSequenceOptions>();
  const int32_t along = options.seq_dim();
  const int32_t batch = options.batch_dim();
  c.require(along != batch && std::min(along, batch) >= 0 &&
                std::cmp_less(std::max(along, batch), input.size()),
            kBadOption, "its seq_dim is ", along, " and its batch_dim ", batch,
            ", and they must be two axes of its input ", input, ", counted from 0");
  require_shape(c, 1, {input[batch]});
  // The kernel checks the first length alone.
  const int64_t length = c.values(1).value_or(Integers())[0];
  c.require(length <= input[along], kBadIndex, "it reverses ", length, " values along axis ", along,
            " of its input ", input);
  c.set(input);
}

void tile(OpContext& c) {
  c.sized_by({1});
  const Shape input = c.shape(0);
  require_value_per_axis(c, input);
  const Integers multiples = c.sizing_values(1);
  Shape output = input;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    c.require(multiples[axis] >= 0, kBadIndex, c.name(1), " is ", multiples,
              ", and none may be negative");
    output[axis] *= bounded(multiples[axis]);
  }
  c.set(output);
  carry_moved(c, 0, input, output, [&](size_t axis, int64_t i) { return i % input[axis]; });
  fold_if_fixed(c);
}

void broadcast_to(OpContext& c) {
  c.sized_by({1});
  std::ignore = c.shape(1, 1);
  const Shape output = as_shape(c.sizing_values(1));
  c.set(output);
  const Shape input = c.shape(0);
  const auto stretches = [](int64_t from, int64_t to) { return from == 1 || from == to; };
  c.require(input.size() <= output.size() &&
                std::ranges::equal(input, output.part(output.size() - input.size()), stretches),
            kBadShape, "its input ", input, " does not broadcast to ", output);
}

}  // namespace

ShapeRules reshaping_rules() {
  return {
      {{Op::RESHAPE}, {1, 2}, 1, reshape, kAlways},
      {{Op::SQUEEZE}, 1, 1, squeeze},
      {{Op::EXPAND_DIMS}, 2, 1, expand_dims, kAlways},
      {{Op::TRANSPOSE}, 2, 1, transpose, kAlways},
      {{Op::REVERSE_V2}, 2, 1, reverse},
      {{Op::REVERSE_SEQUENCE}, 2, 1, reverse_sequence},
      {{Op::TILE}, 2, 1, tile, kAlways},
      {{Op::BROADCAST_TO}, 2, 1, broadcast_to, kAlways},
  };
}

}  // namespace tfa::movement
