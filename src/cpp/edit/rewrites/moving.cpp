#include "edit/rewrites/moving.h"

#include <algorithm>
#include <numeric>

namespace tfa::moving {
namespace {

TensorId permuted(OpSite& s, TensorId input, const Sizes& shape, const Sizes& permutation) {
  Sizes sizes;
  for (const int32_t axis : permutation) sizes.push_back(shape[axis]);
  const TensorId result = s.tensor_like(input, sizes);
  s.write(Op::TRANSPOSE, {s.reshaped(input, shape), s.int32s(permutation)}, result);
  return result;
}

// The same movement without axes of size 1, and with those that stay neighbours as one.
std::pair<Sizes, Sizes> simplest_transpose(const Sizes& shape, Sizes permutation) {
  std::erase_if(permutation, [&](int32_t axis) { return shape[axis] == 1; });
  std::vector<std::pair<int32_t, int32_t>> runs;  // the first axis, and the size
  for (size_t i = 0; i < permutation.size(); ++i) {
    const int32_t axis = permutation[i];
    if (i == 0 || permutation[i - 1] > axis || product(shape, permutation[i - 1] + 1, axis) > 1)
      runs.emplace_back(axis, 1);
    runs.back().second *= shape[axis];
  }
  auto as_stored = runs;
  std::ranges::sort(as_stored);
  Sizes sizes;
  Sizes order;
  for (size_t i = 0; i < runs.size(); ++i) {
    sizes.push_back(as_stored[i].second);
    order.push_back(
        static_cast<int32_t>(std::ranges::find(as_stored, runs[i]) - as_stored.begin()));
  }
  return {sizes, order};
}

}  // namespace

bool is_movable(const Tensor& tensor) {
  constexpr Type kTypes[] = {Type::FLOAT32, Type::INT8,  Type::UINT8, Type::INT16,
                             Type::INT32,   Type::INT64, Type::BOOL};
  constexpr size_t kMostRank = 8;
  return std::ranges::count(kTypes, tensor.type()) > 0 && tensor.is_plain() &&
         !tensor.is_variable() && tensor.quantization().kind() <= Quantization::Kind::kPerTensor &&
         tensor.rank() <= kMostRank && tensor.elements() > 0 && tensor.elements() <= INT32_MAX;
}

bool has_movable_operands(const OpSite& s) {
  const auto can_move = [&](TensorId id) { return is_movable(s.pass.graph.tensor(id)); };
  return s.has_fixed_shapes() && std::ranges::all_of(s.op.inputs(), can_move) &&
         std::ranges::all_of(s.op.outputs(), can_move);
}

bool are_alike(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() &&
         std::ranges::equal(a.quantization().scales(), b.quantization().scales()) &&
         std::ranges::equal(a.quantization().zero_points(), b.quantization().zero_points());
}

bool broadcasts(Op op) {
  using enum fb::BuiltinOperator;
  // clang-format off
  constexpr Op kOps[] = {
      ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE, FLOOR_DIV, FLOOR_MOD, EQUAL,
      NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND, LOGICAL_OR, SELECT_V2};
  // clang-format on
  return std::ranges::count(kOps, op) > 0;
}

int32_t product(const Sizes& sizes, size_t from, size_t to) {
  to = std::min(to, sizes.size());
  const auto part = std::span(sizes).first(to).subspan(std::min(from, to));
  return std::accumulate(part.begin(), part.end(), 1, std::multiplies());
}

Sizes with_rank(Sizes shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

void deliver(OpSite& s, TensorId result, TensorId output) {
  if (!s.written.empty() && s.written.back().outputs[0] == result &&
      s.shape(result) == s.shape(output)) {
    s.written.back().outputs[0] = output;
  } else {
    s.write_reshape(result, output);
  }
}

void write_in_shape(OpSite& s, std::vector<TensorId> inputs, const Sizes& shape, Options options) {
  const TensorId result = s.tensor_like(s.op.output(), shape);
  PlannedOp& op = s.write_original();
  op.inputs = std::move(inputs);
  op.outputs = {result};
  op.options = std::move(options);
  deliver(s, result, s.op.output());
}

Regrouping::Kinds Regrouping::kinds_of(const Sizes& whole, const std::vector<Sizes>& parts) {
  Kinds kinds(whole.size(), 1);
  for (const Sizes& part : parts) {
    const Sizes sizes = with_rank(part, whole.size());
    for (size_t i = 0; i < whole.size(); ++i) kinds[i] = (2 * kinds[i]) + (sizes[i] == 1 ? 1 : 0);
  }
  for (size_t i = 0; i < whole.size(); ++i) {
    if (whole[i] == 1) kinds[i] = kUnit;
  }
  return kinds;
}

std::optional<Regrouping> Regrouping::of(const Kinds& kinds, size_t most) {
  Regrouping result;
  size_t count = kinds.size();
  int32_t group = -1;
  int open = kUnit;  // the kind of that group
  for (const int kind : kinds) {
    const bool fits = kind == kUnit || open == kUnit || (kind == open && kind != kApart);
    if (group >= 0 && count > most && fits) {
      --count;
      if (kind != kUnit) open = kind;
    } else {
      ++group;
      open = kind;
    }
    result.axes_.push_back(group);
  }
  if (count > most) return std::nullopt;
  for (int32_t& axis : result.axes_) axis += static_cast<int32_t>(kGpuRank - count);
  return result;
}

Sizes Regrouping::sizes(const Sizes& shape) const {
  const Sizes old = with_rank(shape, axes_.size());
  Sizes result(kGpuRank, 1);
  for (size_t i = 0; i < axes_.size(); ++i) result[axes_[i]] *= old[i];
  return result;
}

Sizes Regrouping::offsets(const Sizes& values) const {
  Sizes result(kGpuRank, 0);
  for (size_t i = 0; i < axes_.size(); ++i) result[axes_[i]] += values[i];
  return result;
}

std::optional<TensorId> sliced(OpSite& s, TensorId input, const Sizes& shape, const Window& window,
                               size_t most) {
  if (window.counts == shape) return input;
  Regrouping::Kinds kinds = Regrouping::kinds_of(shape);
  Sizes steps = window.strides;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (window.counts[i] != shape[i]) kinds[i] = Regrouping::kApart;
    if (window.counts[i] == 1) steps[i] = 1;
  }
  const auto view = Regrouping::of(kinds, most);
  if (!view) return std::nullopt;
  const Sizes begins = view->offsets(window.begins);
  const Sizes counts = view->sizes(window.counts);
  const Sizes strides = view->sizes(steps);
  const TensorId source = s.reshaped(input, view->sizes(shape));
  const TensorId result = s.tensor_like(input, counts);
  if (product(strides) == 1) {
    s.write(Op::SLICE, {source, s.int32s(begins), s.int32s(counts)}, result);
    return result;
  }
  Sizes ends = begins;
  for (size_t i = 0; i < ends.size(); ++i) ends[i] += ((counts[i] - 1) * strides[i]) + 1;
  s.write(Op::STRIDED_SLICE, {source, s.int32s(begins), s.int32s(ends), s.int32s(strides)}, result);
  return result;
}

std::optional<TensorId> tiled(OpSite& s, TensorId input, const Sizes& shape, const Sizes& whole) {
  if (product(shape) == product(whole)) return input;
  const auto view = Regrouping::of(Regrouping::kinds_of(whole, {shape}));
  if (!view || s.planned(input).type == Type::INT16) return std::nullopt;
  const Sizes from = view->sizes(shape);
  Sizes multiples = view->sizes(whole);
  const TensorId result = s.tensor_like(input, multiples);
  for (size_t i = 0; i < from.size(); ++i) multiples[i] /= from[i];
  s.write(Op::TILE, {s.reshaped(input, from), s.int32s(multiples)}, result);
  return result;
}

TensorId transposed(OpSite& s, TensorId input, const Sizes& shape, const Sizes& permutation) {
  if (shape.size() <= kGpuRank) return permuted(s, input, shape, permutation);
  auto [sizes, order] = simplest_transpose(shape, permutation);
  while (sizes.size() > kGpuRank) {
    // Brings one axis to its place, where it merges with the one before or leads the rest.
    const int32_t place = order[0] == 0 ? 1 : 0;
    const int32_t axis = order[place];
    const Sizes blocks = {product(sizes, 0, place), product(sizes, place, axis), sizes[axis],
                          product(sizes, axis + 1)};
    input = permuted(s, input, blocks, {0, 2, 1, 3});
    std::rotate(sizes.begin() + place, sizes.begin() + axis, sizes.begin() + axis + 1);
    for (int32_t& each : order) each += each >= place && each < axis ? 1 : 0;
    order[place] = place;
    std::tie(sizes, order) = simplest_transpose(sizes, order);
  }
  return sizes.size() > 1 ? permuted(s, input, sizes, order) : input;
}

}  // namespace tfa::moving
