// Rewrites of BATCH_MATMUL.
#include <algorithm>
#include <numeric>
#include <utility>

#include "edit/rewrite.h"
#include "edit/rewrites/moving.h"

namespace tfa {
namespace moving {
namespace {

// A hybrid one quantizes its input as it runs, in a way that depends on the shapes.
bool is_plain_matmul(const OpSite& s) {
  return s.is(Op::BATCH_MATMUL) && has_movable_operands(s) && s.in(0).type() == s.in(1).type();
}

const fb::BatchMatMulOptions& adjoints(const OpSite& s) {
  return s.op.options<fb::BatchMatMulOptions>();
}

TensorId with_matrices_transposed(OpSite& s, TensorId input) {
  Sizes shape = s.shape(input);
  const size_t last = shape.size() - 1;
  Sizes permutation(shape.size());
  std::iota(permutation.begin(), permutation.end(), 0);
  std::swap(permutation[last - 1], permutation[last]);
  const TensorId result = transposed(s, input, shape, permutation);
  std::swap(shape[last - 1], shape[last]);
  return s.reshaped(result, shape);
}

bool write_out_adjoints(OpSite& s) {
  if (!is_plain_matmul(s) || (!adjoints(s).adj_x() && !adjoints(s).adj_y())) return false;
  std::vector<TensorId> inputs = s.original.inputs;
  if (adjoints(s).adj_x()) inputs[0] = with_matrices_transposed(s, inputs[0]);
  if (adjoints(s).adj_y()) inputs[1] = with_matrices_transposed(s, inputs[1]);
  PlannedOp& op = s.write_original();
  op.inputs = std::move(inputs);
  op.options.set("adj_x", false).set("adj_y", false);
  return true;
}

// A FULLY_CONNECTED multiplies each row of its input by the transpose of its weights.
bool constant_matmul_as_layer(OpSite& s) {
  if (!is_plain_matmul(s) || s.out().type() != Type::FLOAT32 ||
      s.in(0).is_constant() == s.in(1).is_constant())
    return false;
  const bool is_left = s.in(0).is_constant();
  TensorId weights = s.op.input(is_left ? 0 : 1);
  TensorId data = s.op.input(is_left ? 1 : 0);
  const Sizes stored = s.shape(weights);
  if (product(stored, 0, stored.size() - 2) != 1) return false;
  weights = s.reshaped(weights, {stored.end() - 2, stored.end()});
  if (is_left ? adjoints(s).adj_x() : !adjoints(s).adj_y())
    weights = with_matrices_transposed(s, weights);
  if (is_left ? !adjoints(s).adj_y() : adjoints(s).adj_x())
    data = with_matrices_transposed(s, data);
  Sizes shape = s.shape(data);
  const int32_t rows = product(shape) / shape.back();
  data = s.reshaped(data, {rows, shape.back()});
  shape.back() = s.shape(weights)[0];
  TensorId result = s.tensor_like(s.op.output(), {rows, shape.back()});
  s.write(Op::FULLY_CONNECTED, {data, weights, -1}, result);
  if (is_left) result = with_matrices_transposed(s, s.reshaped(result, shape));
  deliver(s, result, s.op.output());
  return true;
}

// The kernels of FULLY_CONNECTED apply a scale for each output, and those of BATCH_MATMUL do not.
bool per_channel_matmul_as_layer(OpSite& s) {
  const Tensor stored = s.in(1);
  const Quantization given = stored.quantization();
  if (!s.is(Op::BATCH_MATMUL) || !s.has_fixed_shapes() || !is_movable(s.in(0)) ||
      !is_movable(s.out()) || s.in(0).type() != Type::INT8 || s.out().type() != Type::INT8 ||
      stored.type() != Type::INT8 || !stored.is_constant() || !stored.is_plain() ||
      stored.rank() < 2 || s.in(0).rank() < 2 || given.kind() != Quantization::Kind::kPerChannel)
    return false;
  const bool is_by_rows = adjoints(s).adj_y();
  const size_t axis = stored.rank() - (is_by_rows ? 2 : 1);
  const int32_t count = stored.shape()[axis];
  const int32_t depth = stored.shape()[stored.rank() - (is_by_rows ? 1 : 2)];
  if (depth <= 0 || std::cmp_not_equal(given.axis(), axis) ||
      std::cmp_not_equal(given.scales().size(), count) ||
      std::cmp_not_equal(stored.data().size(), int64_t{count} * depth) ||
      std::ranges::any_of(given.zero_points(), [](int64_t zero) { return zero != 0; }))
    return false;
  const Bytes values = stored.data().read();
  std::vector<uint8_t> rows(values.size());
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = values[is_by_rows ? i : (i % depth * count) + (i / depth)];
  const TensorId weights =
      s.constant(Type::INT8, {count, depth}, std::move(rows),
                 {{given.scales().begin(), given.scales().end()}, std::vector<int64_t>(count, 0)});
  TensorId data = s.op.input(0);
  if (adjoints(s).adj_x()) data = with_matrices_transposed(s, data);
  const int32_t batch = product(s.shape(data)) / depth;
  data = s.reshaped(data, {batch, depth});
  const TensorId result = s.tensor_like(s.op.output(), {batch, count});
  s.write(Op::FULLY_CONNECTED, {data, weights, -1}, result);
  deliver(s, result, s.op.output());
  return true;
}

bool equalize_batches(OpSite& s) {
  if (!is_plain_matmul(s) || s.in(0).is_constant() || s.in(1).is_constant()) return false;
  constexpr size_t kLeastRank = 3;
  const Sizes result = with_rank(s.shape(s.op.output()), kLeastRank);
  std::vector<TensorId> inputs = s.original.inputs;
  for (TensorId& input : inputs) {
    const Sizes shape = s.shape(input);
    Sizes whole = result;
    std::copy(shape.end() - 2, shape.end(), whole.end() - 2);
    uint64_t count = 1;
    for (const int32_t size : whole) count = saturating_mul(count, static_cast<uint64_t>(size));
    const auto spread = count <= INT32_MAX ? tiled(s, input, shape, whole) : std::nullopt;
    if (!spread) return false;
    input = s.reshaped(*spread, whole);
  }
  write_in_shape(s, inputs, result, s.original.options);
  return inputs != s.original.inputs;
}

constexpr Rewrite kMatmulRewrites[] = {
    {.name = "matmul-as-layer",
     .removes = "a float BATCH_MATMUL with one constant matrix",
     .does = "writes a FULLY_CONNECTED",
     .at_op = constant_matmul_as_layer},
    {.name = "per-channel-matmul",
     .removes = "an INT8 BATCH_MATMUL by a constant matrix with a scale for each column",
     .does = "writes a FULLY_CONNECTED, which applies those scales",
     .at_op = per_channel_matmul_as_layer,
     .rounding = Rewrite::Rounding::kChanged},
    {.name = "plain-matmul",
     .removes = "a BATCH_MATMUL with adj_x or adj_y",
     .does = "puts a TRANSPOSE before it",
     .at_op = write_out_adjoints},
    {.name = "equal-batches",
     .removes = "a BATCH_MATMUL that broadcasts over its batch, or has none",
     .does = "tiles or reshapes its inputs to the same batch",
     .at_op = equalize_batches},
};

}  // namespace
}  // namespace moving

std::span<const Rewrite> matmul_rewrites() { return moving::kMatmulRewrites; }

}  // namespace tfa
