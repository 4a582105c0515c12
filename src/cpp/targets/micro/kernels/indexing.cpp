// Ops that pick values by index, or build a tensor from a shape.
#include <algorithm>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

Obstacle slice_types(const Node& n) {
  const bool is_as_wide =
      type_facts(n.in(at::kBegin).type()).bits == type_facts(n.in(at::kSize).type()).bits;
  return first_of(
      {assumes_type(n), when(!is_as_wide || !is_integer(n.in(at::kSize).type()),
                             types_match(n.in(at::kBegin), n.in(at::kSize)).wrong_values())});
}

Obstacle slice_operands(const Node& n) { return rank_within(n.in(0), 0, 5).aborts(); }

// The kernel knows no ellipsis, new axis or offset.
Obstacle strided_slice_operands(const Node& n) {
  if (Obstacle found =
          first_of({rank_within(n.in(0), 0, 4), is_stored_constant(n.in(at::kBegin)),
                    is_stored_constant(n.in(at::kEnd)), is_stored_constant(n.in(at::kStrides))})) {
    return found;
  }
  const auto& options = n.options<fb::StridedSliceOptions>();
  const Ints input = n.in(0).shape();
  for (const size_t i : {at::kBegin, at::kEnd, at::kStrides}) {
    if (as_int32(n.in(i)).size() >= input.size()) continue;
    return first_of({holds_values(n.in(i), input.size()), type_in(n.in(i), kI32)}).wrong_values();
  }
  Shape sliced;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const int64_t size = std::max(input[axis], 0);
    const int64_t stride = as_int32(n.in(at::kStrides))[axis];
    if (stride == 0) return {concat("its stride on axis ", axis, " is 0"), kBadIndex.remedy};
    if ((options.shrink_axis_mask() >> axis & 1) != 0) continue;
    const int64_t low = stride > 0 ? 0 : -1;
    const auto bound = [&](size_t operand, int32_t mask, bool is_low) {
      if ((mask >> axis & 1) != 0) return is_low ? low : low + size;
      const int64_t given = as_int32(n.in(operand))[axis];
      return std::clamp(given < 0 ? given + size : given, low, low + size);
    };
    const int64_t span = bound(at::kEnd, options.end_mask(), stride < 0) -
                         bound(at::kBegin, options.begin_mask(), stride > 0);
    sliced.push_back(std::max<int64_t>((span + stride + (stride > 0 ? -1 : 1)) / stride, 0));
  }
  const bool is_plain =
      options.ellipsis_mask() == 0 && options.new_axis_mask() == 0 && !options.offset();
  Obstacle differs = shape_is(n.out(), sliced);
  if (is_plain || !differs) return differs;
  return {concat("the kernel ignores ellipsis_mask, new_axis_mask and offset: ", differs.reason),
          "Slice every axis explicitly, and add axes with a reshape."};
}

Obstacle indices_within(const Node& n, size_t position, int64_t size) {
  for (const int64_t index : n.values(position).value_or(Integers())) {
    if (index >= 0 && index < size) continue;
    return {concat(n.in(position).name, " holds ", index, ", and the kernel takes 0 to ", size - 1),
            kBadIndex.remedy};
  }
  return {};
}

Obstacle gather_operands(const Node& n) {
  const auto& options = n.options<fb::GatherOptions>();
  const Ints input = n.in(0).shape();
  if (Obstacle found = is_axis(options.axis(), input.size())) return found;
  const int64_t size = input[options.axis() + (options.axis() < 0 ? std::ssize(input) : 0)];
  return first_of({require(rewritten_shape(n).has_value(), "batch_dims is ", options.batch_dims(),
                           ", which does not suit axis ", options.axis(), " and shapes ",
                           Bracketed{input}, " and ", Bracketed{n.in(at::kIndices).shape()})
                       .cured_by(kBadOption.remedy),
                   // The live runtime checks this, and the source only asserts it.
                   indices_within(n, at::kIndices, size).on_invoke()});
}

