#include "ops/layers/detection.h"

#include "ops/custom_options.h"
#include "ops/layers/layers.h"

namespace tfa {
namespace {

void detection_post_process(OpContext& c) {
  const std::optional<DetectionOptions> options = detection_options(c.graph.model(), c.op);
  if (!options) return;
  const int64_t count = int64_t{options->max_detections} * options->max_classes_per_detection;
  const Shape outputs[] = {{1, count, 4}, {1, count}, {1, count}, {1}};
  for (size_t o = 0; o < std::size(outputs); ++o) {
    c.set(outputs[o], o);
    c.set_type(Type::FLOAT32, o);
  }
  const Shape boxes = c.shape(0, 3);
  const Shape scores = c.shape(1, 3);
  c.require(boxes[0] == 1 && boxes[2] >= 4, kBadShape, "its boxes have shape ", boxes,
            ", and must have a batch of 1 and at least 4 coordinates");
  c.require(scores[0] == 1 && scores[1] == boxes[1], kBadShape, "its scores have shape ", scores,
            ", and must have a batch of 1 and a row for each of ", boxes[1], " boxes");
  const int64_t background = scores[2] - options->num_classes;
  c.require(background == 0 || background == 1, kBadShape, "its scores have shape ", scores,
            ", and must end in its `num_classes` of ", options->num_classes, " or one more");
  [[maybe_unused]] const Shape anchors = c.shape(2, 2);
}

// V5 also takes a sigma, and also gives the scores.
void non_max_suppression(OpContext& c) {
  const Shape boxes = c.shape(0, 2);
  layers::require_shape(c, 0, {boxes[0], 4});
  layers::require_shape(c, 1, {boxes[0]});
  for (size_t i = 1; i < c.input_count(); ++i) {
    [[maybe_unused]] const Shape present = c.shape(i, i == 1 ? 1 : 0);
  }
  const size_t last = c.output_count() - 1;
  for (size_t o = 0; o <= last; ++o)
    c.set_type(o == 0 || o == last ? Type::INT32 : Type::FLOAT32, o);
  c.set({}, last);
  const int64_t count = c.sizing_values(2)[0];
  c.require(count >= 0, kBadIndex, c.name(2), " is ", count, ", and must not be negative");
  for (size_t o = 0; o < last; ++o) c.set({count}, o);
}

}  // namespace

std::optional<DetectionOptions> detection_options(const Model& model, const Operator& op) {
  if (!op.code().is_custom() || op.code().name != kDetectionPostProcess) return std::nullopt;
  const std::optional<CustomOptions> stored = CustomOptions::of(model, op);
  if (!stored) return std::nullopt;
  DetectionOptions options;
  const auto read = [&](std::string_view key, auto& field) { field = stored->number(key, field); };
  read("max_detections", options.max_detections);
  read("max_classes_per_detection", options.max_classes_per_detection);
  read("num_classes", options.num_classes);
  read("nms_score_threshold", options.nms_score_threshold);
  read("nms_iou_threshold", options.nms_iou_threshold);
  read("use_regular_nms", options.use_regular_nms);
  read("detections_per_class", options.detections_per_class);
  return options;
}

ShapeRules layers::detection_rules() {
  using enum fb::BuiltinOperator;
  return {
      {{NON_MAX_SUPPRESSION_V4}, 5, 2, non_max_suppression},
      {{NON_MAX_SUPPRESSION_V5}, 6, 3, non_max_suppression},
      {{CUSTOM}, 3, 4, detection_post_process, ShapeRule::Needs::kNothing, kDetectionPostProcess},
  };
}

}  // namespace tfa
