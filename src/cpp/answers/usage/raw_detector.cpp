// Detectors that leave decoding and NMS to the app.
#include <algorithm>

#include "answers/usage/parts.h"
#include "base/commas.h"
#include "detector_metadata_bfbs_generated.h"
#include "detector_metadata_generated.h"

namespace tfa {
namespace {

constexpr std::string_view kNeedsAnchors =
    "Your code must decode them with the anchors, drop low scores and apply NMS.";

Ints output_shape(const Subgraph& graph, size_t position) {
  return graph.tensor(graph.outputs()[position]).shape();
}

bool describe_by_metadata(const Subgraph& graph, const task::SubGraphMetadata& notes,
                          Usage& usage) {
  static const Schema schema(detector::OptionsBinarySchema::data());
  const auto all = tables(notes.output_tensor_metadata());
  for (const task::CustomMetadata& custom : tables(notes.custom_metadata())) {
    if (view(custom.name()) != "DETECTOR_METADATA" || custom.data() == nullptr) continue;
    const Nested nested({custom.data()->data(), custom.data()->size()}, schema.table("Options"));
    const auto& decoding = or_empty(nested.as<detector::Options>().decoding());
    // MediaPipe tells the two by these names, or else takes the first for the boxes.
    const bool is_swapped = view(notes_at(all, graph.outputs(), 1).name()) == "location";
    Usage::Sentences& boxes = usage.outputs[is_swapped ? 1 : 0];
    boxes = {"These are offsets from the anchors in DETECTOR_METADATA, not boxes.",
             concat(kNeedsAnchors, " MediaPipe's ObjectDetector does that.")};
    if (decoding.num_coords() == 0) return true;
    boxes.insert(
        boxes.begin() + 1,
        concat("Each row starts with y, x, height and width, to be divided by ", decoding.y_scale(),
               ", ", decoding.x_scale(), ", ", decoding.h_scale(), " and ", decoding.w_scale(),
               decoding.apply_exponential_on_box_size() ? ". The sizes are logarithms." : "."));
    usage.outputs[is_swapped ? 0 : 1] = {decoding.sigmoid_score()
                                             ? "Each anchor's scores, as logits: apply a sigmoid."
                                             : "Each anchor's scores."};
    return true;
  }
  return false;
}

struct HeadTrace {
  bool is_convolved = true;  // all of it comes from convolutions, and is only rearranged
  bool is_squashed = false;  // but for a sigmoid or softmax
};

HeadTrace trace_head(const Subgraph& graph, const std::vector<int32_t>& producers, int32_t output) {
  constexpr size_t kMostSteps = 64;
  HeadTrace trace;
  std::vector<int32_t> tensors{output};
  for (size_t i = 0; i < tensors.size(); ++i) {
    const int32_t producer = graph.has_tensor(tensors[i]) ? producers[tensors[i]] : kNoOp;
    if (producer == kNoOp || tensors.size() > kMostSteps) return {.is_convolved = false};
    const Operator op = graph.op(producer);
    const Op code = op.builtin();
    const bool squashes = code == Op::LOGISTIC || code == Op::SOFTMAX;
    trace.is_squashed |= squashes;
    if (code == Op::CONCATENATION) {
      for (const int32_t input : op.inputs()) tensors.push_back(input);
    } else if (squashes || code == Op::RESHAPE || code == Op::DEPTH_TO_SPACE || is_conversion(op)) {
      tensors.push_back(op.input(0));
    } else if (code != Op::CONV_2D && code != Op::DEPTHWISE_CONV_2D) {
      return {.is_convolved = false};
    }
  }
  return trace;
}

// An SSD's two heads: [batch, anchors, 4 and any keypoints] and [batch, anchors, classes].
void describe_ssd_heads(const Subgraph& graph, Usage& usage) {
  constexpr int32_t kFewestAnchors = 100;
  const Ints shapes[] = {output_shape(graph, 0), output_shape(graph, 1)};
  if (shapes[0].size() != 3 || shapes[1].size() != 3) return;
  if (shapes[0][1] != shapes[1][1] || shapes[0][1] < kFewestAnchors) return;
  const auto may_be_boxes = [&](size_t i) {
    const int32_t own = shapes[i][2];
    return own == 4 || (own > 4 && own % 2 == 0 && shapes[1 - i][2] == 1);
  };
  if (may_be_boxes(0) == may_be_boxes(1)) return;
  const size_t at = may_be_boxes(0) ? 0 : 1;
  const std::vector<int32_t> producers = find_producers(graph);
  const HeadTrace boxes = trace_head(graph, producers, graph.outputs()[at]);
  const HeadTrace scores = trace_head(graph, producers, graph.outputs()[1 - at]);
  if (!boxes.is_convolved || boxes.is_squashed || !scores.is_convolved) return;
  usage.outputs[at] = {concat("By the graph's form, these are a detector's offsets from ",
                              with_commas(shapes[0][1]), " anchors, not boxes."),
                       std::string(kNeedsAnchors)};
  usage.outputs[1 - at] = {scores.is_squashed
                               ? "Each anchor's scores."
                               : "Each anchor's scores, before any sigmoid or softmax."};
}

// YOLO has a candidate for each cell at strides 8, 16 and 32, and had three until version 5.
bool is_yolo_grid(Ints image, int64_t candidates) {
  const bool is_channels_first = image[1] < image[3];
  const int64_t height = image[is_channels_first ? 2 : 1];
  const int64_t width = image[is_channels_first ? 3 : 2];
  int64_t cells = 0;
  for (const int64_t stride : {8, 16, 32}) cells += (height / stride) * (width / stride);
  return height >= 32 && width >= 32 && height % 32 == 0 && width % 32 == 0 &&
         (candidates == cells || candidates == 3 * cells);
}

void describe_yolo_head(const Subgraph& graph, std::optional<size_t> labels,
                        Usage::Sentences& said) {
  const Ints shape = output_shape(graph, 0);
  if (shape.size() != 3 || std::min(shape[1], shape[2]) < 5) return;
  const Ints image = graph.tensor(graph.inputs()[0]).shape();
  if (labels && static_cast<size_t>(shape[1]) == *labels + 4 && shape[2] > shape[1]) {
    said = {concat("Its shape is that of a YOLO detector's output: ", with_commas(shape[2]),
                   " candidates, each with 4 values for a box and a score for each label.")};
  } else if (const int32_t count = std::max(shape[1], shape[2]); is_yolo_grid(image, count)) {
    said = {concat("Its shape is that of a YOLO detector's output: ", with_commas(count),
                   " candidates, from grids at strides 8, 16 and 32.")};
  }
  if (!said.empty())
    said.emplace_back("If it is one, your code must drop low scores and apply NMS.");
}

}  // namespace

void describe_raw_detector(const Subgraph& graph, const task::SubGraphMetadata& notes,
                           const LabelCounts& label_counts, Usage& usage) {
  const Ints outputs = graph.outputs();
  if (graph.inputs().size() != 1 || graph.tensor(graph.inputs()[0]).rank() != 4) return;
  if (outputs.size() == 2 && !describe_by_metadata(graph, notes, usage)) {
    describe_ssd_heads(graph, usage);
  } else if (outputs.size() == 1) {
    const TensorNotes& own = notes_at(tables(notes.output_tensor_metadata()), outputs, 0);
    describe_yolo_head(graph, axis_label_count(own, label_counts), usage.outputs[0]);
  }
}

}  // namespace tfa
