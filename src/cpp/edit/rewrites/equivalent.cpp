// Rewrites that put an op's equal in its place.
#include "edit/rewrites/equivalent.h"

#include <algorithm>

#include "edit/op_version.h"
#include "edit/rewrite.h"
#include "model/values/values.h"
#include "ops/signs.h"

namespace tfa {
namespace {

bool lower_version(OpSite& s) {
  return update_version(s.pass.plan, s.pass.planned, s.write_original()) < s.op.code().version;
}

// The two differ in a condition of rank 1, which SELECT lays along the first axis.
bool select_as_v2(OpSite& s) {
  if (!s.is(Op::SELECT) || s.in(0).has_unknown_shape() || s.out().has_unknown_shape()) return false;
  std::vector<TensorId> inputs = s.original.inputs;
  if (s.in(0).rank() != s.out().rank() && s.in(0).rank() > 0) {
    if (s.in(0).rank() != 1 || !s.has_fixed_shapes()) return false;
    Sizes shape = s.shape(inputs[0]);
    shape.resize(std::max<size_t>(s.out().rank(), 1), 1);
    inputs[0] = s.reshaped(inputs[0], shape);
  }
  if (s.in(1).rank() != s.out().rank() || s.in(2).rank() != s.out().rank()) return false;
  s.write(Op::SELECT_V2, inputs, s.op.output());
  return true;
}

bool select_known_branch(OpSite& s) {
  if (!(s.is(Op::SELECT) || s.is(Op::SELECT_V2)) || !s.has_fixed_shapes() || !s.in(0).is_constant())
    return false;
  const std::optional<Integers> condition = s.values(s.op.input(0));
  if (!condition || condition->empty()) return false;
  const bool is_true = (*condition)[0] != 0;
  const TensorId branch = s.op.input(is_true ? 1 : 2);
  for (const int64_t each : *condition) {
    if ((each != 0) != is_true) return false;
  }
  if (s.pass.graph.tensor(branch).elements() != s.out().elements() ||
      !is_coded_alike(s.planned(branch), s.planned(s.op.output()))) {
    return false;
  }
  s.write_reshape(branch, s.op.output());
  return true;
}

// Arithmetic in place of the SELECT would let an infinity or NaN through from the other branch.
// Even a product with 1 changes an infinity, since MUL clamps its result.
bool widen_branches(OpSite& s) {
  if (!s.is(Op::SELECT_V2) || !s.has_fixed_shapes() || s.out().type() != Type::FLOAT32)
    return false;
  const Sizes full = s.shape(s.op.output());
  std::vector<TensorId> inputs = s.original.inputs;
  for (const size_t position : {1, 2}) {
    TensorId& branch = inputs[position];
    Sizes shape = s.shape(branch);
    if (s.in(position).elements() == 1 && shape != full) {
      if (shape.size() > 1) branch = s.reshaped(branch, {1});
      continue;
    }
    shape.insert(shape.begin(), full.size() - shape.size(), 1);
    branch = s.reshaped(branch, shape);
    if (shape == full) continue;
    Sizes multiples;
    for (size_t axis = 0; axis < full.size(); ++axis)
      multiples.push_back(shape[axis] == 1 ? full[axis] : 1);
    const TensorId wider = s.tensor_like(branch, full);
    s.write(Op::TILE, {branch, s.int32s(multiples)}, wider);
    branch = wider;
  }
  s.write_original().inputs = inputs;
  return inputs != s.original.inputs;
}

// One of the two products is 0, so the sum cannot overflow.
bool select_by_products(OpSite& s) {
  const bool is_plain =
      s.is(Op::SELECT_V2) || (s.is(Op::SELECT) && s.in(0).rank() == s.out().rank());
  if (!is_plain || s.out().type() != Type::INT32 || !s.has_fixed_shapes() || s.out().rank() > 4 ||
      !std::ranges::equal(s.in(0).shape(), s.out().shape()) ||
      s.out().quantization().is_quantized()) {
    return false;
  }
  const Sizes shape = s.shape(s.op.output());
  const TensorId opposite = s.tensor_like(s.op.input(0), shape);
  s.write(Op::LOGICAL_NOT, {s.op.input(0)}, opposite);
  const auto where = [&](TensorId condition, TensorId branch) {
    const TensorId mask = s.tensor_like(s.op.output(), shape);
    const TensorId product = s.tensor_like(s.op.output(), shape);
    s.write(Op::CAST, {condition}, mask)
        .options.set("in_data_type", Type::BOOL)
        .set("out_data_type", Type::INT32);
    s.write(Op::MUL, {mask, branch}, product);
    return product;
  };
  s.write(Op::ADD, {where(s.op.input(0), s.op.input(1)), where(opposite, s.op.input(2))},
          s.op.output());
  return true;
}

// Whether only max pools read the padded tensor, with a value of the input in every window.
bool is_only_pooled(const OpSite& s) {
  const std::optional<Integers> pads = s.values(s.op.input(1));
  if (!s.in(1).is_constant() || !pads || pads->size() != 8 || s.in(0).elements() == 0 ||
      s.is_graph_output(s.op.output()))
    return false;
  const auto widest = [&](size_t axis) {
    return std::max((*pads)[2 * axis], (*pads)[(2 * axis) + 1]);
  };
  return widest(0) == 0 && widest(3) == 0 &&
         std::ranges::all_of(s.pass.links.consumers(s.op.output()), [&](uint32_t index) {
           const Operator pool = s.pass.graph.op(index);
           const auto& options = pool.options<fb::Pool2DOptions>();
           return pool.builtin() == Op::MAX_POOL_2D && options.padding() == fb::Padding::VALID &&
                  widest(1) < options.filter_height() && widest(2) < options.filter_width();
         });
}

bool pad_with_zero(OpSite& s) {
  if (!s.is(Op::PADV2) || s.in(2).elements() != 1 || !s.in(2).is_constant() ||
      !is_coded_alike(s.planned(s.op.input(0)), s.planned(s.op.output())) ||
      !is_coded_alike(s.planned(s.op.input(2)), s.planned(s.op.output()))) {
    return false;
  }
  const RealValues stored(s.pass.graph, s.in(2));
  if (!stored.problem().empty()) return false;
  float value = 0;
  stored.read(0, {&value, 1});
  if (value != 0 && !(value < 0 && is_never_negative(s.pass.graph, s.pass.links, s.op.input(0)) &&
                      is_only_pooled(s)))
    return false;
  s.write(Op::PAD, {s.op.input(0), s.op.input(1)}, s.op.output());
  return true;
}

constexpr Rewrite kEquivalentRewrites[] = {
    {.name = "lower-version",
     .removes = "an op version that is too new",
     .does = "declares the version that the op's operands and options need",
     .at_op = lower_version},
    {.name = "inline-composite",
     .removes = "a STABLEHLO_COMPOSITE",
     .does = "puts the ops of its decomposition in its place",
     .at_op = inline_composite},
    {.name = "known-select",
     .removes = "a SELECT whose condition is always the same",
     .does = "takes the branch that it picks",
     .at_op = select_known_branch},
    {.name = "select-v2",
     .removes = "a SELECT",
     .does = "writes it as SELECT_V2",
     .at_op = select_as_v2},
    {.name = "select-branches",
     .removes = "a SELECT_V2 that broadcasts a branch",
     .does = "makes each branch a scalar, or of the output's shape",
     .at_op = widen_branches},
    {.name = "integer-select",
     .removes = "a SELECT of INT32 values, as before a Keras embedding",
     .does = "multiplies each branch by 0 or 1, and adds them",
     .at_op = select_by_products},
    {.name = "tile-as-resize",
     .removes = "a TILE, as in an upsampling",
     .does = "repeats the values with RESIZE_NEAREST_NEIGHBOR",
     .at_op = tile_as_resize},
    {.name = "pad-with-zero",
     .removes = "a PADV2 of zeros, or between a ReLU and a max pool",
     .does = "writes it as PAD",
     .at_op = pad_with_zero},
};

}  // namespace

std::span<const Rewrite> equivalent_rewrites() { return kEquivalentRewrites; }

}  // namespace tfa
