// Rewrites of ops that pick or join parts of tensors, into the plainest ops that do so.
#include <algorithm>
#include <numeric>

#include "edit/rewrite.h"
#include "edit/rewrites/moving.h"

namespace tfa {
namespace moving {
namespace {

// Whether the op hands on values of its input unchanged. Known values are better folded.
bool moves_input(const OpSite& s, size_t position = 0) {
  return has_movable_operands(s) && !s.in(position).is_constant() &&
         !s.values(s.op.input(position)) && are_alike(s.in(position), s.out());
}

bool as_reshape(OpSite& s) {
  if ((!s.is(Op::EXPAND_DIMS) && !s.is(Op::SQUEEZE)) || !moves_input(s)) return false;
  s.write_reshape(s.op.input(0), s.op.output());
  return true;
}

TensorId joined(OpSite& s, const std::vector<TensorId>& parts, int32_t axis) {
  if (parts.size() == 1) return parts[0];
  Sizes shape = s.shape(parts[0]);
  for (size_t i = 1; i < parts.size(); ++i) shape[axis] += s.shape(parts[i])[axis];
  const TensorId result = s.tensor_like(parts[0], shape);
  s.write(Op::CONCATENATION, parts, result).options.set("axis", axis);
  return result;
}

// The given positions along one axis, as a slice for each run of them. Nothing if there are many.
std::optional<TensorId> picked(OpSite& s, TensorId input, const Sizes& shape, size_t axis,
                               const Sizes& positions) {
  constexpr size_t kMostRuns = 8;
  Regrouping::Kinds kinds = Regrouping::kinds_of(shape);
  kinds[axis] = Regrouping::kApart;
  const auto view = Regrouping::of(kinds);
  if (!view) return std::nullopt;
  const Sizes sizes = view->sizes(shape);
  const int32_t along = view->axis(axis);
  std::vector<Window> runs;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (i > 0 && positions[i] == positions[i - 1] + 1) {
      ++runs.back().counts[along];
      continue;
    }
    if (runs.size() == kMostRuns) return std::nullopt;
    runs.emplace_back(sizes).begins[along] = positions[i];
    runs.back().counts[along] = 1;
  }
  if (runs.size() == 1 && runs[0].counts == sizes) return input;
  const TensorId source = s.reshaped(input, sizes);
  std::vector<TensorId> parts;
  for (const Window& run : runs) {
    const auto part = sliced(s, source, sizes, run);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  return joined(s, parts, along);
}

// A GATHER or GATHER_ND, as a choice along one axis of its input.
struct Lookup {
  Sizes shape;  // of the input, with the axes that an index spans as one
  size_t axis;
  Sizes spanned;  // the sizes of those axes
};

std::optional<Lookup> lookup_of(const OpSite& s) {
  if (!s.is(Op::GATHER) && !s.is(Op::GATHER_ND)) return std::nullopt;
  if (!has_movable_operands(s) || !are_alike(s.in(0), s.out())) return std::nullopt;
  Sizes shape = s.shape(s.op.input(0));
  if (s.is(Op::GATHER)) {
    const auto& options = s.op.options<fb::GatherOptions>();
    if (options.batch_dims() != 0) return std::nullopt;
    const size_t axis = axis_from_start(options.axis(), shape.size());
    return Lookup{shape, axis, {shape[axis]}};
  }
  const Sizes spanned(shape.begin(), shape.begin() + s.shape(s.op.input(1)).back());
  return Lookup{{product(spanned), product(shape, spanned.size())}, 0, spanned};
}

// Nothing unless the indices are known, and within the input.
std::optional<Sizes> positions_of(const OpSite& s, const Lookup& lookup) {
  const auto indices = s.values(s.op.input(1));
  if (!indices) return std::nullopt;
  const size_t depth = lookup.spanned.size();
  Sizes positions(indices->size() / depth);
  for (size_t i = 0; i < indices->size(); ++i) {
    const int64_t index = (*indices)[i];
    const int32_t size = lookup.spanned[i % depth];
    if (index < 0 || index >= size) return std::nullopt;
    positions[i / depth] = (positions[i / depth] * size) + static_cast<int32_t>(index);
  }
  return positions;
}

bool gather_as_slices(OpSite& s) {
  const auto lookup = lookup_of(s);
  if (!lookup || s.in(0).is_constant()) return false;
  const auto positions = positions_of(s, *lookup);
  if (!positions) return false;
  const auto result = picked(s, s.op.input(0), lookup->shape, lookup->axis, *positions);
  if (result) deliver(s, *result, s.op.output());
  return result.has_value();
}

// The same as `positions_of`, worked out as the model runs.
std::optional<TensorId> computed_positions(OpSite& s, const Lookup& lookup) {
  const TensorId indices = s.op.input(1);
  const auto depth = static_cast<int32_t>(lookup.spanned.size());
  const int32_t count = product(s.shape(indices)) / depth;
  if (s.in(1).is_constant() || s.in(1).type() != Type::INT32) return std::nullopt;
  if (depth == 1) return s.reshaped(indices, {count});
  Sizes steps;
  for (int32_t i = 1; i <= depth; ++i) steps.push_back(product(lookup.spanned, i));
  const TensorId terms = s.tensor_like(indices, {count, depth});
  const TensorId sums = s.tensor_like(indices, {count, 1});
  const TensorId factors = s.constant(Type::INT32, {1, depth}, bytes_of_values(steps));
  s.write(Op::MUL, {s.reshaped(indices, {count, depth}), factors}, terms);
  s.write(Op::SUM, {terms, s.int32s({1})}, sums).options.set("keep_dims", true);
  return s.reshaped(sums, {count});
}

bool flatten_gather(OpSite& s) {
  auto lookup = lookup_of(s);
  if (!lookup || (s.in(0).is_constant() && s.values(s.op.input(1)))) return false;
  if (s.is(Op::GATHER) && s.in(1).rank() == 1 && s.in(1).type() == Type::INT32 &&
      s.in(0).rank() <= kGpuRank)
    return false;
  const auto known = positions_of(s, *lookup);
  const auto positions = known ? s.int32s(*known) : computed_positions(s, *lookup);
  if (!positions) return false;
  auto& [shape, axis, spanned] = *lookup;
  if (shape.size() > kGpuRank) {
    shape = {1, product(shape, 0, axis), shape[axis], product(shape, axis + 1)};
    axis = 2;
  }
  const TensorId table = s.reshaped(s.op.input(0), shape);
  shape[axis] = s.shape(*positions)[0];
  const TensorId result = s.tensor_like(table, shape);
  s.write(Op::GATHER, {table, *positions}, result).options.set("axis", axis);
  deliver(s, result, s.op.output());
  return true;
}

// What a STRIDED_SLICE takes. Along its `reversed` axes it then has the opposite order.
struct Cut {
  Window window;
  std::vector<size_t> reversed = {};
};

std::optional<Cut> cut_of(const OpSite& s, const Sizes& shape) {
  const auto& options = s.op.options<fb::StridedSliceOptions>();
  const auto begins = s.values(s.op.input(1));
  const auto ends = s.values(s.op.input(2));
  const auto strides = s.values(s.op.input(3));
  if (!begins || !ends || !strides || options.offset()) return std::nullopt;
  const size_t entries = begins->size();
  const auto ellipses = static_cast<uint32_t>(options.ellipsis_mask());
  const auto added = static_cast<uint32_t>(options.new_axis_mask());
  if (entries >= 32 || (ellipses & (ellipses - 1)) != 0 || (ellipses & added) != 0)
    return std::nullopt;
  Cut cut{Window(shape)};
  size_t axis = 0;
  for (size_t i = 0; i < entries; ++i) {
    const auto has = [&](auto mask) { return (static_cast<uint32_t>(mask) >> i & 1U) != 0; };
    if (has(added)) continue;
    if (has(ellipses)) {
      axis = shape.size();
      for (size_t later = i + 1; later < entries; ++later) axis -= 1 - (added >> later & 1U);
      continue;
    }
    const int64_t stride = (*strides)[i];
    const bool shrinks = has(options.shrink_axis_mask());
    if (axis >= shape.size() || stride == 0 || (shrinks && stride < 0)) return std::nullopt;
    const int64_t size = shape[axis];
    const int64_t lowest = stride > 0 ? 0 : -1;
    const auto bound = [&](int64_t value, bool is_masked, bool is_low) {
      if (is_masked) return is_low ? lowest : lowest + size;
      return std::clamp(value < 0 ? value + size : value, lowest, lowest + size);
    };
    const int64_t begin = bound((*begins)[i], has(options.begin_mask()), stride > 0);
    const int64_t end =
        shrinks ? begin + 1 : bound((*ends)[i], has(options.end_mask()), stride < 0);
    const int64_t step = std::min(std::abs(stride), size);
    const int64_t count = ((stride > 0 ? end - begin : begin - end) + step - 1) / step;
    if (count <= 0 || begin >= size) return std::nullopt;
    cut.window.begins[axis] = static_cast<int32_t>(stride > 0 ? begin : begin - (count - 1) * step);
    cut.window.counts[axis] = static_cast<int32_t>(count);
    cut.window.strides[axis] = static_cast<int32_t>(step);
    if (stride < 0 && count > 1) cut.reversed.push_back(axis);
    ++axis;
  }
  return cut;
}

// Whether it is what `sliced` would write.
bool is_plain_slice(const OpSite& s, const Cut& cut) {
  const auto& options = s.op.options<fb::StridedSliceOptions>();
  const auto ends = s.values(s.op.input(2));
  if (!ends || ends->size() != kGpuRank || s.in(0).rank() != kGpuRank) return false;
  for (size_t i = 0; i < kGpuRank; ++i) {
    if ((*ends)[i] > s.in(0).shape()[i]) return false;
  }
  return cut.reversed.empty() && product(cut.window.strides) > 1 &&
         (options.ellipsis_mask() | options.new_axis_mask() | options.shrink_axis_mask()) == 0;
}

bool simplify_strided_slice(OpSite& s) {
  if (!s.is(Op::STRIDED_SLICE) || !moves_input(s)) return false;
  const Sizes shape = s.shape(s.op.input(0));
  const auto cut = cut_of(s, shape);
  if (!cut || is_plain_slice(s, *cut)) return false;
  const Sizes& counts = cut->window.counts;
  if (product(counts) != product(s.shape(s.op.output()))) return false;
  auto result = sliced(s, s.op.input(0), shape, cut->window);
  for (const size_t axis : cut->reversed) {
    constexpr int32_t kLongest = 64;
    if (!result || counts[axis] > kLongest) return false;
    Sizes positions(counts[axis]);
    std::iota(positions.rbegin(), positions.rend(), 0);
    result = picked(s, *result, counts, axis, positions);
  }
  if (result) deliver(s, *result, s.op.output());
  return result.has_value();
}

bool split_as_slices(OpSite& s) {
  if (!s.is(Op::SPLIT) && !s.is(Op::SPLIT_V) && !s.is(Op::UNPACK)) return false;
  const size_t data = s.is(Op::SPLIT) ? 1 : 0;
  if (!moves_input(s, data)) return false;
  int64_t stored_axis = s.op.options<fb::UnpackOptions>().axis();
  if (!s.is(Op::UNPACK)) {
    const auto values = s.values(s.op.input(s.is(Op::SPLIT) ? 0 : 2));
    if (!values) return false;
    stored_axis = (*values)[0];
  }
  const Sizes shape = s.shape(s.op.input(data));
  const size_t axis = axis_from_start(stored_axis, shape.size());
  Window window(shape);
  for (size_t i = 0; i < s.op.outputs().size(); ++i) {
    window.counts[axis] = s.is(Op::UNPACK) ? 1 : s.out(i).shape()[axis];
    const auto part = sliced(s, s.op.input(data), shape, window);
    if (!part || !are_alike(s.in(data), s.out(i))) return false;
    deliver(s, *part, s.op.output(i));
    window.begins[axis] += window.counts[axis];
  }
  return true;
}

bool pack_as_concatenation(OpSite& s) {
  if (!s.is(Op::PACK) || !has_movable_operands(s)) return false;
  const Sizes shape = s.shape(s.op.output());
  const size_t axis = axis_from_start(s.op.options<fb::PackOptions>().axis(), shape.size());
  const int32_t outer = product(shape, 0, axis);
  const int32_t inner = product(shape, axis + 1);
  std::vector<TensorId> parts;
  for (size_t i = 0; i < s.op.inputs().size(); ++i) {
    if (!are_alike(s.in(i), s.out())) return false;
    parts.push_back(s.reshaped(s.op.input(i), {1, outer, 1, inner}));
  }
  deliver(s, joined(s, parts, 2), s.op.output());
  return true;
}

constexpr Rewrite kMovementRewrites[] = {
    {.name = "plain-reshape",
     .removes = "an EXPAND_DIMS or SQUEEZE",
     .does = "writes a RESHAPE",
     .at_op = as_reshape},
    {.name = "gather-as-slices",
     .removes = "a GATHER or GATHER_ND whose constant indices form up to 8 runs",
     .does = "writes a RESHAPE, or a SLICE for each run and a CONCATENATION",
     .at_op = gather_as_slices},
    {.name = "flat-gather",
     .removes = "a GATHER_ND, or a GATHER whose indices are not a list of INT32",
     .does = "gathers by such a list, and reshapes the result",
     .at_op = flatten_gather},
    {.name = "plain-slice",
     .removes = "a STRIDED_SLICE that drops, adds or reverses axes, or has loose bounds",
     .does = "slices 4 dimensions within exact bounds, and reshapes the result",
     .at_op = simplify_strided_slice},
    {.name = "split-as-slices",
     .removes = "a SPLIT, SPLIT_V or UNPACK",
     .does = "writes a SLICE for each part",
     .at_op = split_as_slices},
    {.name = "pack-as-concatenation",
     .removes = "a PACK",
     .does = "joins its inputs in 4 dimensions, and reshapes the result",
     .at_op = pack_as_concatenation},
};

}  // namespace
}  // namespace moving

std::span<const Rewrite> movement_rewrites() { return moving::kMovementRewrites; }

}  // namespace tfa
