// Ops that slide a window over their input: convolutions and pools.
#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "ops/layers/layers.h"

namespace tfa::layers {
namespace {

constexpr FindingKind kInputTooSmall = kBadShape.with_remedy(
    "Give the model a larger input, or use SAME padding or a smaller window in this layer.");
constexpr FindingKind kBadChannels = kBadShape.with_remedy(
    "Give the layer an input with the channels that it was trained for, on the last axis.");

// The window along one spatial axis.
struct Window {
  char letter;  // as in the names of the options
  int64_t size;
  int64_t stride;
  int64_t dilation = 1;

  [[nodiscard]] int64_t span() const { return ((size - 1) * dilation) + 1; }
};
using Windows = std::span<const Window>;

template <typename Options>
std::array<Window, 2> planar_windows(const Options& o, const Shape& filter) {
  return {{{'h', filter[1], o.stride_h(), o.dilation_h_factor()},
           {'w', filter[2], o.stride_w(), o.dilation_w_factor()}}};
}

std::array<Window, 3> cubic_windows(const fb::Conv3DOptions& o, const Shape& filter) {
  return {{{'d', filter[0], o.stride_d(), o.dilation_d_factor()},
           {'h', filter[1], o.stride_h(), o.dilation_h_factor()},
           {'w', filter[2], o.stride_w(), o.dilation_w_factor()}}};
}

// The shape after sliding over the axes that follow the batch. A size is negative where the
// window is too large.
Shape slide(const OpContext& c, Shape shape, fb::Padding padding, Windows windows) {
  const bool is_same = padding == fb::Padding::SAME;
  c.require(is_same || padding == fb::Padding::VALID, kBadOption, "its `padding` is ",
            static_cast<int>(padding), ", and must be SAME or VALID");
  size_t axis = 1;
  for (const Window& window : windows) {
    c.require(window.stride > 0, kBadOption, "its `stride_", window.letter, "` is ", window.stride,
              ", and must be positive");
    c.require(window.dilation > 0, kBadOption, "its `dilation_", window.letter, "_factor` is ",
              window.dilation, ", and must be positive");
    int64_t& size = shape[axis++];
    size = (size + window.stride - (is_same ? 1 : window.span())) / window.stride;
  }
  return shape;
}

void require_window_fits(const OpContext& c, const Shape& output, Windows windows) {
  for (size_t axis = 1; axis <= windows.size(); ++axis) {
    c.require(output[axis] >= 0, kInputTooSmall, c.name(0), " has shape ", c.shape(0),
              ", and its window spans ", windows[axis - 1].span(), " on axis ", axis,
              " with VALID padding");
  }
}

// An empty batch is fine, so an input's sizes count from axis 1.
Shape filled_shape(const OpContext& c, size_t i, size_t rank, size_t from) {
  const Shape shape = c.shape(i, rank);
  c.require(shape.part(from).elements() > 0, kBadShape, c.name(i), " has shape ", shape,
            ", and must not be empty");
  return shape;
}

void require_channels(const OpContext& c, size_t input, int64_t wanted) {
  c.require(c.shape(input).back() == wanted, kBadChannels, c.name(input), " ", c.shape(input),
            " has ", c.shape(input).back(), " channels, and ", c.name(1), " ", c.shape(1),
            " takes ", wanted);
}

void set_with_channels(OpContext& c, Shape shape, int64_t channels) {
  shape[shape.size() - 1] = channels;
  c.set(shape);
}

void conv_2d(OpContext& c) {
  const auto& options = c.options<fb::Conv2DOptions>();
  const Shape input = filled_shape(c, 0, 4, 1);
  const Shape filter = filled_shape(c, 1, 4, 0);
  const int64_t groups = input[3] / filter[3];
  if (input[3] % filter[3] != 0 || filter[0] % groups != 0) require_channels(c, 0, filter[3]);
  const auto windows = planar_windows(options, filter);
  const Shape output = slide(c, input, options.padding(), windows);
  require_window_fits(c, output, windows);
  set_with_channels(c, output, filter[0]);
}

void depthwise_conv_2d(OpContext& c) {
  const auto& options = c.options<fb::DepthwiseConv2DOptions>();
  const Shape input = filled_shape(c, 0, 4, 1);
  const Shape filter = filled_shape(c, 1, 4, 0);
  c.require(filter[3] % input[3] == 0, kBadChannels, c.name(0), " ", input, " has ", input[3],
            " channels, which do not divide the ", filter[3], " of ", c.name(1), " ", filter);
  const auto windows = planar_windows(options, filter);
  const Shape output = slide(c, input, options.padding(), windows);
  require_window_fits(c, output, windows);
  set_with_channels(c, output, filter[3]);
}

// For kernels that give an empty output where the window is too large.
Shape emptied(Shape shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::max<int64_t>(shape[axis], 0);
  return shape;
}

void conv_3d(OpContext& c) {
  const auto& options = c.options<fb::Conv3DOptions>();
  const Shape input = filled_shape(c, 0, 5, 1);
  const Shape filter = filled_shape(c, 1, 5, 0);
  require_channels(c, 0, filter[3]);
  require_elements(c, 2, filter[4]);
  const auto windows = cubic_windows(options, filter);
  const Shape output = slide(c, input, options.padding(), windows);
  require_window_fits(c, output, windows);  // as ai-edge-litert 2.4.1 does, unlike the source
  set_with_channels(c, output, filter[4]);
}

void pool_2d(OpContext& c) {
  const auto& o = c.options<fb::Pool2DOptions>();
  const Window windows[] = {{'h', o.filter_height(), o.stride_h()},
                            {'w', o.filter_width(), o.stride_w()}};
  if (c.op.builtin() == Op::MAX_POOL_2D && c.shape(0).size() > 4) return;  // XNNPACK runs it
  Shape output = slide(c, c.shape(0, 4), o.padding(), windows);
  // The kernel works out the width first, and leaves what remains at 0 once it meets an error.
  if (o.filter_width() <= 0 || output[2] < 0) output[1] = output[2] = 0;
  if (o.filter_height() <= 0) output[1] = 0;
  c.set(emptied(output));
}

// The shape that a transposed convolution is told to give.
Shape requested_shape(OpContext& c, fb::Padding padding, Windows windows) {
  require_channels(c, 2, c.shape(1).back());
  require_shape(c, 0, {static_cast<int64_t>(windows.size()) + 2});
  slide(c, c.shape(2), padding, windows);  // a bad option is a fault even if the sizes are unknown
  Shape output;
  output.append(c.sizing_values(0));
  return output;
}

// XNNPACK takes the batch and the channels from the operands, whatever `output_shape` says.
void transpose_conv(OpContext& c) {
  const auto& o = c.options<fb::TransposeConvOptions>();
  const Shape input = filled_shape(c, 2, 4, 1);
  const Shape filter = filled_shape(c, 1, 4, 0);
  // Unlike most kernels, it does not take a folded operand for a constant.
  if (c.has(0) && !c.tensor(0).is_constant())
    c.size_at_run_time(DynamicOp::Cause::kComputedOperand, 0);
  const Window windows[] = {{'h', filter[1], o.stride_h()}, {'w', filter[2], o.stride_w()}};
  const Shape output = requested_shape(c, o.padding(), windows);
  c.set({input[0], output[1], output[2], filter[0]});
}

// The output is one that the forward convolution would turn into the input.
void conv_3d_transpose(OpContext& c) {
  const auto& options = c.options<fb::Conv3DOptions>();
  const Shape input = c.shape(2, 5);
  const Shape filter = c.shape(1, 5);
  require_elements(c, 3, filter[3]);
  const auto windows = cubic_windows(options, filter);
  const Shape output = requested_shape(c, options.padding(), windows);
  c.set(output);
  c.require(output[0] == input[0] && output[4] == filter[3], kBadShape, c.name(0), " is ", output,
            ", and must have a batch of ", input[0], " and ", filter[3], " channels");
  Shape needed = emptied(slide(c, output, options.padding(), windows));
  needed[4] = input[4];
  c.require(needed == input, kBadShape, c.name(2), " has shape ", input, ", and must have ", needed,
            " for an output of ", output);
}

// MediaPipe's op. Its options are a C struct, whose padding is 1 for SAME and 2 for VALID.
void transpose_conv_with_bias(OpContext& c) {
  struct {
    int32_t padding, stride_w, stride_h;
  } o{};
  const Bytes stored = c.graph.model().custom_options(c.op);
  const Shape input = c.shape(0);
  const Shape filter = c.shape(1);
  if (stored.size() < sizeof(o) || input.size() != 4 || filter.size() != 4) return;
  std::memcpy(&o, stored.data(), sizeof(o));
  if (o.stride_h <= 0 || o.stride_w <= 0 || input.elements() == 0) return;
  const Ints declared = c.stored_output().shape();
  // Several sizes shrink to the same input, and XNNPACK goes by the one that the file declares.
  const auto grown = [&](size_t axis, int64_t stride) {
    const int64_t span = o.padding == 1 ? 1 : filter[axis];
    const int64_t size = declared.at_or(axis, 0);
    if ((size + stride - span) / stride == input[axis]) return size;
    return o.padding == 1 ? stride * input[axis] : (stride * (input[axis] - 1)) + span;
  };
  c.set({input[0], grown(1, o.stride_h), grown(2, o.stride_w), filter[0]});
}

}  // namespace

ShapeRules window_rules() {
  using enum fb::BuiltinOperator;
  return {
      {{CONV_2D}, {2, 3}, 1, conv_2d},
      {{DEPTHWISE_CONV_2D}, {2, 3}, 1, depthwise_conv_2d},
      {{CONV_3D}, {2, 3}, 1, conv_3d},
      {{TRANSPOSE_CONV}, {3, 4}, 1, transpose_conv},
      {{CONV_3D_TRANSPOSE}, {3, 4}, 1, conv_3d_transpose},
      {{AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D}, 1, 1, pool_2d},
      {{CUSTOM}, 3, 1, transpose_conv_with_bias, {}, "Convolution2DTransposeBias"},
  };
}

}  // namespace tfa::layers