// The kernel checks only where each slice starts in the flattened input.
Obstacle gather_nd_operands(const Node& n) {
  if (Obstacle found = first_of(
          {rank_within(n.in(0), 1, kMaxRank), rank_within(n.in(at::kIndices), 1, kMaxRank)}))
    return found;
  const Shape input(n.in(0).shape());
  const int64_t depth = Shape(n.in(at::kIndices).shape()).back();
  const int64_t most = std::min<int64_t>(std::ssize(input), 5);
  if (depth > most)
    return {concat("each index has ", depth, " coordinates, and the kernel takes at most ", most)};
  const Integers indices = n.values(at::kIndices).value_or(Integers());
  for (size_t at = 0; depth > 0 && at < indices.size(); at += depth) {
    double slice = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      slice = (slice * static_cast<double>(input[axis])) + static_cast<double>(indices[at + axis]);
    }
    if (slice >= 0 && slice < static_cast<double>(input.part(0, depth).elements())) continue;
    return Obstacle{concat("an index lies outside its input of shape ", input), kBadIndex.remedy}
        .on_invoke();
  }
  return {};
}

Obstacle embedding_types(const Node& n) {
  return type_in(n.out(), is(n.in(at::kTable), kF32) ? kF32 : kF32 | kI8);
}

Obstacle embedding_operands(const Node& n) {
  constexpr size_t kIds = 0;
  if (Obstacle found =
          first_of({rank_within(n.in(kIds), 1, 1), rank_within(n.in(at::kTable), 2, kMaxRank),
                    rank_within(n.out(), n.in(at::kTable).rank(), kMaxRank)})) {
    return found;
  }
  return first_of({shape_is(n.out(), rewritten_shape(n).value_or(Shape())),
                   indices_within(n, kIds, n.in(at::kTable).shape()[0]).on_invoke()});
}

Obstacle embedding_scales(const Node& n) {
  if (!is(n.in(at::kTable), kI8) || !is(n.out(), kF32)) return {};
  return first_of({zero_point_is(n.in(at::kTable), 0), uses_first_scale(n.in(at::kTable))});
}

Obstacle reverse_operands(const Node& n) {
  const size_t rank = n.in(0).rank();
  if (Obstacle found = first_of({rank_within(n.in(at::kAxes), 1, 1),
                                 rank_within(n.in(0), n.in(at::kAxes).elements(), 6)}))
    return found;
  std::vector<int64_t> axes;
  for (const int64_t axis : n.values(at::kAxes).value_or(Integers())) {
    if (Obstacle found = is_axis(axis, rank)) return std::move(found).on_invoke();
    axes.push_back(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
  }
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes, [](int64_t a, int64_t b) { return a + 1 != b; }) ==
      axes.end())
    return {};
  return Obstacle{concat("its axes are ", Bracketed{axes}, ", and must be consecutive"),
                  "Reverse one axis at a time."}
      .on_invoke();
}

Obstacle update_slice_types(const Node& n) { return first_of({pair_matches(n), assumes_type(n)}); }

Obstacle update_slice_operands(const Node& n) {
  const Ints input = n.in(0).shape();
  const Ints update = n.in(at::kUpdate).shape();
  return first_of(
      {shape_is(n.in(at::kUpdateStart), {std::ssize(input)}),
       require(std::ranges::equal(update, input, std::less_equal()), "an update of shape ",
               Bracketed{update}, " does not fit into ", Bracketed{input})
           .cured_by(kBadShape.remedy)});
}

// The constant at `position` must spell the output's stored shape.
Obstacle spells_output(const Node& n, size_t position) {
  const Slot sizes = n.in(position);
  if (Obstacle found =
          first_of({is_stored_constant(sizes), shape_is(sizes, {std::ssize(n.out().shape())})}))
    return found;
  const std::optional<Integers> values = n.values(position);
  if (!values) return {};
  Shape shape;
  shape.append(*values);
  return shape_is(n.out(), shape);
}

constexpr size_t kFillValue = 1;

