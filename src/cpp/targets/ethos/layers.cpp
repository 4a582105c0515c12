// What Vela asks of ops with weights or a window.
#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/layers/lstm.h"
#include "targets/ethos/rules.h"

namespace tfa::ethos {
namespace {

constexpr int64_t kWidestStride = 3;
constexpr std::string_view kSmallerStride =
    "Use strides of at most 3, in two layers if need be, or an Ethos-U85.";

// The accumulator must hold the sum of one output channel's weights, each times the largest input.
bool can_overflow(const Candidate& n) {
  const Tensor weights = n.in(Role::kWeights);
  const bool is_wide = !n.is_for_u55() && !is(n.in(Role::kInput), kQ8);
  const uint64_t most = uint64_t{127} << (is_wide ? 24 : 16);
  const bool is_depthwise = n.op.builtin() == Op::DEPTHWISE_CONV_2D;
  const auto channels = static_cast<uint64_t>(
      is_depthwise ? depth_of(weights) : std::max(weights.shape().at_or(0, 1), 1));
  const uint64_t per_channel = weights.elements() / channels;
  if (per_channel <= most / 255) return false;
  const Integers values = n.constant(weights);
  const auto zero_points = weights.quantization().zero_points();
  for (uint64_t channel = 0; channel < channels && !values.empty(); ++channel) {
    const int64_t zero =
        std::clamp<int64_t>(zero_points.at_or(channel, zero_point_of(weights)), -128, 255);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < per_channel; ++i) {
      sum += std::abs(values[is_depthwise ? i * channels + channel : channel * per_channel + i] -
                      zero);
    }
    if (sum > most) return true;
  }
  return false;
}

Obstacle weights_and_bias(const Candidate& n) {
  if (!is(n.in(Role::kWeights), kQ8)) {
    return {concat("its weights are ", n.in(Role::kWeights).type()),
            "Quantize the weights to int8."};
  }
  if (can_overflow(n)) {
    return {"the sum of one channel's weights could overflow the accumulator",
            "Split the layer along its inputs, and add the results."};
  }
  const Slot bias = n.in(Role::kBias);
  if (!bias.exists()) return {};
  if (bias.elements() > static_cast<uint64_t>(depth_of(bias)))
    return with_shapes({bias}, {"its bias is not a vector"});
  if (!bias.is_constant()) {
    return {"its bias is computed at run time", "Add the bias with an ADD op after the layer."};
  }
  if (!is(bias, kI32Or64)) return {concat("its bias is ", bias.type(), ", not INT32 or INT64")};
  if (is(bias, kI32)) return {};
  const int bits = n.is_for_u55() ? 40 : 48;
  for (const int64_t value : n.constant(bias)) {
    if (value >= int64_t{1} << bits) return {concat("a bias needs more than ", bits, " bits")};
  }
  return {};
}

struct Window {
  int64_t height, width, stride_h, stride_w;
  fb::Padding padding;
  bool is_dilated = false;

