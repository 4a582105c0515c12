// A detector has four outputs if it suppresses overlapping boxes itself, and two if the task must.
#include <algorithm>
#include <utility>

#include "detector_metadata_generated.h"
#include "targets/mediapipe/demands.h"

namespace tfa::mediapipe {
namespace {

constexpr FindingKind kOutputs = kOutput.with_remedy(
    "Export it with the four outputs of TFLite_Detection_PostProcess. To decode other outputs "
    "yourself, run it with LiteRT.");
constexpr FindingKind kDescribe =
    kMetadata.with_remedy("Describe its outputs: `tflite-analyzer edit MODEL OUT --labels FILE`.");
constexpr FindingKind kDecoding = kMetadata.with_remedy(
    "Write task metadata with a DETECTOR_METADATA entry that fits: an anchor for each box, and the "
    "counts of boxes, coordinates and classes.");

constexpr int32_t kCorners = 4;
constexpr int32_t kValuesPerKeypoint = 2;

bool is_raw(const Subject& s) { return s.output_count() == 2; }

bool is_described(const Subject& s) {
  return (is_raw(s) || s.output_count() == 4) && s.output_ports.size() == s.output_count();
}

// Describing the outputs anew helps only if they are, in some order, those that the task reads.
FindingKind undescribed(const Subject& s) {
  if (is_raw(s)) return kDecoding;
  size_t by_rank[4] = {};
  for (size_t i = 0; i < s.output_count(); ++i) {
    const Ints shape = s.output(i).shape();
    const bool may_fit = !shape.empty() && shape.size() <= 3 && shape[0] == 1 &&
                         (shape.size() < 3 || shape[2] == kCorners);
    ++by_rank[may_fit ? shape.size() : 0];
  }
  const bool fits = by_rank[0] == 0 && by_rank[1] == 1 && by_rank[2] == 2 && by_rank[3] == 1;
  return fits ? kDescribe : kOutputs;
}

// The outputs' positions: by their names in the metadata if all are there, and else in this order.
struct Roles {
  explicit Roles(const Subject& s) {
    const auto named = [&](std::string_view name) { return position_of(s.output_ports, name); };
    const auto location = named("location");
    const auto score = named("score");
    const auto category = is_raw(s) ? score : named("category");
    const auto number = is_raw(s) ? score : named("number of detections");
    if (is_raw(s)) scores = 1;
    if (!location || !category || !score || !number) return;
    boxes = *location;
    classes = *category;
    scores = *score;
    count = *number;
  }

