// Equal forms of ops that a GPU backend takes and then gets wrong.
#include <algorithm>
#include <limits>

#include "edit/rewrite.h"
#include "edit/rewrites/equivalent.h"
#include "edit/rewrites/moving.h"
#include "model/values/values.h"

namespace tfa {
namespace moving {
namespace {

using Activation = fb::ActivationFunctionType;
constexpr std::string_view kActivation = "fused_activation_function";

// INT4 weights become INT8 ones of the same values.
std::optional<TensorId> with_zero_column(OpSite& s, const Tensor& filter) {
  const StoredValues stored(s.pass.model.stored(), filter);
  if (!stored.problem().empty() || stored.size() == 0) return std::nullopt;
  const bool is_float = filter.type() == Type::FLOAT32;
  const Bytes data = stored.bytes();
  const Integers steps(filter.type(), data, is_float ? 0 : stored.size());
  Sizes shape = sizes_of(filter.shape());
  const size_t size = stored.size() * (is_float ? sizeof(float) : 1);
  const size_t row = size / static_cast<size_t>(shape[0]);
  std::vector<uint8_t> bytes(2 * size);
  for (size_t i = 0; i < size; ++i)
    bytes[i + (i / row * row)] = is_float ? data[i] : static_cast<uint8_t>(steps[i]);
  shape[2] = 2;
  const TensorId wide = s.constant(is_float ? Type::FLOAT32 : Type::INT8, shape, std::move(bytes));
  s.planned(wide).new_scales.reset();
  s.planned(wide).quantization = s.planned(s.op.input(1)).quantization;
  return wide;
}

// SAME pads a window of two only at the end. A slice before the layer would cost less, but helps
// only with a stride, and changes how a dynamic-range layer rounds its input.
bool widen_kernel(OpSite& s) {
  const Tensor filter = s.in(1);
  const Ints shape = filter.shape();
  if ((!s.is(Op::CONV_2D) && !s.is(Op::DEPTHWISE_CONV_2D)) || !filter.is_constant() ||
      !filter.is_plain() || shape.size() != kGpuRank || shape[1] != 1 || shape[2] != 1 ||
      !(kF32 | kI8 | kI4).has(filter.type()) || filter.quantization().has_blocks() ||
      !all_zero(filter.quantization().zero_points().bytes()) || !has_room_for_new_weights(s)) {
    return false;
  }
  const auto& options = s.op.options<fb::Conv2DOptions>();
  const bool is_strided = s.is(Op::CONV_2D) && (options.stride_h() > 1 || options.stride_w() > 1);
  if (!is_strided && shape[3] == s.in(0).shape().at_or(3, 0)) return false;
  if (s.is(Op::CONV_2D) && filter.type() == Type::FLOAT32) return false;
  if (!s.pass.stand_ins.contains(s.op.input(1))) {
    const std::optional<TensorId> wide = with_zero_column(s, filter);
    if (!wide) return false;
    s.pass.stand_ins[s.op.input(1)] = *wide;
  }
  PlannedOp& op = s.write_original();
  op.inputs[1] = s.pass.stand_ins[s.op.input(1)];
  op.options.set("padding", fb::Padding::SAME).set("dilation_w_factor", 1);
  return true;
}

// Writes the op itself without its fused activation, and returns its result.
TensorId write_unfused(OpSite& s) {
  const TensorId result = s.tensor_like(s.op.output(), s.shape(s.op.output()));
  s.planned(result).signature = s.planned(s.op.output()).signature;
  PlannedOp& op = s.write_original();
  op.outputs = {result};
  if (op.options.stored.find(kActivation)) op.options.set(kActivation, Activation::NONE);
  return result;
}

bool separate_activation(OpSite& s) {
  constexpr std::pair<Activation, Op> kOps[] = {{Activation::RELU, Op::RELU},
                                                {Activation::RELU6, Op::RELU6},
                                                {Activation::RELU_N1_TO_1, Op::RELU_N1_TO_1}};
  if (!s.is(Op::TRANSPOSE_CONV) || !is_movable(s.out())) return false;
  const Activation fused = s.op.options<fb::TransposeConvOptions>().fused_activation_function();
  const auto* row = std::ranges::find(kOps, fused, &std::pair<Activation, Op>::first);
  if (row == std::end(kOps)) return false;
  s.write(row->second, {write_unfused(s)}, s.op.output());
  return true;
}

bool separate_bias(OpSite& s) {
  if (!s.is(Op::FULLY_CONNECTED) || s.in(1).is_constant() || s.in(2).rank() != 1 ||
      s.in(2).type() != Type::FLOAT32 || s.out().type() != Type::FLOAT32) {
    return false;
  }
  const TensorId result = write_unfused(s);
  s.written.back().inputs[2] = -1;
  s.write(Op::ADD, {result, s.op.input(2)}, s.op.output())
      .options.set(kActivation,
                   s.op.options<fb::FullyConnectedOptions>().fused_activation_function());
  return true;
}

bool separate_padding(OpSite& s) {
  if ((!s.is(Op::PAD) && !s.is(Op::PADV2)) || s.out().type() != Type::FLOAT32) return false;
  const auto readers = s.pass.links.consumers(s.op.output());
  if (readers.size() != 1) return false;
  const Op next = s.pass.graph.op(readers[0]).builtin();
  const bool is_convolution = next == Op::CONV_2D || next == Op::DEPTHWISE_CONV_2D;
  if (next != Op::AVERAGE_POOL_2D && !(is_convolution && s.is(Op::PADV2))) return false;
  const TensorId one = s.constant(Type::FLOAT32, {}, bytes_of_values(std::vector{1.0F}));
  s.write(Op::MUL, {write_unfused(s), one}, s.op.output());
  return true;
}

bool crop_transposed(OpSite& s) {
  const auto& options = s.op.options<fb::TransposeConvOptions>();
  if (!s.is(Op::TRANSPOSE_CONV) || options.padding() != fb::Padding::SAME ||
      !s.has_fixed_shapes() || !is_movable(s.out()) || s.out().rank() != kGpuRank) {
    return false;
  }
  Window window(s.shape(s.op.output()));
  Sizes whole = window.counts;
  uint64_t count = s.out().elements();
  for (const size_t axis : {1, 2}) {
    const int64_t stride = axis == 1 ? options.stride_h() : options.stride_w();
    const int64_t reach =
        ((s.in(2).shape().at_or(axis, 1) - 1) * stride) + s.in(1).shape().at_or(axis, 1);
    if (reach <= whole[axis]) continue;
    count =
        saturating_mul(count / static_cast<uint64_t>(whole[axis]), static_cast<uint64_t>(reach));
    if (count > INT32_MAX) return false;
    window.begins[axis] = static_cast<int32_t>((reach - whole[axis]) / 2);
    whole[axis] = static_cast<int32_t>(reach);
  }
  const TensorId full = s.tensor_like(s.op.output(), whole);
  const TensorId shape = s.int32s(whole);
  PlannedOp& op = s.write_original();
  op.inputs[0] = shape;
  op.outputs = {full};
  op.options.set("padding", fb::Padding::VALID);
  const std::optional<TensorId> result = sliced(s, full, whole, window);
  if (result) deliver(s, *result, s.op.output());
  return result.has_value();
}

bool scale_each_row(OpSite& s) {
  const Tensor table = s.in(1);
  const Quantization stored = table.quantization();
  if (!s.is(Op::EMBEDDING_LOOKUP) || !table.is_constant() || !table.is_plain() ||
      table.rank() != 2 || table.elements() == 0 || stored.scales().size() != 1 ||
      !all_zero(stored.zero_points().bytes()) || s.out().type() != Type::FLOAT32 ||
      table.data().size() != table.dense_bytes()) {
    return false;
  }
  const auto rows = static_cast<size_t>(table.shape()[0]);
  const TensorId twin = s.tensor_like(s.op.input(1), s.shape(s.op.input(1)));
  s.planned(twin).buffer = s.planned(s.op.input(1)).buffer;
  s.planned(twin).new_scales =
      Scales{std::vector<float>(rows, stored.scales()[0]), std::vector<int64_t>(rows)};
  s.write_original().inputs[1] = twin;
  return true;
}

bool isolate_axis(OpSite& s) {
  if ((!s.is(Op::ARG_MAX) && !s.is(Op::CUMSUM) && !s.is(Op::REVERSE_V2)) ||
      !has_movable_operands(s)) {
    return false;
  }
  const std::optional<Integers> axes = s.values(s.op.input(1));
  const Sizes shape = s.shape(s.op.input(0));
  if (!axes || axes->size() != 1) return false;
  const size_t axis = axis_from_start((*axes)[0], shape.size());
  if (axis >= shape.size()) return false;
  Sizes view{1, product(shape, 0, axis), shape[axis], product(shape, axis + 1)};
  if (view == shape && (*axes)[0] == 2) return false;
  const std::vector<TensorId> inputs{s.reshaped(s.op.input(0), view), s.int32s({2})};
  if (s.is(Op::ARG_MAX)) view.erase(view.begin() + 2);
  write_in_shape(s, inputs, view, s.original.options);
  return true;
}

// Of equal values TOPK_V2 takes the first, so it never takes one that is appended.
bool fill_last_slice(OpSite& s) {
  constexpr int32_t kSlice = 4;
  constexpr int32_t kMostFilledRows = 1 << 20;  // bounds the constant
  if (!s.is(Op::TOPK_V2) || !has_movable_operands(s) || s.in(0).type() != Type::FLOAT32 ||
      s.in(0).rank() == 0 || s.op.outputs().size() != 2) {
    return false;
  }
  const Sizes shape = s.shape(s.op.input(0));
  const int32_t rows = product(shape, 0, shape.size() - 1);
  const int32_t missing = kSlice - (shape.back() % kSlice);
  if (missing == kSlice || int64_t{rows} * (int64_t{shape.back()} + missing) > INT32_MAX ||
      rows > kMostFilledRows) {
    return false;
  }
  const std::vector lowest(static_cast<size_t>(rows) * static_cast<size_t>(missing),
                           -std::numeric_limits<float>::infinity());
  const TensorId input = s.reshaped(s.op.input(0), {1, 1, rows, shape.back()});
  const TensorId tail = s.constant(Type::FLOAT32, {1, 1, rows, missing}, bytes_of_values(lowest));
  const TensorId whole = s.tensor_like(input, {1, 1, rows, shape.back() + missing});
  s.write(Op::CONCATENATION, {input, tail}, whole).options.set("axis", 3);
  Sizes filled = shape;
  filled.back() += missing;
  const TensorId searched = s.reshaped(whole, filled);
  s.write_original().inputs[0] = searched;
  return true;
}

constexpr Rewrite kLayerFormRewrites[] = {
    {.name = "wider-kernel",
     .removes = "a 1x1 convolution whose stride, groups or depth multiplier is misread",
     .does = "adds a column of zeros to its kernel, which doubles its weights and MACs",
     .at_op = widen_kernel},
    {.name = "separate-activation",
     .removes = "a TRANSPOSE_CONV's fused activation",
     .does = "writes it as an op",
     .at_op = separate_activation},
    {.name = "separate-bias",
     .removes = "the bias of a FULLY_CONNECTED with computed weights",
     .does = "writes it as an ADD",
     .at_op = separate_bias},
    {.name = "separate-padding",
     .removes = "a PAD that a delegate merges into the op after it",
     .does = "multiplies the padded tensor by 1",
     .at_op = separate_padding},
    {.name = "crop-afterwards",
     .removes = "a TRANSPOSE_CONV with SAME padding",
     .does = "pads as VALID, and slices the result",
     .at_op = crop_transposed},
    {.name = "row-scales",
     .removes = "an embedding table with one scale",
     .does = "repeats the scale for each row",
     .at_op = scale_each_row},
    {.name = "inner-axis",
     .removes = "an ARG_MAX, CUMSUM or REVERSE_V2 whose axis is misread",
     .does = "reshapes so that the axis is the third of four",
     .at_op = isolate_axis},
    {.name = "whole-slices",
     .removes = "a float TOPK_V2 over a dimension that is no multiple of 4",
     .does = "appends -inf to its input",
     .at_op = fill_last_slice},
};

}  // namespace
}  // namespace moving

std::span<const Rewrite> layer_form_rewrites() { return moving::kLayerFormRewrites; }

}  // namespace tfa
