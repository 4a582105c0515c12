// Ops that the delegate reads as another computation than the model's. The facts are in each
// parser's Parse in model_builder.cc, and in transformations/, under gpu/common of LiteRT f674577.
#include <algorithm>
#include <cstring>

#include "targets/gpu/start.h"
#include "targets/kit/positions.h"

namespace tfa::gpu {
namespace reading {
namespace {

Obstacle ignored(bool is_set, std::string_view option, std::string_view remedy = {}) {
  return is_set ? Obstacle{concat("it ignores ", option), remedy} : Obstacle{};
}

// Whether the slices along the first dimension are seen to differ, in a bounded look.
bool varies_by_batch(const Tensor& constant) {
  const int32_t batch = Layout(constant).batch;
  const FileRange data = constant.data();
  if (batch <= 1) return false;
  const FileRange second = data.subspan(data.size() / static_cast<size_t>(batch), 4 * kHeadBytes);
  return !same_bytes(data.first(second.size()), second);
}

// A constant is aligned at its last dimension and has no batch. A computed tensor's first dimension
// is its batch, whatever the other's rank.
Obstacle aligned(const Node& n, size_t position) {
  const Tensor input = n.stored(position);
  if (input.is_constant()) {
    return unless_shapes(input.rank() != n.out().rank() || !varies_by_batch(input),
                         "it reads only the first slice of its constant", input)
        .cured_by(kGiveThemFour);
  }
  return unless_shapes(input.rank() >= n.out().rank() || Layout(input).batch == 1,
                       "it broadcasts an input of lower rank along the wrong dimension", input,
                       n.out())
      .cured_by(kGiveThemFour);
}

Obstacle binary(const Node& n) { return first_of({aligned(n, 0), aligned(n, 1)}); }

Obstacle select(const Node& n) { return n.out().rank() == 3 ? aligned(n, 2) : Obstacle{}; }

Obstacle matmul(const Node& n) {
  constexpr std::string_view kTranspose =
      "Give it an input that is already transposed, and check that the converter keeps it so.";
  const auto& options = n.options<fb::BatchMatMulOptions>();
  const Tensor left = n.stored(0);
  const Tensor right = n.stored(1);
  const auto matrices = [](const Tensor& of) {
    return int64_t{Layout(of).batch} * Layout(of).height;
  };
  const bool pairs_up =
      right.rank() >= 3 && matrices(left) == matrices(right) && matrices(left) == matrices(n.out());
  return first_of(
      {ignored(options.adj_x(), "adj_x", kTranspose), ignored(options.adj_y(), "adj_y", kTranspose),
       unless_shapes(right.is_constant() || pairs_up,
                     "it needs 3 or 4 dimensions and equal batches in both inputs", left, right)
           .cured_by("Tile or reshape its inputs so that their batch dimensions are equal.")});
}

// The parser aligns the axis at the last dimension, and does not count a negative one from the end.
Obstacle cumsum(const Node& n) {
  const auto& options = n.options<fb::CumsumOptions>();
  if (options.exclusive()) return ignored(true, "`exclusive`");
  if (options.reverse()) return ignored(true, "`reverse`");
  const auto axes = n.values(1);
  if (!axes) return {};
  const Tensor input = n.stored(0);
  const int64_t axis = (*axes)[0];
  const int64_t taken = axis + 4 - static_cast<int64_t>(input.rank());
  Layout layout(input);
  const int32_t& meant = layout.along(axis, input.rank());
  if (taken >= 0) {
    const int32_t& used = layout.along(taken, 4);
    if (&used == &meant || (used == 1 && meant == 1)) return {};
  }
  return {concat("it takes axis ", axis, " of ", Bracketed{input.shape()}, " for another"),
          "Sum along an axis of 1 or more, counted from the start."};
}

Obstacle gather(const Node& n) {
  return ignored(n.options<fb::GatherOptions>().batch_dims() != 0, "batch_dims");
}

// Unlike the other reductions, it gets no reshape of its result.
Obstacle mean(const Node& n) {
  const auto axes = n.values(1);
  if (!axes) return {};
  Layout reduced(n.stored(0));
  for (const int64_t axis : *axes) reduced.along(axis, n.stored(0).rank()) = 1;
  return unless_shapes(reduced == Layout(n.out()), "it ignores that keep_dims is false",
                       n.stored(0), n.out())
      .cured_by("Keep the dimensions, and reshape the result.");
}

Obstacle pad(const Node& n) {
  const Tensor value = n.stored(at::kPadValue);
  return first_of({shifted_padding(n), merged_padding(n),
                   unless(pads_with_zero(n) || value.type() == Type::FLOAT32 ||
                              absorbs_padding(n) == Op::MAX_POOL_2D,
                          "it reads its padding value as a FLOAT32, which it is not")});
}

Obstacle softmax(const Node& n) {
  return unless_shapes(n.stored(0).rank() != 1 || n.stored(0).elements() == 1,
                       "it takes its only dimension for the batch", n.stored(0))
      .cured_by("Reshape its input to [1, N].");
}

// For SAME, the delegate crops what a plain convolution of the same input would pad.
Obstacle transposed_convolution(const Node& n) {
  const auto& options = n.options<fb::TransposeConvOptions>();
  const auto crops_alike = [&](size_t axis, int64_t stride) {
    const int64_t last = int64_t{n.stored(Role::kInput).shape().at_or(axis, 1)} - 1;
    const int64_t kernel = n.stored(Role::kWeights).shape().at_or(axis, 1);
    const int64_t excess = (last * stride) + kernel - n.out().shape().at_or(axis, 1);
    return stride <= 0 || std::max<int64_t>(excess, 0) / 2 ==
                              std::max<int64_t>(kernel - (last % stride) - 1, 0) / 2;
  };
  return first_of(
      {ignored(!range_applies(options.fused_activation_function(), n.out()), "its fused activation",
               "Apply the activation with an op of its own."),
       unless_shapes(options.padding() != fb::Padding::SAME ||
                         (crops_alike(1, options.stride_h()) && crops_alike(2, options.stride_w())),
                     "it shifts the result of SAME padding at these sizes", n.stored(Role::kInput),
                     n.out())
           .cured_by("Pad as VALID, and slice the result.")});
}

const RuleTable<OpCheck>& checks() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD, DIV, FLOOR_DIV, FLOOR_MOD, LOGICAL_AND, MAXIMUM, MINIMUM, MUL, POW, SQUARED_DIFFERENCE,
        SUB, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL}, binary},
      {{MIRROR_PAD, PAD, PADV2}, pad},
      {{SELECT, SELECT_V2}, select},
      {{BATCH_MATMUL}, matmul},
      {{CUMSUM}, cumsum},
      {{GATHER}, gather},
      {{MEAN}, mean},
      {{SOFTMAX}, softmax},
      {{TRANSPOSE_CONV}, transposed_convolution},
  });
  // clang-format on
  return table;
}

}  // namespace
}  // namespace reading

