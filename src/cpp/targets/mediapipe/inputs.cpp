// Images and audio.
#include <algorithm>
#include <cmath>
#include <limits>

#include "targets/mediapipe/demands.h"

namespace tfa::mediapipe {
namespace {

constexpr FindingKind kInputType = kInput.with_remedy(
    "Give it a float input: `tflite-analyzer edit MODEL OUT --input-type float32`.");
constexpr FindingKind kLayout = kInput.with_remedy(
    "Convert it again with one input of [1, height, width, 3], and transpose, tile or reduce that "
    "inside the model.");
constexpr FindingKind kChannelsFirst =
    kInput.with_remedy("Put the channels last: `tflite-analyzer edit MODEL OUT --channels-last`.");
constexpr FindingKind kNormalization = kMetadata.with_remedy(
    "Say how it was trained: `tflite-analyzer edit MODEL OUT --mean M --std S` makes the task feed "
    "(pixel - M) / S. For -1 to 1, both are 127.5.");
constexpr FindingKind kPerChannel = kMetadata.with_remedy(
    "Normalize inside the model, and then have the task feed pixels as they are: "
    "`tflite-analyzer edit MODEL OUT --mean 0 --std 1`.");
constexpr FindingKind kAudioMetadata = kMetadata.with_remedy(
    "Write task metadata in which the input has AudioProperties: its sample rate, and 1 channel.");
constexpr FindingKind kAudioLayout =
    kInput.with_remedy("Convert it again with one FLOAT32 input of [1, samples].");
constexpr FindingKind kAlpha{"mediapipe-input", Severity::kWarning, "Give the task RGBA images."};

constexpr std::string_view kShapesDiffer = "litert_tensor_dims == mp_tensor_dims";

std::string input_is(const Subject& s) {
  return concat("its input is ", s.input().type(), Bracketed{s.input().shape()});
}

bool has_depth(const Subject& s, int32_t depth) {
  return s.input().rank() == 4 && s.input().shape()[3] == depth;
}

const FindingKind& layout_of(const Subject& s) {
  const Ints shape = s.input().shape();
  return shape.size() == 4 && shape[0] == 1 && shape[1] == 3 ? kChannelsFirst : kLayout;
}

const task::Content& content_of(const Subject& s) { return or_empty(s.input_port().content()); }

Unmet input_described(const Subject& s, const FindingKind& kind) {
  if (!s.has_metadata() || !s.input_ports.empty()) return {};
  return refusal(kind, "its metadata describes no input", "Tensor index is out of range");
}

Unmet content_is(const Subject& s, task::ContentProperties wanted, const FindingKind& kind) {
  const task::Content& content = content_of(s);
  if (content.content_properties() == nullptr || content.content_properties_type() == wanted)
    return {};
  const std::string_view name = task::EnumNameContentProperties(wanted);
  const std::string_view found = task::EnumNameContentProperties(content.content_properties_type());
  return refusal(kind, concat("its input's metadata has ", found, ", and the task needs ", name),
                 concat("Expected ", name, " for tensor"));
}

const task::NormalizationOptions* normalization_of(const Subject& s) {
  return or_empty(unit_of(s.input_port(), UnitType::NormalizationOptions))
      .options_as_NormalizationOptions();
}

Unmet image_metadata(const Subject& s) {
  if (Unmet unmet = input_described(s, kNormalization)) return unmet;
  if (Unmet unmet = content_is(s, task::ContentProperties::ImageProperties, kMetadata))
    return unmet;
  if (Unmet unmet = at_most_one_unit(s.input_port(), UnitType::NormalizationOptions)) return unmet;
  const task::NormalizationOptions* options = normalization_of(s);
  if (options == nullptr) return {};
  const size_t means = view(options->mean()).size();
  const size_t stds = view(options->std()).size();
  if (means == stds && (means == 1 || means == 3)) return {};
  return refusal(kNormalization,
                 concat("its normalization has ", means, " values of mean and ", stds,
                        " of std, and must have 1 or 3 of each"),
                 "NormalizationOptions: ");
}

Unmet has_normalization(const Subject& s) {
  if (s.input().type() != Type::FLOAT32 || normalization_of(s) != nullptr) return {};
  return refusal(kNormalization, "its input is FLOAT32, and no metadata says how to scale pixels",
                 "Input tensor has type float32: it requires specifying NormalizationOptions");
}

bool varies(Values<float> values) {
  return std::ranges::any_of(values, [&](float each) { return each != values[0]; });
}

}  // namespace

Unmet image_input(const Subject& s) {
  if (s.input_count() != 1) {
    return refusal(kLayout, concat("it has ", s.input_count(), " inputs, and the task feeds one"),
                   "Image tflite models are assumed to have a single input");
  }
  if (Unmet unmet = image_metadata(s)) return unmet;
  const Tensor image = s.input();
  const std::string misfit = concat(input_is(s), ", and the task feeds [1, height, width, 3]");
  if (image.rank() != 4)
    return refusal(kLayout, misfit, "Only 4D tensors in BHWD layout are supported");
  if (image.type() != Type::FLOAT32 && image.type() != Type::UINT8) {
    return refusal(image.type() == Type::INT8 || image.type() == Type::INT16 ? kInputType : kInput,
                   concat(input_is(s), ", and the task feeds FLOAT32 or UINT8"),
                   "Type mismatch for input tensor");
  }
  const task::ImageProperties* properties = content_of(s).content_properties_as_ImageProperties();
  if (properties != nullptr && properties->color_space() != task::ColorSpaceType::RGB) {
    return refusal(kMetadata, "the color space in its input's metadata is not RGB",
                   "Only RGB color space is supported");
  }
  if (image.shape()[0] == 1 && (has_depth(s, 3) || has_depth(s, 4))) return {};
  return refusal(layout_of(s), misfit,
                 "The input tensor should have dimensions 1 x height x width x depth");
}

Unmet image_normalization(const Subject& s) {
  if (s.input().rank() != 4 || s.input().type() != Type::FLOAT32 || image_metadata(s)) return {};
  const task::NormalizationOptions* options = normalization_of(s);
  if (options == nullptr) return has_normalization(s);
  if (has_depth(s, 4)) return {};  // a segmenter then takes the first channel's for all
  if (varies(view(options->mean())) || varies(view(options->std()))) {
    return refusal(kPerChannel, "its metadata gives each channel its own mean or std",
                   "Per-channel image normalization is not available");
  }
  const float deviation = view(options->std())[0];
  if (std::abs(deviation) < std::numeric_limits<float>::epsilon()) {
    return refusal(kNormalization, "the std in its metadata is 0",
                   "NormalizationOptions.std_values can't be 0");
  }
  if (deviation > 0) return {};
  return refusal(kNormalization, "the std in its metadata is not positive",
                 "Valid output float tensor range is required");
}

// Four channels pass the task's checks, but on the CPU it makes three of any image.
Unmet image_without_alpha(const Subject& s) {
  if (!has_depth(s, 4)) return {};
  return late_refusal(kLayout, concat(input_is(s), ", and on the CPU the task feeds 3 channels"),
                      kShapesDiffer);
}

Unmet segmenter_input(const Subject& s) {
  if (s.input_count() == 0 || has_depth(s, 3) || has_depth(s, 4)) return image_input(s);
  return refusal(layout_of(s),
                 concat(input_is(s), ", and the task feeds [1, height, width, 3 or 4]"),
                 "Expect segmentation model has input image tensor");
}

Unmet segmenter_alpha(const Subject& s) {
  if (!has_depth(s, 4)) return {};
  if (s.input().type() == Type::UINT8) {
    return late_refusal(kInputType,
                        concat(input_is(s), ", and the task feeds 4 channels as floats"),
                        "LiteRt and MediaPipe tensor types differ");
  }
  // The task adds the fourth channel itself for a model that it takes for its hair segmenter.
  const Port& port = s.output_port(s.output_ports.size() - 1);
  std::string_view labels = s.file(file_name(port, FileType::TENSOR_AXIS_LABELS)).value_or("");
  take_line(labels);
  if (take_line(labels) == "hair" && label_count(s, port, FileType::TENSOR_AXIS_LABELS) == 2)
    return {};
  return late_refusal(kAlpha, concat(input_is(s), ", so an image without alpha fails"),
                      kShapesDiffer);
}

Unmet audio_input(const Subject& s) {
  if (!s.has_metadata()) {
    return refusal(kAudioMetadata, "it has no task metadata",
                   "Audio classifier models require TFLite Model Metadata");
  }
  if (s.input_count() != 1) {
    return refusal(kAudioLayout,
                   concat("it has ", s.input_count(), " inputs, and the task feeds one"),
                   "Audio classification tflite models are assumed to have a single input");
  }
  if (Unmet unmet = input_described(s, kAudioMetadata)) return unmet;
  if (Unmet unmet = content_is(s, task::ContentProperties::AudioProperties, kAudioMetadata))
    return unmet;
  const task::AudioProperties* audio = content_of(s).content_properties_as_AudioProperties();
  if (audio == nullptr) {
    return refusal(kAudioMetadata, "its input's metadata has no AudioProperties",
                   "Missing audio metadata in the model metadata");
  }
  const std::string misfit = concat(input_is(s), ", and the task feeds FLOAT32[1, samples]");
  if (s.input().rank() > 2)
    return refusal(kAudioLayout, misfit, "Only 1D and 2D tensors are supported");
  if (s.input().type() != Type::FLOAT32 && s.input().type() != Type::FLOAT16)
    return refusal(kAudioLayout, misfit, "Type mismatch for input tensor");
  if (audio->channels() != 0 && s.input().elements() % audio->channels() == 0) return {};
  return refusal(kAudioMetadata,
                 concat(input_is(s), ", and its metadata says ", audio->channels(), " channels"),
                 "Model input tensor size");
}

// The task feeds [channels, last dimension / channels], which only one channel can match.
Unmet audio_fits(const Subject& s) {
  const task::AudioProperties* audio = content_of(s).content_properties_as_AudioProperties();
  if (audio == nullptr || audio_input(s)) return {};
  if (audio->sample_rate() == 0) return crash(kAudioMetadata, "its metadata has no sample rate");
  if (audio->channels() > 1) {
    return late_refusal(kAudioMetadata,
                        concat("its metadata says ", audio->channels(),
                               " channels, which the task feeds in another shape than the input's"),
                        kShapesDiffer);
  }
  const std::string misfit = concat(input_is(s), ", and the task feeds FLOAT32[1, samples]");
  if (s.input().rank() == 2 && s.input().shape()[0] != 1)
    return late_refusal(kAudioLayout, misfit, kShapesDiffer);
  if (s.input().type() == Type::FLOAT32) return {};
  return late_refusal(kAudioLayout, misfit, "LiteRt and MediaPipe tensor types differ");
}

}  // namespace tfa::mediapipe
