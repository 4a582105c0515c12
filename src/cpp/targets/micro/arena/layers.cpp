// Layers, on the reference kernels and on CMSIS-NN as GCC and Clang build it, optimized for speed.
#include <algorithm>

#include "ops/layers/lstm.h"
#include "targets/micro/arena/needs.h"

namespace tfa::micro::arena {
namespace {

// One spatial axis of a convolution.
struct Axis {
  [[nodiscard]] int64_t padding() const {
    if (!is_same || stride <= 0) return 0;
    const int64_t steps = (input + stride - 1) / stride;
    return std::max<int64_t>(((steps - 1) * stride) + ((filter - 1) * dilation) + 1 - input, 0) / 2;
  }

  int64_t input, filter, output, stride, dilation;
  bool is_same;
};

struct Window {
  template <typename Options>
  Window(const Node& node, const Options& options) {
    const auto axis = [&](size_t i, int32_t stride, int32_t dilation) {
      const auto extent = [&](const Tensor& t) { return std::max(t.shape().at_or(i, 0), 0); };
      return Axis{extent(node.input()),
                  extent(node.weights()),
                  extent(node.output()),
                  stride,
                  dilation,
                  options.padding() == fb::Padding::SAME};
    };
    y = axis(1, options.stride_h(), options.dilation_h_factor());
    x = axis(2, options.stride_w(), options.dilation_w_factor());
  }

  [[nodiscard]] Amount area() const { return Amount(y.filter) * x.filter; }
  [[nodiscard]] bool is_dilated() const { return y.dilation != 1 || x.dilation != 1; }
  [[nodiscard]] bool is_point() const { return area() == 1 && !is_dilated(); }