bool pads_with_zero(const Node& n) {
  const Tensor value = n.stored(at::kPadValue);
  const Bytes data = value.data().first(sizeof(float)).read();
  if (data.empty()) return true;
  if (is(value, kQ8)) return Integers(value.type(), data, 1)[0] == zero_point_of(value);
  return all_zero(data);
}

std::optional<Op> absorbs_padding(const Node& n) {
  const auto readers = n.around.links().consumers(n.op.output());
  const Layout from(n.stored(0));
  const Layout to(n.out());
  // Between quantized ops, the delegate puts one that rounds.
  if (n.op.builtin() == Op::MIRROR_PAD || readers.size() != 1 || !is(n.out(), kF16Or32) ||
      n.out().rank() != 4 || from == to || from.batch != to.batch || from.channels != to.channels) {
    return std::nullopt;
  }
  const Op next = n.graph.op(readers[0]).builtin();
  const bool has_window = next == Op::AVERAGE_POOL_2D || next == Op::MAX_POOL_2D ||
                          next == Op::CONV_2D || next == Op::DEPTHWISE_CONV_2D;
  return has_window ? std::optional(next) : std::nullopt;
}

// The delegate moves a padding of the height and width into the window of the op that follows.
Obstacle merged_padding(const Node& n) {
  constexpr std::string_view kKeepApart = "Multiply the padded tensor by 1.";
  const std::optional<Op> next = absorbs_padding(n);
  if (next == Op::AVERAGE_POOL_2D) {
    return {"it merges into the AVERAGE_POOL_2D after it, which then leaves the padding out",
            kKeepApart};
  }
  return unless(!next || next == Op::MAX_POOL_2D || pads_with_zero(n),
                "it merges into the convolution after it, which then pads with zeros", kKeepApart);
}

Obstacle shifted_padding(const Node& n) {
  return unless_shapes(n.out().rank() != 3 || Layout(n.out()).batch == 1,
                       "it shifts the first of 3 dimensions by one", n.stored(0), n.out())
      .cured_by(kGiveThemFour);
}

Obstacle misreading(const Node& n) { return ask(reading::checks(), n); }

}  // namespace tfa::gpu
