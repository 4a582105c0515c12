#include "answers/usage.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/detection/detection.h"
#include "answers/metadata.h"
#include "base/escape.h"
#include "task_metadata_generated.h"

namespace tfa {
namespace {

using TensorNotes = task::TensorMetadata;
using LabelCounts = std::map<std::string_view, std::optional<size_t>>;  // by packed file

constexpr size_t kMostChannels = 4;
constexpr double kBrightest = 255;

template <typename Options>
const Options* processing(const TensorNotes& notes) {
  for (const task::ProcessUnit& unit : tables(notes.process_units())) {
    if (const auto* options = unit.options_as<Options>()) return options;
  }
  return nullptr;
}

template <typename Properties>
const Properties* content(const TensorNotes& notes) {
  return or_empty(notes.content()).content_properties_as<Properties>();
}

std::optional<std::string_view> file_of_type(const TensorNotes& notes,
                                             task::AssociatedFileType type) {
  for (const task::AssociatedFile& file : tables(notes.associated_files())) {
    if (file.type() == type) return view(file.name());
  }
  return std::nullopt;
}

// (value - mean) / deviation, with one of each for all channels or for each channel.
class Normalization {
 public:
  explicit Normalization(const task::NormalizationOptions& options)
      : means_(view(options.mean())), deviations_(view(options.std())) {}

  [[nodiscard]] bool is_usable() const {
    if (means_.empty() || means_.size() != deviations_.size() || means_.size() > kMostChannels) {
      return false;
    }
    return on_each_channel([&](size_t i) { return std::isfinite(of(1, i)); });
  }
  [[nodiscard]] bool is_uniform() const {
    return on_each_channel(
        [&](size_t i) { return means_[i] == means_[0] && deviations_[i] == deviations_[0]; });
  }
  [[nodiscard]] double of(double value, size_t channel = 0) const {
    return deviations_[channel] == 0 ? NAN : (value - means_[channel]) / deviations_[channel];
  }
  // True if normalizing a pixel and then quantizing it adds `offset` to it. Converters map 0..255
  // to 0..256, so a little more than one step is allowed.
  [[nodiscard]] bool only_shifts(double scale, double zero_point, double offset) const {
    return on_each_channel([&](size_t i) {
      const auto error = [&](double pixel) {
        return std::abs((of(pixel, i) / scale) + zero_point - pixel - offset);
      };
      return error(0) < 1.5 && error(kBrightest) < 1.5;
    });
  }
  [[nodiscard]] std::string formula(std::string_view value) const {
    if (!is_uniform()) {
      return concat('(', value, " - ", listed(means_), ") / ", listed(deviations_), ", by channel");
    }
    const float mean = means_[0];
    const std::string shifted = concat(value, mean < 0 ? " + " : " - ", std::abs(mean));
    if (deviations_[0] == 1) return mean == 0 ? concat(value, " as it is") : shifted;
    return concat(mean == 0 ? std::string(value) : concat('(', shifted, ')'), " / ",
                  deviations_[0]);
  }

 private:
  template <typename Test>
  [[nodiscard]] bool on_each_channel(Test test) const {
    for (size_t i = 0; i < means_.size(); ++i) {
      if (!test(i)) return false;
    }
    return true;
  }
  static std::string listed(Values<float> values) {
    std::string text;
    for (const float value : values) text += concat(text.empty() ? "[" : ", ", value);
    return text + ']';
  }