  // SAME adds nothing where the windows happen to fit.
  [[nodiscard]] bool pads(const Tensor& input) const {
    const auto overhangs = [](int64_t size, int64_t stride, int64_t window) {
      return (size - 1) / std::max<int64_t>(stride, 1) * stride + window > size;
    };
    return padding == fb::Padding::SAME && (overhangs(height_of(input), stride_h, height) ||
                                            overhangs(width_of(input), stride_w, width));
  }
};

// On a U55 a wider stride becomes one op for each position, which rules out padding.
Obstacle unrolled_stride(const Candidate& n, const Window& window) {
  const bool is_wide = (window.stride_w > kWidestStride && width_of(n.out()) > 1) ||
                       (window.stride_h > kWidestStride && height_of(n.out()) > 1);
  return unless(!n.is_for_u55() || !is_wide || (!window.is_dilated && !window.pads(n.in(0))),
                "it has a stride above 3 together with padding or dilation", kSmallerStride);
}

Obstacle product_on_u55(const Candidate& n, int64_t summed) {
  if (!n.is_for_u55()) return {};
  if (std::max(summed, depth_of(n.out())) > 1 << 16) {
    return with_shapes({n.in(0), n.in(1)}, {"it multiplies matrices with more than 65536 columns"});
  }
  return unless(is(n.in(0), kI8), "it multiplies two computed matrices that are not INT8",
                "Quantize this op to int8, or use an Ethos-U85.");
}

struct Resizing {
  int64_t from_h, from_w, to_h, to_w;
  bool is_bilinear, aligns_corners, has_half_pixels;
};

Obstacle resize_on_u55(const Resizing& r) {
  constexpr std::string_view kDouble = "Enlarge by 2 in both directions, as often as needed.";
  const bool only_doubles = r.is_bilinear && r.has_half_pixels;
  const auto factor = [&](int64_t from, int64_t to) {
    if (!r.aligns_corners) return static_cast<float>(to) / static_cast<float>(from);
    if (to == 1) return 1.0F;
    return from == 1 ? INFINITY : static_cast<float>(to - 1) / static_cast<float>(from - 1);
  };
  if (r.from_h == 1 && r.from_w == 1) return {};
  if (r.from_h == r.to_h && r.from_w == r.to_w) {
    return unless(!only_doubles, "it keeps the size, with half_pixel_centers", "Remove the op.");
  }
  const float down = factor(r.from_h, r.to_h);
  const float across = factor(r.from_w, r.to_w);
  const bool is_one_line = (r.to_h == 1 && down == 1) || (r.to_w == 1 && across == 1);
  if (down != across && (!is_one_line || only_doubles)) {
    return {"it scales height and width by different factors", kDouble};
  }
  const float larger = std::max(down, across);
  if (only_doubles) {
    return unless(larger == 2, "with half_pixel_centers it can only enlarge by 2", kDouble);
  }
  return unless(larger == 2 || larger == 4 || larger == 8, "it does not enlarge by 2, 4 or 8",
                kDouble);
}

Obstacle resize_on_u85(const Resizing& r) {
  if (r.aligns_corners && r.has_half_pixels) {
    return {"it has both align_corners and half_pixel_centers", "Turn one of the two off."};
  }
  const bool is_centered = r.is_bilinear ? r.has_half_pixels : !r.aligns_corners;
  const int64_t most = is_centered ? 1024 : 2048;
  for (auto [from, to] : {std::pair(r.from_h, r.to_h), std::pair(r.from_w, r.to_w)}) {
    if (r.aligns_corners && from > 1) {
      --from;
      --to;
    }
    if (to == 0) return {"it shrinks an axis to 1, with align_corners"};
    if (to / from > most) return {concat("it enlarges by more than ", most)};
    const bool is_power = to % from == 0 && std::has_single_bit(static_cast<uint64_t>(to / from));
    if (r.is_bilinear && !is_power && (r.from_h > 1 || r.from_w > 1)) {
      return {"it does not enlarge by a power of 2",
              "Enlarge by a power of 2, or use RESIZE_NEAREST_NEIGHBOR."};
    }
  }
  return {};
}

}  // namespace

Obstacle convolution(const Candidate& n) {
  if (Obstacle found = weights_and_bias(n)) return found;
  const auto& options = n.options<fb::Conv2DOptions>();
  return unrolled_stride(n, {height_of(n.in(Role::kWeights)), width_of(n.in(Role::kWeights)),
                             options.stride_h(), options.stride_w(), options.padding(),
                             options.dilation_h_factor() != 1 || options.dilation_w_factor() != 1});
}

Obstacle depthwise_convolution(const Candidate& n) {
  if (Obstacle found = weights_and_bias(n)) return found;
  const auto& options = n.options<fb::DepthwiseConv2DOptions>();
  return unless(
      !n.is_for_u55() || std::max(options.stride_h(), options.stride_w()) <= kWidestStride,
      "it has a stride above 3", kSmallerStride);
}

