// Rewrites that have an op do the same work on tensors of another rank, between RESHAPEs.
#include <algorithm>

#include "edit/rewrite.h"
#include "edit/rewrites/moving.h"

namespace tfa {
namespace moving {
namespace {

bool is_reduction(Op op) {
  using enum fb::BuiltinOperator;
  constexpr Op kOps[] = {MEAN, SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD, REDUCE_ALL, REDUCE_ANY};
  return std::ranges::count(kOps, op) > 0;
}

bool maps_each_value(Op op) {
  using enum fb::BuiltinOperator;
  // clang-format off
  constexpr Op kOps[] = {
      ABS, CAST, CEIL, COS, DEQUANTIZE, ELU, EXP, FLOOR, GELU, HARD_SWISH, LEAKY_RELU, LOG,
      LOGICAL_NOT, LOGISTIC, NEG, QUANTIZE, RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, ROUND, RSQRT,
      SIGN, SIN, SQRT, SQUARE, TANH};
  // clang-format on
  return std::ranges::count(kOps, op) > 0;
}

// The functions that take `most` write the op in 4 dimensions, of which it uses the last `most`.
bool write_regrouped(OpSite& s, const Regrouping& view, Options options) {
  std::vector<TensorId> inputs = s.original.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!s.in(i).is_constant() || s.in(i).rank() > 0)
      inputs[i] = s.reshaped(inputs[i], view.sizes(s.shape(inputs[i])));
  }
  const auto is_scalar = [&](TensorId input) { return s.shape(input).empty(); };
  if (std::ranges::all_of(inputs, is_scalar)) return false;
  write_in_shape(s, inputs, view.sizes(s.shape(s.op.output())), std::move(options));
  return true;
}

// For an op that is elementwise in all but its `last` axes.
bool regroup_leading(OpSite& s, size_t last, size_t most) {
  std::vector<Sizes> parts;
  for (const TensorId input : s.op.inputs()) parts.push_back(s.shape(input));
  Regrouping::Kinds kinds = Regrouping::kinds_of(s.shape(s.op.output()), parts);
  if (kinds.size() < last) return false;
  std::fill_n(kinds.rbegin(), last, Regrouping::kApart);
  const auto view = Regrouping::of(kinds, most);
  return view && write_regrouped(s, *view, s.original.options);
}

bool regroup_concatenation(OpSite& s, size_t most) {
  const auto& options = s.op.options<fb::ConcatenationOptions>();
  const size_t axis = axis_from_start(options.axis(), s.out().rank());
  Regrouping::Kinds kinds = Regrouping::kinds_of(s.shape(s.op.output()));
  if (axis >= kinds.size()) return false;
  kinds[axis] = Regrouping::kApart;
  const auto view = Regrouping::of(kinds, most);
  return view && write_regrouped(
                     s, *view,
                     Options(kTag<fb::ConcatenationOptions>)
                         .set("axis", view->axis(axis))
                         .set("fused_activation_function", options.fused_activation_function()));
}

// For an op that makes some axes longer, and leaves the others alone.
std::optional<Regrouping> around_grown_axes(const OpSite& s, size_t most) {
  const Sizes shape = s.shape(s.op.output());
  Regrouping::Kinds kinds = Regrouping::kinds_of(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != s.in(0).shape()[i]) kinds[i] = Regrouping::kApart;
  }
  return Regrouping::of(kinds, most);
}

bool regroup_pad(OpSite& s, size_t most) {
  const auto paddings = s.values(s.op.input(1));
  const auto view = around_grown_axes(s, most);
  if (!paddings || !view) return false;
  Sizes pairs(2 * kGpuRank, 0);
  for (size_t i = 0; i < paddings->size(); ++i) {
    if ((*paddings)[i] < 0) return false;
    pairs[(2 * static_cast<size_t>(view->axis(i / 2))) + (i % 2)] +=
        static_cast<int32_t>((*paddings)[i]);
  }
  std::vector<TensorId> inputs = s.original.inputs;
  inputs[0] = s.reshaped(inputs[0], view->sizes(s.shape(inputs[0])));
  inputs[1] = s.constant(Type::INT32, {kGpuRank, 2}, bytes_of_values(pairs));
  write_in_shape(s, inputs, view->sizes(s.shape(s.op.output())), s.original.options);
  return true;
}