  Values<float> means_;
  Values<float> deviations_;
};

std::string_view colours(const task::ImageProperties& image) {
  if (image.color_space() == task::ColorSpaceType::RGB) return " in RGB order";
  return image.color_space() == task::ColorSpaceType::GRAYSCALE ? " in grayscale" : "";
}

std::optional<std::string> values_to_feed(const Tensor& tensor, const TensorNotes& notes) {
  const auto* image = content<task::ImageProperties>(notes);
  const auto* options = processing<task::NormalizationOptions>(notes);
  const std::string pixels = concat("0..255 pixels", colours(or_empty(image)));
  const Quantization quantization = tensor.quantization();
  const bool is_quantized = quantization.kind() == Quantization::Kind::kPerTensor &&
                            quantization.scales()[0] > 0 && tensor.type() != Type::FLOAT32;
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
      text += concat(" That gives ", rounded(0), "..", rounded(kBrightest), '.');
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
  if (image != nullptr && tensor.type() == Type::INT8 && shifts_by(-128)) {
    return concat("Take ", pixels, ", and feed each pixel - 128.", kDone);
  }
  return concat(text, " Then quantize: divide by ", scale, ", round, and add ", zero_point, '.');
}

Usage::Sentences describe_input(const Tensor& tensor, const TensorNotes& notes) {
  Usage::Sentences said;
  if (const auto* audio = content<task::AudioProperties>(notes); audio && audio->sample_rate()) {
    const uint32_t count = audio->channels();
    const std::string channels = count == 1 ? "mono " : concat(count, "-channel ");
    said.push_back(
        concat("Feed ", count == 0 ? "" : channels, "audio at ", audio->sample_rate(), " Hz."));
  }
  if (auto text = values_to_feed(tensor, notes)) said.push_back(std::move(*text));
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

// `index[i]` is where the i-th coordinate of the usual order stands.
std::optional<std::string> box_layout(const task::BoundingBoxProperties& box) {
  using Names = std::array<std::string_view, 4>;
  constexpr std::pair<task::BoundingBoxType, Names> kUsualOrders[] = {
      {task::BoundingBoxType::BOUNDARIES, {"xmin", "ymin", "xmax", "ymax"}},
      {task::BoundingBoxType::UPPER_LEFT, {"xmin", "ymin", "width", "height"}},
      {task::BoundingBoxType::CENTER, {"x of the centre", "y of the centre", "width", "height"}}};
  const auto* usual =
      std::ranges::find(kUsualOrders, box.type(), [](const auto& row) { return row.first; });
  const Values<uint32_t> index = view(box.index());
  if (usual == std::end(kUsualOrders) || (!index.empty() && index.size() != 4)) return std::nullopt;
  Names names;
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t position = index.empty() ? i : index[i];
    if (position >= names.size() || !names[position].empty()) return std::nullopt;
    names[position] = usual->second[i];
  }
  std::string_view unit;
  if (box.coordinate_type() == task::CoordinateType::RATIO) unit = " as fractions of the image";
  if (box.coordinate_type() == task::CoordinateType::PIXEL) unit = " in pixels";
  return concat("Each box is ", names[0], ", ", names[1], ", ", names[2], ", ", names[3], unit,
                '.');
}

std::optional<std::string> output_meaning(const TensorNotes& notes,
                                          std::optional<Detection::Output> detected) {
  constexpr std::string_view kDetected[] = {
      "Each box is ymin, xmin, ymax, xmax in the anchors' units, usually fractions of the image.",
      "The class of each box.", "The score of each box.", "How many of the boxes are valid."};
  const auto* box = content<task::BoundingBoxProperties>(notes);
  const bool is_contradicted = detected && detected != Detection::Output::kBoxes;
  if (auto layout = box && !is_contradicted ? box_layout(*box) : std::nullopt) return layout;
  if (!detected) return std::nullopt;
  return concat(kDetected[static_cast<size_t>(*detected)],
                box && is_contradicted ? " The metadata is wrong to say that it holds boxes." : "");
}

Usage::Sentences describe_output(const Tensor& tensor, const TensorNotes& notes,
                                 std::optional<Detection::Output> detected,
                                 const LabelCounts& label_counts) {
  using File = task::AssociatedFileType;
  const auto count_in = [&](std::string_view file) {
    const auto found = label_counts.find(file);
    return found == label_counts.end() ? std::nullopt : found->second;
  };
  Usage::Sentences said;
  if (auto text = output_meaning(notes, detected)) said.push_back(std::move(*text));
  const bool may_be_classes = !detected || detected == Detection::Output::kClasses;
  if (const auto file = file_of_type(notes, File::TENSOR_VALUE_LABELS); file && may_be_classes) {
    said.push_back(concat("Each value is a line of ", Quoted{*file}, ", counted from 0."));
  }
  if (const auto file = file_of_type(notes, File::TENSOR_AXIS_LABELS)) {
    const Ints shape = tensor.shape();
    if (!shape.empty() && count_in(*file) == static_cast<size_t>(shape[shape.size() - 1])) {
      said.push_back(
          concat("The last dimension has a value for each line of ", Quoted{*file}, '.'));
    }
  }
  if (processing<task::ScoreCalibrationOptions>(notes) != nullptr) {
    said.emplace_back("The model does not apply the metadata's score calibration: your code must.");
  }
  if (const auto* threshold = processing<task::ScoreThresholdingOptions>(notes)) {
    said.push_back(concat("Drop scores below ", threshold->global_score_threshold(), '.'));
  }
  return said;
}

// Notes go with tensors by position, so a list of another length says nothing that is sure.
const TensorNotes& notes_at(Tables<TensorNotes> all, Ints tensors, size_t position) {
  return all.size() == tensors.size() ? all[position] : empty_table<TensorNotes>();
}

}  // namespace

Usage::Usage(const Subgraph& graph, const Nested& task_metadata,
             const std::vector<PackedFile>& files) {
  const auto graphs = tables(task_metadata.as<task::ModelMetadata>().subgraph_metadata());
  const auto& described = graphs.empty() ? empty_table<task::SubGraphMetadata>() : graphs[0];
  for (const int32_t index : graph.inputs()) {
    const TensorNotes& notes =
        notes_at(tables(described.input_tensor_metadata()), graph.inputs(), inputs.size());
    inputs.push_back(describe_input(graph.tensor(index), notes));
  }
  LabelCounts label_counts;
  for (const PackedFile& file : files) label_counts[file.name] = file.label_count;
  const std::optional<Detection> detection = Detection::find(graph);
  for (const int32_t index : graph.outputs()) {
    const TensorNotes& notes =
        notes_at(tables(described.output_tensor_metadata()), graph.outputs(), outputs.size());
    const auto detected = detection ? detection->output_of(index) : std::nullopt;
    outputs.push_back(describe_output(graph.tensor(index), notes, detected, label_counts));
  }
}

}  // namespace tfa