Obstacle fill_operands(const Node& n) {
  constexpr size_t kShape = 0;
  return first_of({rank_within(n.in(kFillValue), 0, 0), spells_output(n, kShape)});
}

Obstacle broadcast_to_operands(const Node& n) {
  constexpr size_t kShape = 1;
  const Ints input = n.in(0).shape();
  const Ints output = n.out().shape();
  bool fits = input.size() <= output.size();
  for (size_t i = 0; fits && i < input.size(); ++i) {
    fits = input[i] == 1 || input[i] == output[output.size() - input.size() + i];
  }
  return first_of(
      {spells_output(n, kShape), rank_within(n.out(), 0, 5),
       require(fits, "shape ", Bracketed{input}, " does not broadcast to ", Bracketed{output})
           .cured_by(kBadShape.remedy)});
}

Obstacle broadcast_args_operands(const Node& n) {
  if (Obstacle found = first_of(
          {rank_within(n.in(0), 1, 1), rank_within(n.in(1), 1, 1), rank_within(n.out(), 1, 1)}))
    return found;
  const Integers a = n.values(0).value_or(Integers());
  const Integers b = n.values(1).value_or(Integers());
  for (size_t i = 1; i <= std::min({a.size(), b.size(), size_t{n.out().elements()}}); ++i) {
    const int64_t left = a[a.size() - i];
    const int64_t right = b[b.size() - i];
    if (left == right || left == 1 || right == 1) continue;
    return Obstacle{concat("shapes ", a, " and ", b, " do not broadcast"), kBadShape.remedy}
        .aborts();
  }
  return {};
}

}  // namespace

KernelRows indexing_kernels() {
  constexpr TypeSet kSliced = kUsual | kI32 | kBool;
  return {
      {.ops = {Op::SLICE},
       .inputs = 3,
       .input_types = {kSliced, kI32Or64},
       .types = slice_types,
       .operands = slice_operands,
       .quantization = copies_values},
      {.ops = {Op::STRIDED_SLICE},
       .inputs = 4,
       .output_type = kSliced,
       .types = assumes_type,
       .operands = strided_slice_operands,
       .quantization = copies_values},
      {.ops = {Op::GATHER},
       .inputs = 2,
       .input_types = {kF32 | kI8, kI32},
       .types = assumes_type,
       .operands = gather_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::GATHER_ND},
       .inputs = 2,
       .input_types = {kF32 | kI8, kI32},
       .types = assumes_type,
       .operands = gather_nd_operands,
       .quantization = copies_values,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::EMBEDDING_LOOKUP},
       .inputs = 2,
       .input_types = {kI32, kF32 | kI8},
       .types = embedding_types,
       .operands = embedding_operands,
       .quantization = embedding_scales,
       .shapes = Shapes::kChecked},
      {.ops = {Op::REVERSE_V2},
       .inputs = 2,
       .input_types = {kSliced | kI64 | kU8, kI32},
       .types = keeps_type,
       .operands = reverse_operands,
       .quantization = copies_values},
      {.ops = {Op::DYNAMIC_UPDATE_SLICE},
       .inputs = 3,
       .input_types = {kUsual | kI32, kAnyType, kI32Or64},
       .types = update_slice_types,
       .operands = update_slice_operands},
      {.ops = {Op::FILL},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kScaled | kI32Or64, kF32 | kI8 | kI32},
       .types = keeps_type_of<kFillValue>,
       .operands = fill_operands},
      {.ops = {Op::BROADCAST_TO},
       .inputs = 2,
       .input_types = {kAnyType, kI32Or64},
       .types = keeps_type,
       .operands = broadcast_to_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::BROADCAST_ARGS},
       .inputs = 2,
       .input_types = {kI32Or64},
       .types = keeps_type_of_both,
       .operands = broadcast_args_operands},
      {.ops = {Op::SHAPE}, .output_type = kI32, .shapes = Shapes::kTrustedAtAnyRank},
  };
}

}  // namespace tfa::micro