  size_t boxes = 0;
  size_t classes = 1;  // which has the labels
  size_t scores = 2;
  size_t count = 3;
};

Unmet box_properties(const Subject& s, size_t position) {
  const auto* box =
      or_empty(s.output_port(position).content()).content_properties_as_BoundingBoxProperties();
  const std::string start = concat("the task takes output ", position, " for the boxes, and its ");
  if (box == nullptr) {
    return refusal(undescribed(s), start + "metadata has no BoundingBoxProperties",
                   "Expected BoundingBoxProperties for tensor");
  }
  if (box->type() != task::BoundingBoxType::BOUNDARIES) {
    return refusal(kMetadata, start + "metadata does not call them BOUNDARIES",
                   "Mobile SSD only supports BoundingBoxType BOUNDARIES");
  }
  if (box->coordinate_type() != task::CoordinateType::RATIO) {
    return refusal(kMetadata, start + "metadata does not give them as a RATIO",
                   "Mobile SSD only supports CoordinateType RATIO");
  }
  const Values<uint32_t> order = view(box->index());
  if (!order.present()) return {};
  const std::string why = concat(start, "metadata orders their sides as ", Bracketed{order});
  if (order.size() != kCorners)
    return refusal(kMetadata, why, "Expected BoundingBoxProperties index to contain 4 values");
  const auto has = [&](uint32_t side) { return std::ranges::count(order, side) == 1; };
  if (is_raw(s) || (has(0) && has(1) && has(2) && has(3))) return {};
  return refusal(kMetadata, why, "The custom box boundaries indices should only cover");
}

const task::CustomMetadata* decoder_entry(const Subject& s) {
  for (const task::CustomMetadata& entry : tables(s.about.custom_metadata())) {
    if (view(entry.name()) == "DETECTOR_METADATA") return &entry;
  }
  return nullptr;
}

// Null if there is none, or it is damaged.
const detector::Options* decoder_of(const Subject& s) {
  const auto* data = or_empty(decoder_entry(s)).data();
  if (data == nullptr) return nullptr;
  flatbuffers::Verifier verifier(data->data(), data->size());
  return detector::VerifyOptionsBuffer(verifier) ? detector::GetOptions(data->data()) : nullptr;
}

Unmet decoder(const Subject& s) {
  if (decoder_entry(s) == nullptr) {
    return refusal(kDecoding, "it has two outputs, and no metadata says how to decode them",
                   "TensorsDecodingOptions is not found");
  }
  const detector::Options* options = decoder_of(s);
  if (options == nullptr) return {};
  const detector::Decoding& decoding = or_empty(options->decoding());
  if (decoding.num_values_per_keypoint() == kValuesPerKeypoint &&
      decoding.num_coords() == kCorners + (int64_t{decoding.num_keypoints()} * kValuesPerKeypoint))
    return {};
  return crash(
      kDecoding,
      "DETECTOR_METADATA must give 2 values to a keypoint, and 4 more than those to a box");
}

bool has_shape(const Tensor& tensor, std::initializer_list<int32_t> shape) {
  return tensor.has_unknown_shape() || std::ranges::equal(tensor.shape(), shape);
}

std::string taken_for(const Subject& s, size_t position, std::string_view role) {
  return concat("the task takes output ", position, " for the ", role, ", which is ",
                Bracketed{s.output(position).shape()}, " and must be ");
}

Unmet raw_output(const Subject& s, size_t position, std::string_view role, int32_t boxes,
                 int32_t depth) {
  const Tensor tensor = s.output(position);
  if (has_shape(tensor, {1, boxes, depth}) || has_shape(tensor, {1, 1, boxes, depth})) return {};
  return late_refusal(
      kDecoding,
      concat(taken_for(s, position, role), "[1, ", boxes, ", ", depth, "] by DETECTOR_METADATA"),
      tensor.rank() == 3 || tensor.rank() == 4 ? "_tensor->shape().dims" : "The dimensions of");
}

Unmet raw_detections(const Subject& s, const Roles& roles) {
  const detector::Options* options = decoder_of(s);
  if (options == nullptr || decoder(s)) return {};
  const detector::Decoding& sizes = or_empty(options->decoding());
  if (Unmet unmet = raw_output(s, roles.boxes, "boxes", sizes.num_boxes(), sizes.num_coords()))
    return unmet;
  if (Unmet unmet = raw_output(s, roles.scores, "scores", sizes.num_boxes(), sizes.num_classes()))
    return unmet;
  const size_t anchors = tables(or_empty(or_empty(options->anchors()).fixed()).anchors()).size();
  if (std::cmp_greater_equal(anchors, sizes.num_boxes())) return {};
  return crash(kDecoding, concat("it has ", anchors, " anchors for ", sizes.num_boxes(), " boxes"));
}

// Classes and scores have one shape, so only the op that makes them tells them apart.
Unmet classes_are_not_scores(const Subject& s, const Roles& roles) {
  for (size_t i = 0; i < s.graph.op_count(); ++i) {
    const Operator op = s.graph.op(i);
    if (op.code().name != "TFLite_Detection_PostProcess" || op.outputs().size() != 4 ||
        op.outputs()[2] != s.graph.outputs()[roles.classes])
      continue;
    return misreading(kDescribe, concat("the task takes output ", roles.classes,
                                        " for the classes, and it holds the scores"));
  }
  return {};
}

}  // namespace

Unmet detector_has_metadata(const Subject& s) {
  if (s.has_metadata()) return {};
  return refusal(kMetadata.with_remedy(undescribed(s).remedy), "it has no task metadata",
                 "Object detection models require TFLite Model Metadata");
}

Unmet detector_outputs(const Subject& s) {
  if (is_raw(s) || s.output_count() == 4) return float_or_uint8_outputs(s);
  return refusal(kOutputs, concat("the task reads 2 or 4 outputs, and it has ", s.output_count()),
                 "Expected a model with 2 or 4 output tensors");
}

Unmet detector_metadata(const Subject& s) {
  if (!s.has_metadata() || (!is_raw(s) && s.output_count() != 4)) return {};
  if (!is_described(s)) {
    return refusal(undescribed(s),
                   concat("it has ", s.output_count(), " outputs, and its metadata describes ",
                          s.output_ports.size()),
                   "Mismatch between number of output tensors");
  }
  const Roles roles(s);
  if (Unmet unmet = box_properties(s, roles.boxes)) return unmet;
  const FileType labels = is_raw(s) ? FileType::TENSOR_AXIS_LABELS : FileType::TENSOR_VALUE_LABELS;
  if (Unmet unmet = readable_labels(s, s.output_port(roles.classes), labels)) return unmet;
  return is_raw(s) ? decoder(s) : readable_calibration(s, s.output_port(roles.scores));
}

Unmet detections(const Subject& s) {
  if (!is_described(s) || detector_metadata(s)) return {};
  const Roles roles(s);
  if (is_raw(s)) return raw_detections(s, roles);
  const auto misfit = [&](size_t position, std::string_view role, std::string_view shape) {
    const bool is_calibrated =
        unit_of(s.output_port(roles.scores), UnitType::ScoreCalibrationOptions) != nullptr;
    const bool meets_calibration =
        is_calibrated && s.output(roles.scores).elements() != s.output(roles.classes).elements();
    return late_refusal(
        undescribed(s), concat(taken_for(s, position, role), shape),
        meets_calibration ? "Mismatch between number of elements" : "_tensor->shape().dims");
  };
  if (!has_shape(s.output(roles.count), {1})) return misfit(roles.count, "count", "[1]");
  const Tensor boxes = s.output(roles.boxes);
  if (boxes.has_unknown_shape()) return {};
  const int32_t most = boxes.rank() == 3 ? boxes.shape()[1] : 0;
  if (!has_shape(boxes, {1, most, kCorners})) return misfit(roles.boxes, "boxes", "[1, boxes, 4]");
  const std::string row = concat("[1, ", most, ']');
  if (!has_shape(s.output(roles.classes), {1, most})) return misfit(roles.classes, "classes", row);
  if (!has_shape(s.output(roles.scores), {1, most})) return misfit(roles.scores, "scores", row);
  return classes_are_not_scores(s, roles);
}

}  // namespace tfa::mediapipe
