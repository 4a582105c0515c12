// These rows run only once the reference kernel's row has let the op pass.
#include "targets/micro/kernels/cmsis_nn.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/layers/lstm.h"

namespace tfa::micro {
namespace {

constexpr std::string_view kUseFourAxes =
    "Reshape to at most 4 dimensions around this op, or build it with the reference kernel.";
constexpr std::string_view kQuantizeSymmetrically =
    "Quantize again with a current converter, or build this op with the reference kernel.";

Obstacle on_cmsis_nn(Obstacle obstacle, std::string_view remedy) {
  if (obstacle) obstacle.reason.insert(0, "with CMSIS-NN, ");
  return std::move(obstacle).cured_by(remedy);
}

Obstacle centred_ends(const Node& n) {
  return on_cmsis_nn(first_of({int16_is_centred(n.in(0), Reads::kFirst),
                               int16_is_centred(n.out(), Reads::kFirst)}),
                     kQuantizeSymmetrically);
}

Obstacle cmsis_add_scales(const Node& n) {
  return first_of({centred_ends(n),
                   on_cmsis_nn(int16_is_centred(n.in(1), Reads::kFirst), kQuantizeSymmetrically)});
}

template <NodeCheck kCheck>
Obstacle checked_by_cmsis_nn(const Node& n) {
  return on_cmsis_nn(kCheck(n), {});
}

Obstacle four_axes_at_most(const Node& n) {
  return on_cmsis_nn(first_of({rank_within(n.in(0), 0, 4), rank_within(n.in(1), 0, 4),
                               rank_within(n.out(), 0, 4)}),
                     kUseFourAxes);
}

Obstacle cmsis_extremum_operands(const Node& n) {
  return four_axes_at_most(n).on_invoke().cured_by(
      "The converter removes reshapes around this op. Give its inputs at most 4 dimensions where "
      "they are made, or build this op with the reference kernel.");
}

Obstacle cmsis_conv_operands(const Node& n) {
  if (Obstacle found =
          first_of({rank_within(n.in(0), 4, 4), rank_within(n.in(Role::kWeights), 4, 4),
                    rank_within(n.out(), 4, 4)}))
    return on_cmsis_nn(std::move(found), kBadShape.remedy);
  const Ints input = n.in(0).shape();
  const Ints filter = n.in(Role::kWeights).shape();
  const Ints output = n.out().shape();
  const bool knows_groups =
      is(n.in(0), kF32) || (is(n.in(0), kI8) && is(n.in(Role::kWeights), kI8));
  return first_of(
      {on_cmsis_nn(require(input[0] == output[0], "the batch sizes of input ", Bracketed{input},
                           " and output ", Bracketed{output}, " must be the same"),
                   kFixShapes),
       on_cmsis_nn(require(filter[3] > 0 && input[3] % filter[3] == 0, "the channels of filter ",
                           Bracketed{filter}, " must divide those of input ", Bracketed{input}),
                   kBadShape.remedy),
       on_cmsis_nn(
           require(knows_groups || input[3] == filter[3], "the kernel for ", n.in(0).type(),
                   " activations with ", n.in(Role::kWeights).type(), " weights ignores groups"),
           "Quantize this op to int8, or build it with the reference kernel.")
           .wrong_values()});
}

Obstacle cmsis_dense_types(const Node& n) {
  return on_cmsis_nn(when(is(n.in(0), kI16), bias_is_read_as(n.in(Role::kBias), Type::INT64)),
                     "Convert without _experimental_full_integer_quantization_bias_type, or build "
                     "this op with the reference kernel.")
      .wrong_values();
}

Obstacle cmsis_dense_scales(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  const Slot weights = n.in(Role::kWeights);
  const bool is_int8 = is(n.in(0), kI8) && is(weights, kI8);
  const bool has_channel_scales = has_scales_and_zero_points(weights) && is_per_channel(weights);
  const int32_t depth = weights.shape().at_or(weights.rank() - 1, 0);
  const bool runs_as_conv = n.out().rank() > 2 && depth % 4 == 0;
  const bool drops_zero_point = !has_channel_scales && (!is_int8 || runs_as_conv);
  return first_of(
      {on_cmsis_nn(require(is_int8 || !has_channel_scales,
                           "weights with a scale for each channel need "
                           "INT8 activations, and these are ",
                           n.in(0).type()),
                   "Convert with _experimental_disable_per_channel_quantization_for_dense_layers, "
                   "or build this op with the reference kernel."),
       centred_ends(n),
       on_cmsis_nn(when(drops_zero_point, zero_point_is(weights, 0)), kQuantizeSymmetrically)
           .wrong_values()});
}

// The INT8 kernel writes out rows a whole stride at a time, so it loses step if the padding ends
// within one. With more than 16 input channels and strides up to 2, another routine runs.
Obstacle rows_stay_in_step(const Node& n) {
  const auto& options = n.options<fb::TransposeConvOptions>();
  const int64_t stride = options.stride_h();
  const bool runs_as_conv =
      n.in(Role::kInput).shape().at_or(3, 0) > 16 && stride <= 2 && options.stride_w() <= 2;
  if (!is(n.in(Role::kInput), kI8) || runs_as_conv || stride <= 0 ||
      options.padding() != fb::Padding::SAME)
    return {};
  const int64_t height = n.out().shape().at_or(1, 0);
  const int64_t covered =
      ((height - 1) / stride * stride) + n.in(Role::kWeights).shape().at_or(1, 0);
  const int64_t padding = std::max<int64_t>(covered - height, 0) / 2;
  return on_cmsis_nn(require(padding % stride == 0, "the INT8 kernel misplaces rows: filter ",
                             Bracketed{n.in(Role::kWeights).shape()}, " and output ",
                             Bracketed{n.out().shape()}, " give a top padding of ", padding,
                             ", which is no multiple of the stride, ", stride),
                     "Use VALID padding and crop the result, or a CMSIS-NN that has commit "
                     "4a8f5b5d, or build this op with the reference kernel.")
      .wrong_values();
}

Obstacle cmsis_transpose_conv_operands(const Node& n) {
  return first_of(
      {on_cmsis_nn(unless(!is(n.in(Role::kInput), kI16) || n.in(Role::kBias).exists(),
                          "the INT16 kernel reads its absent bias through a null pointer"),
                   "Give the layer a bias that is not all zeros (the converter drops that), or "
                   "build this op with the reference kernel.")
           .aborts(),
       rows_stay_in_step(n)});
}

Obstacle cmsis_transpose_conv_scales(const Node& n) {
  const auto activation = n.options<fb::TransposeConvOptions>().fused_activation_function();
  return on_cmsis_nn(unless(!is(n.out(), kScaled) || range_applies(activation, n.out()),
                            "the quantized kernel skips the fused activation"),
                     "Quantize to int8 with the converter, whose scales leave nothing to clamp, or "
                     "build this op with the reference kernel.")
      .wrong_values();
}

Obstacle cmsis_pad_operands(const Node& n) {
  const bool has_fifth_axis = n.out().rank() > 4 && n.out().shape()[0] != 1;
  return on_cmsis_nn(unless(!is(n.in(0), kI8) || !has_fifth_axis,
                            "the INT8 kernel ignores all but the last 4 dimensions"),
                     kUseFourAxes)
      .wrong_values();
}

Obstacle cmsis_transpose_operands(const Node& n) {
  if (!is(n.in(0), kI8)) return {};
  const Ints input = n.in(0).shape();
  const Integers order = as_int32(n.in(at::kPermutation));
  const bool keeps_matrix =
      input.size() == 2 && std::min(input[0], input[1]) > 1 && order.size() == 2 && order[0] == 0;
  return first_of({on_cmsis_nn(unless(input.size() <= 4,
                                      "the INT8 kernel writes nothing for more than 4 dimensions"),
                               kUseFourAxes),
                   on_cmsis_nn(unless(!keeps_matrix, "the INT8 kernel always swaps 2 dimensions"),
                               "Remove this op: its permutation changes nothing.")})
      .wrong_values();
}

Obstacle stored_weights(const Slot& slot) {
  return on_cmsis_nn(is_stored_constant(slot),
                     "Store the weights as constants, or build this op with the reference kernel.");
}

Obstacle cmsis_lstm_operands(const Node& n) {
  for (const size_t first : {lstm::kInputWeights, lstm::kRecurrentWeights, lstm::kBiases}) {
    for (size_t gate = 0; gate < kLstmGates; ++gate) {
      if (Obstacle found = stored_weights(n.in(first + gate))) return found;
    }
  }
  // Over a whole sequence, starting afresh is mostly what is meant. One step is a stream.
  const bool is_time_major = n.options<fb::UnidirectionalSequenceLSTMOptions>().time_major();
  const bool is_stream = n.in(0).shape().at_or(is_time_major ? 0 : 1, 0) == 1;
  return on_cmsis_nn(unless(is(n.in(0), kF32) || !is_stream,
                            "the quantized kernel forgets its state between invocations, and it "
                            "gets one time step in each"),
                     "Pass the whole sequence at once, or build this op with the reference kernel.")
      .wrong_values();
}

Obstacle mve_svdf_operands(const Node& n) {
  return when(is(n.in(0), kI8), stored_weights(n.in(Role::kWeights)));
}

// MVE has a routine for inputs of one row, which takes columns that no window reaches for padding.
Obstacle mve_conv_operands(const Node& n) {
  const auto& options = n.options<fb::Conv2DOptions>();
  const Ints input = n.in(0).shape();
  const Ints filter = n.in(Role::kWeights).shape();
  const int64_t stride = options.stride_w();
  const bool is_point = filter[2] == 1 && options.dilation_h_factor() == 1;
  const bool is_row = is(n.in(0), kI8) && input[1] == 1 && filter[1] == 1 && !is_point &&
                      options.dilation_w_factor() == 1 && input[3] == filter[3] &&
                      stride * input[3] % 4 == 0;
  const int64_t unread = input[2] - ((n.out().shape()[2] - int64_t{1}) * stride) - filter[2];
  return on_cmsis_nn(require(!is_row || unread <= (is(n.in(Role::kWeights), kI4) ? 1 : 0),
                             "the MVE kernel for one row needs windows that end with the input, "
                             "and they leave ",
                             unread, " of its ", input[2], " columns"),
                     "Crop the input by that much, or build this op with the reference kernel.")
      .wrong_values();
}

// The kernel sums exp(logit - largest logit) over a row, and asserts that the sum is below 512.
Obstacle softmax_sum_fits(const Node& n) {
  constexpr int64_t kLimit = 512;
  const int64_t depth = n.in(0).shape().at_or(n.in(0).rank() - 1, 0);
  if (!is(n.out(), kI8) || depth < kLimit) return {};
  const double widest = 255 * scale_in_use(n.in(0)) * n.options<fb::SoftmaxOptions>().beta();
  const double least_sum = 1 + (static_cast<double>(depth - 1) * std::exp(-widest));
  Obstacle found{
      concat("the INT8 kernel cannot take ", kLimit,
             " or more nearly equal logits, and its input has shape ", Bracketed{n.in(0).shape()}),
      "Output the logits with `edit --cut-to`, or keep this op in float with ai-edge-quantizer's "
      "no_quantize.",
      Obstacle::Effect::kAborts};
  found.is_conditional = least_sum < kLimit;
  return found;
}

// Counts and shapes are left to the reference kernel's row.
KernelTable further_demands(KernelRows rows) {
  for (Kernel& row : rows) {
    row.inputs = row.outputs = at_least(0);
    row.shapes = Shapes::kChecked;
  }
  return KernelTable(std::move(rows));
}

}  // namespace

const KernelTable& cmsis_nn_kernels() {
  static const KernelTable table = further_demands({
      {.ops = {Op::ADD},
       .types = checked_by_cmsis_nn<keeps_type_of_both>,
       .quantization = cmsis_add_scales},
      {.ops = {Op::BATCH_MATMUL}, .operands = four_axes_at_most},
      {.ops = {Op::CONV_2D}, .operands = cmsis_conv_operands, .quantization = centred_ends},
      {.ops = {Op::DEPTHWISE_CONV_2D},
       .types = checked_by_cmsis_nn<keeps_type>,
       .quantization = centred_ends},
      {.ops = {Op::FULLY_CONNECTED},
       .types = cmsis_dense_types,
       .quantization = cmsis_dense_scales},
      {.ops = {Op::MAXIMUM, Op::MINIMUM}, .operands = cmsis_extremum_operands},
      {.ops = {Op::PAD, Op::PADV2}, .operands = cmsis_pad_operands},
      {.ops = {Op::TRANSPOSE}, .operands = cmsis_transpose_operands},
      {.ops = {Op::TRANSPOSE_CONV},
       .operands = cmsis_transpose_conv_operands,
       .quantization = cmsis_transpose_conv_scales},
      {.ops = {Op::UNIDIRECTIONAL_SEQUENCE_LSTM}, .operands = cmsis_lstm_operands},
  });
  return table;
}

const KernelTable& without_cmsis_nn() {
  static const KernelTable table = further_demands({
      {.ops = {Op::SOFTMAX}, .operands = softmax_sum_fits},
  });
  return table;
}

const KernelTable& cmsis_nn_mve_kernels() {
  static const KernelTable table = further_demands({
      {.ops = {Op::CONV_2D}, .operands = mve_conv_operands},
      {.ops = {Op::SVDF}, .operands = mve_svdf_operands},
  });
  return table;
}

}  // namespace tfa::micro