Obstacle transposed_convolution(const Candidate& n) {
  if (Obstacle found = weights_and_bias(n)) return found;
  const auto& options = n.options<fb::TransposeConvOptions>();
  const Tensor weights = n.in(Role::kWeights);
  const Tensor input = n.in(Role::kInput);
  const int64_t down = options.stride_h();
  const int64_t across = options.stride_w();
  const auto fills_output = [&](size_t axis, int64_t stride) {
    const int64_t overhang = std::max<int64_t>(size_from_end(weights, axis) - stride, 0);
    return size_from_end(n.out(), axis) ==
           size_from_end(input, axis) * stride +
               (options.padding() == fb::Padding::SAME ? 0 : overhang);
  };
  if (!fills_output(2, down) || !fills_output(1, across)) {
    return with_shapes({n.in(Role::kInput), n.out()},
                       {"its output is not the size that its strides and padding give",
                        "Drop the layer's output padding, and crop or pad in an op of its own."});
  }
  const bool is_row = height_of(input) == 1 && height_of(weights) == 1;
  const bool is_column = width_of(input) == 1 && width_of(weights) == 1;
  const bool fits = (down == across && (down == 1 || down == 2)) ||
                    (is_row && down == 1 && across == 2) || (is_column && down == 2 && across == 1);
  return unless(!n.is_for_u55() || fits, "its strides are neither 1x1 nor 2x2",
                "Use layers with strides of 2x2, or an Ethos-U85.");
}

Obstacle fully_connected(const Candidate& n) {
  if (Obstacle found = weights_and_bias(n)) return found;
  const Tensor weights = n.in(Role::kWeights);
  if (weights.rank() < 2 ||
      weights.elements() != static_cast<uint64_t>(weights.shape()[0] * depth_of(weights))) {
    return with_shapes({n.in(Role::kWeights)}, {"its weights are not a matrix"});
  }
  return weights.is_constant() ? Obstacle{} : product_on_u55(n, depth_of(n.in(0)));
}

Obstacle matrix_product(const Candidate& n) {
  const bool is_transposed = n.options<fb::BatchMatMulOptions>().adj_x();
  return product_on_u55(n, is_transposed ? width_of(n.in(0)) : depth_of(n.in(0)));
}

Obstacle pool(const Candidate& n) {
  const auto& options = n.options<fb::Pool2DOptions>();
  const Window window{options.filter_height(), options.filter_width(), options.stride_h(),
                      options.stride_w(), options.padding()};
  if (n.op.builtin() == Op::AVERAGE_POOL_2D && window.pads(n.in(0)) &&
      std::max(window.height, window.width) > 8) {
    return {
        concat("it pads, and its ", window.height, "x", window.width, " window is larger than 8x8"),
        "Use VALID padding, or a smaller window."};
  }
  if (window.height > 256 || window.height * window.width > 1 << 16) {
    return {concat("its ", window.height, "x", window.width,
                   " window is higher than 256, or holds more than 65536 values"),
            "Pool in two steps with smaller windows."};
  }
  return unrolled_stride(n, window);
}

Obstacle resize(const Candidate& n) {
  const auto& linear = n.options<fb::ResizeBilinearOptions>();
  const auto& nearest = n.options<fb::ResizeNearestNeighborOptions>();
  const Resizing resizing{height_of(n.in(0)),
                          width_of(n.in(0)),
                          height_of(n.out()),
                          width_of(n.out()),
                          n.op.builtin() == Op::RESIZE_BILINEAR,
                          linear.align_corners() || nearest.align_corners(),
                          linear.half_pixel_centers() || nearest.half_pixel_centers()};
  return with_shapes({n.in(0), n.out()},
                     n.is_for_u55() ? resize_on_u55(resizing) : resize_on_u85(resizing));
}

Obstacle sequence_lstm(const Candidate& n) {
  constexpr std::string_view kPlain = "Use a plain LSTM layer.";
  const auto present = [&](size_t first, size_t end) {
    size_t count = 0;
    for (size_t i = first; i < end; ++i) count += n.in(i).exists() ? 1 : 0;
    return count;
  };
  constexpr size_t kGates = 4;
  return first_of(
      {unless(present(lstm::kInputWeights, lstm::kPeepholes) == 2 * kGates, "it has no input gate",
              kPlain),
       unless(present(lstm::kPeepholes, lstm::kBiases) == 0, "it has peepholes", kPlain),
       unless(present(lstm::kProjection, lstm::kOutputState) == 0, "it has a projection", kPlain),
       unless(present(lstm::kNorms, lstm::kNorms + kGates) == 0, "it has layer normalization",
              kPlain)});
}

}  // namespace tfa::ethos
