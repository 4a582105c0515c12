#include "ops/image_intake.h"

#include <algorithm>
#include <array>

#include "model/conversions.h"
#include "model/values/values.h"

namespace tfa {
namespace {

// Each input and step costs a pass over the ops, at most.
constexpr size_t kMostImages = 4;
constexpr size_t kMostIntakeSteps = 12;

constexpr size_t kColours = 3;
using PerColour = std::array<float, kColours>;

// slope * pixel + offset
struct PixelMap {
  PerColour slope{1, 1, 1};
  PerColour offset{};
};

// Published normalizations lie well within these bounds, and a layer's own arithmetic seldom does.
struct KnownScaling {
  double brightest;
  float least_slope, most_slope;
  float least_offset, most_offset;
};
constexpr KnownScaling kKnownScalings[] = {
    {kBrightestPixel, 1.F / 300, 1.F / 40, -3, 0},  // / 255, / 127.5 - 1, or by mean and deviation
    {kBrightestPixel, 1, 1, -140, -90},             // minus the mean
    {1, 1.9F, 5.5F, -3, -0.9F}};                    // 2 * pixel - 1, or by mean and deviation

std::optional<ImageIntake::Scaling> recognize(const PixelMap& map) {
  const auto [least_slope, most_slope] = std::ranges::minmax(map.slope);
  const auto [least_offset, most_offset] = std::ranges::minmax(map.offset);
  for (const KnownScaling& known : kKnownScalings) {
    if (least_slope >= known.least_slope && most_slope <= known.most_slope &&
        least_offset >= known.least_offset && most_offset <= known.most_offset) {
      double high = least_offset;
      for (size_t i = 0; i < kColours; ++i) {
        high = std::max(high, (map.slope[i] * known.brightest) + map.offset[i]);
      }
      return ImageIntake::Scaling{known.brightest, least_offset, high};
    }
  }
  return std::nullopt;
}

// The values of a constant with one for all colours or for each, read by the op at `reader`.
std::optional<PerColour> colour_constant(const Subgraph& graph, size_t reader, int32_t index) {
  for (size_t i = reader; i-- > 0 && !graph.tensor(index).is_constant();) {
    const Operator op = graph.op(i);
    if (op.output() == index && op.builtin() == Op::DEQUANTIZE) index = op.input(0);
  }
  const Tensor tensor = graph.tensor(index);
  const uint64_t count = tensor.elements();
  if (!tensor.is_constant() || (count != 1 && count != kColours)) return std::nullopt;
  const RealValues values(graph, tensor);
  if (!values.problem().empty()) return std::nullopt;
  PerColour read{};
  values.read(0, std::span(read).first(count));
  if (count == 1) read.fill(read[0]);
  const auto is_usable = [](float value) { return std::isfinite(value); };
  return only_if(std::ranges::all_of(read, is_usable), read);
}

// False unless the op is plain arithmetic of `pixels` with such a constant.
bool apply_arithmetic(const Subgraph& graph, size_t index, int32_t pixels, PixelMap& map) {
  const Operator op = graph.op(index);
  const Op code = op.builtin();
  const bool commutes = code == Op::ADD || code == Op::MUL;
  const bool is_first = op.input(0) == pixels;
  if (!commutes && !(is_first && (code == Op::SUB || code == Op::DIV))) return false;
  const auto activation = op.options().find("fused_activation_function");
  if (activation && activation->integer() != 0) return false;
  const auto constant = colour_constant(graph, index, op.input(is_first ? 1 : 0));
  if (!constant || (code == Op::DIV && std::ranges::count(*constant, 0.F) != 0)) return false;
  for (size_t i = 0; i < kColours; ++i) {
    const float value = (*constant)[i];
    if (code == Op::ADD || code == Op::SUB) {
      map.offset[i] += code == Op::ADD ? value : -value;
    } else {
      const float factor = code == Op::MUL ? value : 1 / value;
      map.slope[i] *= factor;
      map.offset[i] *= factor;
    }
  }
  return true;
}

bool keeps_pixels(const Operator& op) {
  constexpr Op kMoving[] = {Op::TRANSPOSE,
                            Op::PAD,
                            Op::PADV2,
                            Op::MIRROR_PAD,
                            Op::RESHAPE,
                            Op::RESIZE_BILINEAR,
                            Op::RESIZE_NEAREST_NEIGHBOR};
  return is_conversion(op) || std::ranges::count(kMoving, op.builtin()) != 0;
}

size_t next_reader(const Subgraph& graph, int32_t tensor, size_t from) {
  while (from < graph.op_count() && std::ranges::count(graph.op(from).inputs(), tensor) == 0) {
    ++from;
  }
  return from;
}

// Whether a quantized input was calibrated for about 0..brightest.
bool is_calibrated_for(const Tensor& input, double brightest) {
  const Quantization quantization = input.quantization();
  if (input.type() == Type::FLOAT32 || quantization.scales().empty()) return true;
  if (input.type() != Type::UINT8 && input.type() != Type::INT8) return false;
  const double span = quantization.scales()[0] * kBrightestPixel;
  const int64_t lowest = input.type() == Type::INT8 ? INT8_MIN : 0;
  return quantization.zero_points().at_or(0, 0) == lowest && span > brightest * 0.7 &&
         span < brightest * 1.1;
}

}  // namespace

ImageIntake::ImageIntake(const Subgraph& graph, size_t position)
    : input_(graph.tensor(graph.inputs()[position])) {
  const Ints shape = input_.shape();
  if (position >= kMostImages || shape.size() != 4) return;
  if (shape[1] != kColours && shape[3] != kColours && shape[3] != 1) return;

  PixelMap map;
  bool is_transposed = false;
  std::vector<std::pair<int32_t, size_t>> passed;  // each tensor, and its first reader
  int32_t pixels = graph.inputs()[position];
  size_t reader = next_reader(graph, pixels, 0);
  for (; reader < graph.op_count(); reader = next_reader(graph, pixels, reader + 1)) {
    const Operator op = graph.op(reader);
    if (passed.size() == kMostIntakeSteps) return;
    const bool only_moves = keeps_pixels(op) && op.input(0) == pixels;
    if (!only_moves && !apply_arithmetic(graph, reader, pixels, map)) break;
    is_transposed |= op.builtin() == Op::TRANSPOSE;
    passed.emplace_back(pixels, reader);
    pixels = op.output();
  }
  // Only a convolution shows that these are pixels, and which dimension holds the colours.
  if (reader == graph.op_count()) return;
  const Operator layer = graph.op(reader);
  if (layer.builtin() != Op::CONV_2D && layer.builtin() != Op::DEPTHWISE_CONV_2D) return;
  if (layer.input(0) != pixels) return;
  is_channels_first = is_transposed && shape[1] == kColours && shape[3] != kColours &&
                      graph.tensor(pixels).shape().at_or(3, 0) == kColours;

  // A spectrogram has one channel too, so there only the division by 255 or its half counts.
  const auto found = recognize(map);
  if (!found || !is_calibrated_for(input_, found->brightest)) return;
  const auto is_about = [&](float slope) { return std::abs((map.slope[0] / slope) - 1) < 0.01; };
  if (shape[3] == 1 && shape[1] != kColours && !is_about(1 / 255.F) && !is_about(1 / 127.5F))
    return;
  const auto has_other_reader = [&](const std::pair<int32_t, size_t>& step) {
    size_t other = step.second;
    do {
      other = next_reader(graph, step.first, other + 1);
    } while (other < graph.op_count() && graph.op(other).builtin() == Op::SHAPE);
    return other < graph.op_count();
  };
  if (std::ranges::none_of(passed, has_other_reader)) scaling = found;
}

const task::NormalizationOptions* ImageIntake::repeated_by(const TensorNotes& notes) const {
  const auto* options = processing<task::NormalizationOptions>(notes);
  if (options == nullptr) return nullptr;
  const Normalization normalization(*options);
  if (!normalization.is_usable()) return nullptr;
  return is_repeated(normalization.of(0), normalization.of(kBrightestPixel)) ? options : nullptr;
}

bool ImageIntake::is_repeated(double black, double white) const {
  // The libraries normalize only for a float input.
  if (!scaling || input_.type() != Type::FLOAT32) return false;
  return black / scaling->brightest < -0.25 || white / scaling->brightest < 0.25;
}

Text& operator<<(Text& out, const ImageIntake::Scaling& scaling) {
  const auto rounded = [](double value) { return (std::round(value * 100) / 100) + 0.0; };
  return out << "0.." << scaling.brightest << " to " << rounded(scaling.low) << ".."
             << rounded(scaling.high);
}

}  // namespace tfa
