// What only one of the delegate's two backends lacks. The facts are in gl/kernels/, delegate.cc
// and common/selectors/operation_selector.cc under gpu/ of LiteRT f674577.
#include <algorithm>

#include "targets/gpu/start.h"

namespace tfa::gpu {
namespace backends {
namespace {

Obstacle no_kernel(const Node& /*n*/) { return {"it has no kernel for this op"}; }

// Otherwise the op becomes a convolution, a reshape or a rounding.
Obstacle matmul(const Node& n) { return is_computed(n.stored(1)) ? no_kernel(n) : Obstacle{}; }
Obstacle unpack(const Node& n) { return n.op.outputs().size() > 1 ? no_kernel(n) : Obstacle{}; }
Obstacle dequantize(const Node& n) {
  return unless(!n.stored(0).is_constant(), "it cannot dequantize a constant");
}

// Sparse weights are made dense as the delegate starts, and a DEQUANTIZE has its own rule.
Obstacle constant_weights(const Node& n) {
  if (!is_computed(n.stored(1))) return {};
  const auto maker = n.around.links().producer(n.op.input(1));
  return unless(maker != kNoOp && is_conversion(n.graph.op(maker)), "its weights are computed");
}

// One channel in and out for each group makes it a depthwise convolution.
Obstacle convolution(const Node& n) {
  const int32_t channels = Layout(n.stored(0)).channels;
  const int32_t in_group = Layout(n.stored(1)).channels;
  const bool is_depthwise = in_group == 1 && channels == Layout(n.out()).channels;
  return first_of({constant_weights(n), unless_shapes(in_group == channels || is_depthwise,
                                                      "it has groups", n.stored(0), n.stored(1))});
}

// A constant of zeros beside one other input becomes a padding.
Obstacle concatenation(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    const Tensor input = n.stored(i);
    if (!input.is_constant()) continue;
    const Bytes start = input.data().first(kHeadBytes).read();
    if (n.op.inputs().size() != 2 ||
        std::ranges::any_of(start, [](auto byte) { return byte != 0; }))
      return {"one of its inputs is a constant"};
  }
  return {};
}

// For ADD and MUL, the parser puts the smaller input second.
Obstacle broadcast(const Node& n) {
  const Op op = n.op.builtin();
  const bool commutes = op == Op::ADD || op == Op::MUL;
  const Tensor left = n.stored(0);
  const Tensor right = n.stored(1);
  if (left.is_constant() || right.is_constant()) {
    const Tensor& constant = left.is_constant() ? left : right;
    return unless_shapes(commutes || constant.elements() == 1 || is_vector(constant),
                         "its constant is neither a scalar nor a vector", constant);
  }
  Layout a(left);
  Layout b(right);
  if (commutes && a.height <= b.height && a.width <= b.width && a.channels == b.channels)
    std::swap(a, b);
  const auto spreads = [](int32_t to, int32_t from) { return from == to || from == 1; };
  const bool fits = op == Op::MUL
                        ? spreads(a.height, b.height) && spreads(a.width, b.width) &&
                              spreads(a.channels, b.channels)
                        : a == b || (b.height == 1 && b.width == 1 && a.channels == b.channels);
  return unless_shapes(fits, "it cannot broadcast these inputs", left, right);
}

Obstacle mean(const Node& n) {
  const auto axes = n.values(1);
  if (!axes) return {};
  unsigned averaged = 0;  // a bit for each of 4 axes
  for (const int64_t axis : *axes) averaged |= 1U << (axis & 3);
  if (n.stored(0).rank() == 4 && averaged == 0b0110) return {};
  return {concat("it averages axes ", *axes, " of ", Bracketed{n.stored(0).shape()},
                 ", and the kernel takes only axes 1 and 2 of 4")};
}

Obstacle pad(const Node& n) {
  return unless_shapes(n.stored(0).rank() == 4, "it pads only 4 dimensions", n.stored(0));
}

Obstacle resize(const Node& n) {
  const Layout from(n.stored(0));
  const Layout to(n.out());
  return unless_shapes(from.height <= to.height && from.width <= to.width,
                       "it cannot make an image smaller", n.stored(0), n.out());
}

Obstacle split(const Node& /*n*/) {
  return {"without OpenCL it stays on the CPU, and only the largest partition is delegated",
          "Use a SLICE of 3 or 4 dimensions for each part."};
}

Obstacle padding_value(const Node& n) {
  return unless(pads_with_zero(n) || absorbs_padding(n).has_value(),
                "without OpenCL, the OpenGL backend pads with zeros in place of its value");
}

// With constant weights, the parser adds no reshape of the result.
Obstacle folded_rows(const Node& n) {
  Layout kept(n.stored(0));
  kept.channels = Layout(n.out()).channels;
  return unless_shapes(!n.stored(1).is_constant() || kept == Layout(n.out()),
                       "the OpenCL backend may compute wrong values, since it does not merge the "
                       "leading dimensions",
                       n.stored(0), n.out())
      .cured_by("Reshape its input to 2 dimensions, or set keep_num_dims.");
}

using enum fb::BuiltinOperator;

// clang-format off
const RuleTable<OpCheck>& opencl() {
  static const RuleTable<OpCheck> table({{{FLOOR, FLOOR_DIV, FLOOR_MOD}, no_kernel}});
  return table;
}

const RuleTable<OpCheck>& opengl() {
  static const RuleTable<OpCheck> table({
      {{CAST, CUMSUM, GATHER, LOGICAL_AND, ONE_HOT, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD, SELECT,
        SELECT_V2, SIGN, SUM, TRANSPOSE, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER,
        GREATER_EQUAL}, no_kernel},
      {{ADD, DIV, FLOOR_DIV, FLOOR_MOD, MAXIMUM, MINIMUM, MUL, POW, SQUARED_DIFFERENCE, SUB}, broadcast},
      {{DEPTHWISE_CONV_2D, FULLY_CONNECTED, TRANSPOSE_CONV}, constant_weights},
      {{MIRROR_PAD, PAD, PADV2}, pad},
      {{RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR}, resize},
      {{BATCH_MATMUL}, matmul},
      {{CONCATENATION}, concatenation},
      {{CONV_2D}, convolution},
      {{DEQUANTIZE}, dequantize},
      {{MEAN}, mean},
      {{UNPACK}, unpack},
  });
  return table;
}

const RuleTable<OpCheck>& caveats() {
  static const RuleTable<OpCheck> table({
      {{SPLIT, SPLIT_V}, split},
      {{FULLY_CONNECTED}, folded_rows},
      {{PADV2}, padding_value},
  });
  return table;
}
// clang-format on

}  // namespace
}  // namespace backends

Obstacle opencl_failure(const Node& n) { return ask(backends::opencl(), n); }
Obstacle opengl_failure(const Node& n) { return ask(backends::opengl(), n); }
Obstacle backend_caveat(const Node& n) { return ask(backends::caveats(), n); }

}  // namespace tfa::gpu
