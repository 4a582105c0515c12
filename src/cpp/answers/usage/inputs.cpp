// How to fill an input.
#include <algorithm>

#include "answers/usage/parts.h"
#include "base/escape.h"
#include "ops/image_intake.h"

namespace tfa {
namespace {

bool is_quantized_per_tensor(const Tensor& tensor) {
  const Quantization quantization = tensor.quantization();
  return quantization.kind() == Quantization::Kind::kPerTensor && quantization.scales()[0] > 0 &&
         tensor.type() != Type::FLOAT32;
}

// A sentence to append, or nothing.
std::string how_to_quantize(const Tensor& tensor) {
  if (!is_quantized_per_tensor(tensor)) return {};
  const Quantization quantization = tensor.quantization();
  return concat(" Then quantize: divide by ", quantization.scales()[0], ", round, and add ",
                quantization.zero_points().at_or(0, 0), '.');
}

std::string_view colours(const task::ImageProperties& image) {
  if (image.color_space() == task::ColorSpaceType::RGB) return " in RGB order";
  return image.color_space() == task::ColorSpaceType::GRAYSCALE ? " in grayscale" : "";
}

std::optional<std::string> values_to_feed(const Tensor& tensor, const TensorNotes& notes) {
  const auto* image = content<task::ImageProperties>(notes);
  const auto* options = processing<task::NormalizationOptions>(notes);
  const std::string pixels = concat("0..255 pixels", colours(or_empty(image)));
  const Quantization quantization = tensor.quantization();
  const bool is_quantized = is_quantized_per_tensor(tensor);
  const bool takes_bytes = image != nullptr && tensor.type() == Type::UINT8;
  if (takes_bytes && (options == nullptr || !is_quantized)) return concat("Feed raw ", pixels, '.');
  if (options == nullptr) {
    return only_if(image != nullptr, concat("Feed pixels", colours(or_empty(image)),
                                            ". The metadata does not say how to scale them."));
  }
  const Normalization normalization(*options);
  if (!normalization.is_usable()) return std::nullopt;

  std::string text = concat("Feed each ", normalization.formula("value"), '.');
  if (image != nullptr) {
    text = concat("Take ", pixels, ", and feed each ", normalization.formula("pixel"), '.');
    if (normalization.is_uniform()) {
      const auto rounded = [&](double pixel) {
        return std::round(normalization.of(pixel) * 1e3) / 1e3;
      };
      text += concat(" That gives ", rounded(0), "..", rounded(kBrightestPixel), '.');
    }
  }
  if (!is_quantized) return text;
  const float scale = quantization.scales()[0];
  const int64_t zero_point = quantization.zero_points().at_or(0, 0);
  const auto shifts_by = [&](double offset) {
    return normalization.only_shifts(scale, static_cast<double>(zero_point), offset);
  };
  constexpr std::string_view kDone = " The input's scale and zero point do the normalization.";
  if (takes_bytes && shifts_by(0)) return concat("Feed raw ", pixels, '.', kDone);
  // Pixels that the metadata leaves as they are would not survive quantizing. Apps pass the bytes.
  if (takes_bytes && normalization.only_shifts(1, 0, 0) && scale * kBrightestPixel < 16) {
    return concat("Feed raw ", pixels, '.');
  }
  if (image != nullptr && tensor.type() == Type::INT8 && shifts_by(-128)) {
    return concat("Take ", pixels, ", and feed each pixel - 128.", kDone);
  }
  return text + how_to_quantize(tensor);
}

std::string normalized_inside(const Tensor& tensor, const TensorNotes& notes,
                              const ImageIntake::Scaling& scaling) {
  return concat("Feed 0..", scaling.brightest, " pixels",
                colours(or_empty(content<task::ImageProperties>(notes))),
                ": the graph itself maps ", scaling, '.', how_to_quantize(tensor));
}

std::optional<std::string> ultralytics_pixels(const Tensor& tensor,
                                              const UltralyticsExport& exported) {
  const Ints shape = tensor.shape();
  if (shape.size() != 4 || (shape[1] != 3 && shape[3] != 3)) return std::nullopt;
  return concat(exported.task == "classify" ? "Take the image's centre" : "Take the image",
                " in RGB order, and feed each pixel / 255.", how_to_quantize(tensor));
}

// A batch of 1 works as it is stored. Any other open dimension of 1 is a placeholder.
std::optional<std::string> resize_first(const Tensor& tensor) {
  constexpr size_t kMostDimensions = 8;
  const Ints stored = tensor.shape();
  const Ints open = tensor.signature();
  if (open.size() != stored.size() || stored.size() > kMostDimensions) return std::nullopt;
  bool has_placeholder = false;
  std::string shape;
  for (size_t i = 0; i < stored.size(); ++i) {
    has_placeholder |= i > 0 && open[i] < 0 && stored[i] == 1;
    shape += concat(i == 0 ? "" : ", ", stored[i]);
  }
  return only_if(
      has_placeholder,
      concat("Resize it to your data's shape, and then allocate. Until then it is [", shape, "]."));
}

}  // namespace

Usage::Sentences describe_input(const Subgraph& graph, size_t position, const TensorNotes& notes,
                                const UltralyticsExport* exported) {
  const Tensor tensor = graph.tensor(graph.inputs()[position]);
  const ImageIntake intake(graph, position);
  Usage::Sentences said;
  if (auto text = resize_first(tensor)) said.push_back(std::move(*text));
  if (intake.is_channels_first) {
    said.emplace_back(
        "It is channels-first: feed each colour's whole plane in turn, not pixel by pixel.");
  }
  if (const auto* audio = content<task::AudioProperties>(notes); audio && audio->sample_rate()) {
    const uint32_t count = audio->channels();
    const std::string channels = count == 1 ? "mono " : concat(count, "-channel ");
    said.push_back(
        concat("Feed ", count == 0 ? "" : channels, "audio at ", audio->sample_rate(), " Hz."));
  }
  if (intake.scaling) {
    said.push_back(normalized_inside(tensor, notes, *intake.scaling));
    if (intake.repeated_by(notes) != nullptr) {
      said.emplace_back("The metadata is wrong to ask for a normalization on top of that.");
    }
  } else if (auto text =
                 exported ? ultralytics_pixels(tensor, *exported) : values_to_feed(tensor, notes)) {
    said.push_back(std::move(*text));
  }
  if (const auto* tokenizer = processing<task::RegexTokenizerOptions>(notes)) {
    const auto files = tables(tokenizer->vocab_file());
    if (!files.empty() && tensor.type() == Type::INT32) {
      said.push_back(
          concat("Feed token ids: split the text at the tokenizer's pattern, and look "
                 "each word up in ",
                 Quoted{view(files[0].name())}, '.'));
    }
  }
  return said;
}

}  // namespace tfa