  Axis y{};
  Axis x{};
};

// A multiplier and a shift for each channel.
void keep_channel_scales(const Node& node, Amount channels) {
  node.keep_each(2, channels * kInt32);
}

void unpack_int4_filter(const Node& node) {
  if (node.weights().type() == Type::INT4) node.request_scratch(node.weights().elements());
}

// CMSIS-NN copies a few patches of the input into columns.
Amount int8_columns(const Node& node, Amount patch) {
  return round_up(patch, node.is_mve() ? 16 : 4) * 4;
}

// For an input of one row MVE copies only the padded ends, unless those overlap.
std::optional<Amount> padded_ends(const Axis& x, Amount channels) {
  const int64_t pad = x.padding();
  const int64_t odd = (((x.output - 1) * x.stride) + x.filter - x.input) % 2;
  const auto outputs_in = [&](int64_t width) {
    return width == 0 ? 0 : std::max<int64_t>(1, (width + x.stride - 1) / x.stride);
  };
  const int64_t right = outputs_in(pad + odd);
  if (outputs_in(pad) + right > x.output) return std::nullopt;
  return channels * std::max(x.filter + pad, x.filter - 1 + (odd != 0 ? right : pad));
}

Amount cmsis_conv_buffer(const Node& node) {
  const Window window(node, node.op.options<fb::Conv2DOptions>());
  const Amount channels = dim(node.input(), 3);
  const Amount patch = window.area() * channels;
  if (node.takes(Type::INT16)) return node.is_mve() ? round_up(patch, 8) * 8 : patch * 4;

  const bool is_grouped = channels != dim(node.weights(), 3);
  if (window.is_point() && !is_grouped) return 0;
  const Axis& x = window.x;
  const bool is_row = window.y.input == 1 && window.y.filter == 1 && x.dilation == 1 &&
                      x.stride > 0 && (channels * x.stride).value % 4 == 0 && !is_grouped;
  const Amount columns = int8_columns(node, patch);
  return node.is_mve() && is_row ? padded_ends(x, channels).value_or(columns) : columns;
}

Amount cmsis_depthwise_buffer(const Node& node) {
  constexpr uint64_t kMveChannelBlock = 124;
  const Window window(node, node.op.options<fb::DepthwiseConv2DOptions>());
  const Amount channels = dim(node.input(), 3);
  const Amount outputs = dim(node.output(), 3);
  const bool is_int8 = node.weights().type() == Type::INT8;
  if (node.is_mve() && is_int8 && channels == 1 && outputs > 1) {
    // It runs as a plain convolution. The kernel leaves the stride unset when it asks for the
    // size, so for an input of one row this is the most that it may get.
    const Amount columns = window.is_point() ? 0 : int8_columns(node, window.area());
    return columns + (window.area() * outputs);
  }
  if (channels != outputs || dim(node.input(), 0) != 1 || window.is_dilated()) return 0;
  if (node.is_mve()) return window.area() * kMveChannelBlock * 4;
  if (is_int8 && window.y.filter == 3 && window.x.filter == 3) return 0;
  return window.area() * channels * sizeof(int16_t);
}

void cmsis_transpose_conv_buffers(const Node& node) {
  const auto& options = node.op.options<fb::TransposeConvOptions>();
  const Tensor filter = node.weights();
  const Tensor input = node.input();
  if (options.stride_w() <= 2 && options.stride_h() <= 2 && dim(input, 3) > 16) {
    // It runs as a plain convolution, with a reversed copy of the filter.
    node.request_scratch(int8_columns(node, dim(filter, 1) * dim(filter, 2) * dim(input, 3)));
    node.request_scratch(filter.elements());
    return;
  }
  const Amount stride_h = options.stride_h();  // CMSIS-NN uses it for both axes
  const Amount steps = int64_t{input.shape().at_or(2, 0)} - 1;
  const Amount width = (steps * options.stride_w()) + std::max(dim(filter, 2), stride_h);
  node.request_scratch(width * std::max(dim(filter, 1), stride_h) * dim(filter, 0) * kInt32);
  node.request_scratch(0);
}

void keep_transposed(const Node& node, const Tensor& tensor) {
  node.keep(kEvalTensor);
  node.keep(int_array(tensor.rank()));
  node.keep(unpacked_bytes(tensor));
}

}  // namespace

void prepare_conv(const Node& node) {
  if (node.is_cmsis() && !is_int8_or_int16(node.input())) return;
  keep_channel_scales(node, dim(node.weights(), 0));
  if (node.is_cmsis()) {
    node.request_scratch_if_any(cmsis_conv_buffer(node));
  } else {
    unpack_int4_filter(node);
  }
}

void prepare_depthwise_conv(const Node& node) {
  if (node.is_cmsis() && !is_int8_or_int16(node.input())) return;
  keep_channel_scales(node, dim(node.weights(), 3));
  if (!node.is_cmsis()) {
    unpack_int4_filter(node);
  } else if (node.takes(Type::INT8)) {
    node.request_scratch_if_any(cmsis_depthwise_buffer(node));
  }
}

void prepare_transpose_conv(const Node& node) {
  const Type type = node.input().type();
  const Amount outputs = node.output().elements();
  keep_channel_scales(node, dim(node.weights(), 0));
  if (type != Type::FLOAT32) {
    node.borrow({node.input(), node.weights(), node.bias()});
    node.borrow_outputs();
  }
  if (type == Type::INT16) {
    node.request_scratch(outputs * kInt64);
    const Tensor bias = node.bias();
    if (bias.type() == Type::INT16) node.request_scratch(Amount(bias.elements()) * kInt64);
  } else if (type == Type::INT8 && node.is_cmsis()) {
    cmsis_transpose_conv_buffers(node);
  } else if (type == Type::INT8) {
    node.request_scratch(outputs * kInt32);
  }
}

void prepare_fully_connected(const Node& node) {
  const Tensor filter = node.weights();
  const bool has_channel_scales = is_per_channel(filter) && has_scales_and_zero_points(filter);
  if (has_channel_scales && !node.takes(Type::FLOAT32))
    keep_channel_scales(node, scale_count(filter));
  if (!node.is_cmsis()) unpack_int4_filter(node);
  if (!node.is_cmsis() || !node.takes(Type::INT8) || filter.type() == Type::INT4) return;

  const Amount per_unit = last_dim(node.output()) * kInt32;
  const bool runs_as_conv = node.output().rank() > 2 && last_dim(filter).value % 4 == 0;
  if (runs_as_conv) {
    if (!has_channel_scales) node.request_scratch(per_unit * 2);
  } else if (node.is_mve()) {
    // The sums of the filter's rows are kept if they cannot change.
    const Tensor bias = node.bias();
    if (filter.is_constant() && (!bias.exists() || bias.is_constant())) {
      node.keep(per_unit);
    } else {
      node.request_scratch_if_any(per_unit);
    }
  }
}

void prepare_batch_matmul(const Node& node) {
  constexpr uint64_t kQuantizationBytes = 28;
  const auto& options = node.op.options<fb::BatchMatMulOptions>();
  if (is_int8_or_int16(node.input())) node.keep(kQuantizationBytes);
  if (options.adj_x()) keep_transposed(node, node.input());
  if (!options.adj_y()) keep_transposed(node, node.weights());
  copy_output_shape(node);
  if (node.is_mve() && node.takes(Type::INT8))
    node.request_scratch_if_any(last_dim(node.output()) * kInt32);
}

void prepare_average_pool(const Node& node) {
  if (!node.is_cmsis()) return;
  first_input_and_outputs(node);
  if (node.is_mve() || !is_int8_or_int16(node.input())) return;
  node.request_scratch_if_any(dim(node.input(), 3) * kInt32);
}

void prepare_svdf(const Node& node) {
  const Amount batch = dim(node.input(), 0);
  const Amount filters = dim(node.weights(), 0);
  node.request_scratch(batch * filters * kInt32);
  if (!node.takes(Type::INT8)) return;
  const Amount rank = std::max(node.op.options<fb::SVDFOptions>().rank(), 1);
  node.request_scratch(batch * (filters.value / rank.value) * kInt32);
  if (node.is_mve()) node.keep(filters * kInt32);
}

void prepare_lstm(const Node& node) {
  const Tensor cell = node.input(lstm::kCellState);
  const bool is_time_major = node.op.options<fb::UnidirectionalSequenceLSTMOptions>().time_major();
  const Amount batch = dim(node.input(), is_time_major ? 1 : 0);
  const Amount units = dim(node.input(lstm::kOutputState), 1);
  const bool is_integer = cell.type() == Type::INT16;
  const bool is_optimized = node.is_cmsis() && is_integer && is_int8_or_int16(node.input());
  // A sum for each row of the eight weight matrices.
  if (is_optimized) node.keep_each(8, units * (node.takes(Type::INT8) ? kInt32 : kInt64));
  const int gate_buffers = is_optimized ? 3 : 4;
  const Amount gate_bytes = batch * units * (is_integer ? sizeof(int16_t) : sizeof(float));
  for (int i = 0; i < gate_buffers; ++i) node.request_scratch(gate_bytes);
}

}  // namespace tfa::micro::arena