bool regroup_tile(OpSite& s, size_t most) {
  const auto view = around_grown_axes(s, most);
  if (!view) return false;
  const Sizes from = view->sizes(s.shape(s.op.input(0)));
  const Sizes to = view->sizes(s.shape(s.op.output()));
  Sizes multiples = to;
  for (size_t i = 0; i < to.size(); ++i) multiples[i] /= from[i];
  write_in_shape(s, {s.reshaped(s.op.input(0), from), s.int32s(multiples)}, to, s.original.options);
  return true;
}

bool regroup_slice(OpSite& s, size_t most) {
  const auto begins = s.values(s.op.input(1));
  if (!begins || !are_alike(s.in(0), s.out())) return false;
  Window window(s.shape(s.op.output()));
  for (size_t i = 0; i < window.begins.size(); ++i)
    window.begins[i] = static_cast<int32_t>((*begins)[i]);
  const auto result = sliced(s, s.op.input(0), s.shape(s.op.input(0)), window, most);
  if (result) deliver(s, *result, s.op.output());
  return result.has_value();
}

// The shape of a reduction's result, with keep_dims.
std::optional<Sizes> kept_shape(const OpSite& s) {
  const auto axes = s.values(s.op.input(1));
  Sizes shape = s.shape(s.op.input(0));
  if (!axes || shape.empty()) return std::nullopt;
  for (const int64_t axis : *axes) shape[axis_from_start(axis, shape.size())] = 1;
  return shape;
}

Options keeping_dims() { return Options(kTag<fb::ReducerOptions>).set("keep_dims", true); }

// LiteRT has a kernel of its own for a quantized MEAN over height and width, with other rounding.
bool is_quantized_pooling(const OpSite& s, const Sizes& from, const Sizes& to) {
  return s.is(Op::MEAN) && s.out().quantization().is_quantized() && from.size() == kGpuRank &&
         to == Sizes{from[0], 1, 1, from[3]};
}

// A quantized product is scaled at each step, so the order of its factors matters.
bool regroup_reduction(OpSite& s, size_t most) {
  const auto kept = kept_shape(s);
  if (!kept || (s.is(Op::REDUCE_PROD) && s.out().quantization().is_quantized())) return false;
  const Sizes shape = s.shape(s.op.input(0));
  const auto view = Regrouping::of(Regrouping::kinds_of(shape, {*kept}), most);
  if (!view) return false;
  const Sizes from = view->sizes(shape);
  const Sizes to = view->sizes(*kept);
  Sizes axes;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] != to[i]) axes.push_back(static_cast<int32_t>(i));
  }
  if (axes.empty() || is_quantized_pooling(s, shape, *kept) || is_quantized_pooling(s, from, to))
    return false;
  write_in_shape(s, {s.reshaped(s.op.input(0), from), s.int32s(axes)}, to, keeping_dims());
  return true;
}

bool regroup(OpSite& s, size_t most) {
  const Op op = s.op.builtin();
  if (broadcasts(op) || maps_each_value(op)) return regroup_leading(s, 0, most);
  if (is_reduction(op)) return regroup_reduction(s, most);
  switch (op) {
    case Op::SOFTMAX:
    case Op::LOG_SOFTMAX:
    case Op::L2_NORMALIZATION: return regroup_leading(s, 1, most);
    case Op::BATCH_MATMUL: return regroup_leading(s, 2, most);
    case Op::CONCATENATION: return regroup_concatenation(s, most);
    case Op::PAD:
    case Op::PADV2:
    case Op::MIRROR_PAD: return regroup_pad(s, most);
    case Op::SLICE: return regroup_slice(s, most);
    case Op::TILE: return regroup_tile(s, most);
    default: return false;
  }
}

bool lower_transpose(OpSite& s) {
  const auto axes = s.values(s.op.input(1));
  if (!axes || !are_alike(s.in(0), s.out())) return false;
  Sizes permutation;
  for (const int64_t axis : *axes)
    permutation.push_back(static_cast<int32_t>(axis_from_start(axis, axes->size())));
  deliver(s, transposed(s, s.op.input(0), s.shape(s.op.input(0)), permutation), s.op.output());
  return true;
}

