// The layout of an Ultralytics export's outputs. It is given only for a shape that fits it.
#include <algorithm>

#include "answers/usage/parts.h"
#include "base/commas.h"
#include "base/escape.h"

namespace tfa {
namespace {

constexpr int64_t kBoxValues = 4;

std::string class_list(const std::vector<std::string>& names) {
  constexpr size_t kShown = 5;
  std::string text = concat(with_commas(names.size()), names.size() == 1 ? " class" : " classes");
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i)
    text += concat(i == 0 ? ": " : ", ", Quoted{names[i]});
  return names.size() > kShown ? text + " and more" : text;
}

// What a task adds to each box and its scores.
struct BoxExtras {
  int64_t count = 0;
  std::string text = {};
};

BoxExtras box_extras(const UltralyticsExport& exported, int64_t masks) {
  if (exported.task == "obb") return {1, ", then the angle in radians"};
  if (exported.task == "segment") return {masks, concat(", then ", masks, " mask coefficients")};
  if (exported.task != "pose") return {};
  const bool has_visibility = exported.values_per_keypoint == 3;
  return {int64_t{exported.keypoints} * exported.values_per_keypoint,
          concat(", then ", has_visibility ? "x, y and visibility" : "x and y", " for each of ",
                 exported.keypoints, " keypoints")};
}

// Empty if the shape is not that of this export's boxes.
Usage::Sentences box_sentences(Ints shape, const UltralyticsExport& exported,
                               const BoxExtras& extras, bool is_channels_first) {
  constexpr std::string_view kCentred = "x and y of the centre, width, height";
  constexpr std::string_view kFractions = "Coordinates are fractions of the input's size.";
  if (shape.size() != 3) return {};
  if (!exported.is_end_to_end && !exported.is_transformer) {
    const auto classes = static_cast<int64_t>(exported.class_names.size());
    if (shape[1] != kBoxValues + classes + extras.count) return {};
    return {concat("Each column is a candidate. Its ", shape[1], " rows are ", kCentred,
                   ", then a score for each class", extras.text, '.'),
            std::string(kFractions), "Your code must drop low scores and apply NMS."};
  }
  if (shape[2] != kBoxValues + 2 + extras.count) return {};
  const bool is_centred = exported.task == "obb" || exported.is_transformer;
  // The export through litert-torch is the channels-first one, and it leaves these in pixels.
  const bool is_in_pixels = is_channels_first && !exported.is_transformer;
  return {concat("Each row is a detection: ", is_centred ? kCentred : "xmin, ymin, xmax, ymax",
                 ", score, class", extras.text, '.'),
          std::string(is_in_pixels ? "Coordinates are in the input's pixels." : kFractions),
          "Drop low scores. No NMS is needed."};
}

}  // namespace

void describe_ultralytics(const Subgraph& graph, const UltralyticsExport& exported, Usage& usage) {
  usage.whole.push_back(concat("An Ultralytics export for the task ", Quoted{exported.task},
                               ", on images ", exported.width, " wide and ", exported.height,
                               " high, with ", class_list(exported.class_names), '.'));
  constexpr std::string_view kWithBoxes[] = {"detect", "segment", "pose", "obb"};
  const bool has_boxes = std::ranges::count(kWithBoxes, exported.task) != 0;
  if (!has_boxes && exported.task != "classify") return;

  const Ints image = graph.tensor(graph.inputs().at_or(0, -1)).shape();
  const bool is_channels_first = image.size() == 4 && image[1] < image[3];
  const auto shape_at = [&](size_t i) { return graph.tensor(graph.outputs()[i]).shape(); };
  const size_t count = usage.outputs.size();
  const bool has_masks = exported.task == "segment" && count == 2;
  const size_t masks_at = has_masks && shape_at(0).size() == 4 ? 0 : 1;
  const int64_t masks = has_masks ? shape_at(masks_at).at_or(is_channels_first ? 1 : 3, 0) : 0;
  const BoxExtras extras = box_extras(exported, masks);

  if (exported.task == "segment" ? masks > 0 : count == 1) {
    const Ints shape = shape_at(1 - masks_at);
    Usage::Sentences& said = usage.outputs[1 - masks_at];
    if (has_boxes) {
      said = box_sentences(shape, exported, extras, is_channels_first);
    } else if (shape.size() == 2 && static_cast<size_t>(shape[1]) == exported.class_names.size()) {
      said = {"The probability of each class, after softmax."};
    }
    if (has_masks && !said.empty()) {
      usage.outputs[masks_at] = {
          concat(masks,
                 " prototype masks. An object's mask is where their sum, weighted by its "
                 "coefficients, is above 0 within its box.")};
    }
    if (!said.empty()) return;
  }
  const bool is_plain =
      exported.task == "detect" && !exported.is_end_to_end && !exported.is_transformer;
  usage.whole.push_back(
      concat("The outputs' layout is unknown, since their shapes are not those of such an export",
             is_plain ? concat(": [batch, ", kBoxValues + exported.class_names.size(),
                               ", candidates], with a box and a score for each class, before NMS.")
                      : "."));
}

}  // namespace tfa
