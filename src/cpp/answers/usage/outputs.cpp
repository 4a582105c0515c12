// How to read an output, by the task metadata and by the op that detects.
#include <algorithm>
#include <array>

#include "answers/usage/parts.h"
#include "base/escape.h"

namespace tfa {
namespace {

std::optional<std::string_view> file_of_type(const TensorNotes& notes,
                                             task::AssociatedFileType type) {
  for (const task::AssociatedFile& file : tables(notes.associated_files())) {
    if (file.type() == type) return view(file.name());
  }
  return std::nullopt;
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

}  // namespace

std::optional<size_t> axis_label_count(const TensorNotes& notes, const LabelCounts& label_counts) {
  const auto file = file_of_type(notes, task::AssociatedFileType::TENSOR_AXIS_LABELS);
  const auto found = file ? label_counts.find(*file) : label_counts.end();
  return found == label_counts.end() ? std::nullopt : found->second;
}

Usage::Sentences describe_output(const Tensor& tensor, const TensorNotes& notes,
                                 std::optional<Detection::Output> detected,
                                 const LabelCounts& label_counts, Usage::Sentences meaning) {
  using File = task::AssociatedFileType;
  Usage::Sentences said = std::move(meaning);
  if (auto text = output_meaning(notes, detected); text && said.empty())
    said.push_back(std::move(*text));
  const bool may_be_classes = !detected || detected == Detection::Output::kClasses;
  if (const auto file = file_of_type(notes, File::TENSOR_VALUE_LABELS); file && may_be_classes) {
    said.push_back(concat("Each value is a line of ", Quoted{*file}, ", counted from 0."));
  }
  if (const auto file = file_of_type(notes, File::TENSOR_AXIS_LABELS)) {
    const Ints shape = tensor.shape();
    if (!shape.empty() &&
        axis_label_count(notes, label_counts) == static_cast<size_t>(shape[shape.size() - 1])) {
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

}  // namespace tfa