// Its weights may be of any kind, since they stay as they are.
bool flatten_rows(OpSite& s) {
  if (!s.is(Op::FULLY_CONNECTED) || !s.has_fixed_shapes() || !is_movable(s.in(0)) ||
      !is_movable(s.out()) || s.in(1).rank() != 2 || s.op.outputs().size() != 1)
    return false;
  const int32_t units = s.in(1).shape()[0];
  const int32_t rows = product(s.shape(s.op.output())) / units;
  std::vector<TensorId> inputs = s.original.inputs;
  inputs[0] = s.reshaped(inputs[0], {rows, product(s.shape(inputs[0])) / rows});
  write_in_shape(s, inputs, {rows, units}, s.original.options);
  return true;
}

bool flatten_layer_input(OpSite& s) {
  const Ints input = s.in(0).shape();
  const bool is_regrouped = input.size() != 2 && s.out().rank() <= 2;
  return !input.empty() &&
         (is_regrouped || input[input.size() - 1] != s.in(1).shape().at_or(1, 0)) &&
         flatten_rows(s);
}

// One rewrite for all kinds of op, since a chain of them gains nothing until all of it is lowered.
bool lower_rank(OpSite& s) {
  if (std::max(s.in(0).rank(), s.out().rank()) <= kGpuRank) return false;
  if (s.is(Op::FULLY_CONNECTED)) return flatten_rows(s);
  if (!has_movable_operands(s)) return false;
  return s.is(Op::TRANSPOSE) ? lower_transpose(s) : regroup(s, kGpuRank);
}

bool merge_reshapes(OpSite& s) {
  constexpr int kMostSkipped = 16;  // keeps a long chain from taking quadratic time
  if (!s.is(Op::RESHAPE) || !s.has_fixed_shapes()) return false;
  TensorId source = s.op.input(0);
  for (int i = 0; i < kMostSkipped; ++i) {
    const auto maker = s.producer(source);
    if (!maker || maker->builtin() != Op::RESHAPE) break;
    const Tensor earlier = s.pass.graph.input(*maker, 0);
    if (!is_movable(earlier) || !are_alike(earlier, s.in(0))) break;
    source = maker->input(0);
  }
  if (source == s.op.input(0)) return false;
  s.write_reshape(source, s.op.output());
  return true;
}

bool keep_dimensions(OpSite& s) {
  if (!is_reduction(s.op.builtin()) || s.op.options<fb::ReducerOptions>().keep_dims() ||
      !has_movable_operands(s))
    return false;
  const auto kept = kept_shape(s);
  if (!kept || is_quantized_pooling(s, s.shape(s.op.input(0)), *kept)) return false;
  write_in_shape(s, s.original.inputs, *kept, keeping_dims());
  return true;
}

// GPU delegates take the first dimension for a batch, whatever the rank.
bool lead_with_one(OpSite& s) {
  const auto is_image = [](const Tensor& tensor) {
    return tensor.rank() == kGpuRank && tensor.shape()[0] == 1;
  };
  if ((is_image(s.in(0)) && is_image(s.out())) || maps_each_value(s.op.builtin())) return false;
  if (is_image(s.out()) && s.in(0).is_constant() && s.in(0).rank() == 0) return false;
  // With other types, the type is the obstacle.
  if (s.in(0).type() != Type::FLOAT32 && !s.in(0).quantization().is_quantized()) return false;
  return has_movable_operands(s) && regroup(s, kGpuRank - 1);
}

constexpr Rewrite kRankRewrites[] = {
    {.name = "merge-reshapes",
     .removes = "a tensor that only passes from one RESHAPE to the next",
     .does = "reshapes in one step",
     .at_op = merge_reshapes},
    {.name = "lower-rank",
     .removes = "an op on more than 4 dimensions",
     .does = "merges the axes that it treats alike, and transposes in several steps if need be",
     .at_op = lower_rank},
    {.name = "keep-dims",
     .removes = "a reduction that drops its axes",
     .does = "keeps them, and reshapes the result",
     .at_op = keep_dimensions},
    {.name = "flatten-first",
     .removes = "a FULLY_CONNECTED that flattens its input",
     .does = "puts a RESHAPE before it",
     .at_op = flatten_layer_input},
    {.name = "batch-of-one",
     .removes = "an op that a delegate takes only on 4 dimensions, the first of them 1",
     .does = "reshapes its operands so, and the result back",
     .at_op = lead_with_one},
};

}  // namespace
}  // namespace moving

std::span<const Rewrite> rank_rewrites() { return moving::kRankRewrites; }

}  // namespace tfa
