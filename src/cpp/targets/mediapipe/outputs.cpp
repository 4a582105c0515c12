// Scores, embeddings and masks.
#include <algorithm>

#include "targets/mediapipe/demands.h"

namespace tfa::mediapipe {
namespace {

constexpr FindingKind kQuantizedOutput = kOutput.with_remedy(
    "Give it float outputs: `tflite-analyzer edit MODEL OUT --output-type float32`.");
constexpr FindingKind kOutputType =
    kOutput.with_remedy("Convert it again with FLOAT32 outputs, and leave any ArgMax to the app.");
constexpr FindingKind kMaskShape =
    kOutput.with_remedy("Convert it again with one output of [1, height, width, classes].");
constexpr FindingKind kOddLabels{"mediapipe-labels", Severity::kWarning, kLabels.remedy};

constexpr FileType kAxisLabels = FileType::TENSOR_AXIS_LABELS;

// Outputs may share their files, so looking at any number would take quadratic time.
size_t heads_to_read(const Subject& s) {
  constexpr size_t kMost = 64;
  return std::min(s.output_count(), kMost);
}

std::string output_is(const Subject& s, size_t i) {
  return concat("output ", i, " is ", s.output(i).type(), Bracketed{s.output(i).shape()});
}

Unmet output_types(const Subject& s, bool takes_bool) {
  size_t floats = 0;
  for (size_t i = 0; i < s.output_count(); ++i) {
    const Type type = s.output(i).type();
    floats += type == Type::FLOAT32 ? 1 : 0;
    if (type == Type::FLOAT32 || type == Type::UINT8 || (takes_bool && type == Type::BOOL))
      continue;
    return refusal(type == Type::INT8 || type == Type::INT16 ? kQuantizedOutput : kOutputType,
                   concat(output_is(s, i), ", and the task reads FLOAT32 or UINT8"),
                   concat("Expected output tensor at index ", i, " to have type UINT8 or FLOAT32"));
  }
  if (floats == 0 || floats == s.output_count()) return {};
  return refusal(kQuantizedOutput,
                 concat(floats, " of its ", s.output_count(), " outputs are FLOAT32"),
                 "Expected either all or none of the output tensors to be quantized");
}

bool is_dequantized(Type type) {
  return type == Type::UINT8 || type == Type::INT8 || type == Type::BOOL;
}

}  // namespace

Unmet score_types(const Subject& s) { return output_types(s, true); }
Unmet float_or_uint8_outputs(const Subject& s) { return output_types(s, false); }

Unmet outputs_described(const Subject& s) {
  if (s.about.output_tensor_metadata() == nullptr || s.output_ports.size() == s.output_count())
    return {};
  return refusal(kMetadata,
                 concat("it has ", s.output_count(), " outputs, and its metadata describes ",
                        s.output_ports.size()),
                 "Mismatch between number of output tensors");
}

Unmet score_metadata(const Subject& s) {
  for (size_t i = 0; i < heads_to_read(s); ++i) {
    const Port& port = s.output_port(i);
    if (Unmet unmet = readable_calibration(s, port)) return unmet;
    if (Unmet unmet = readable_labels(s, port, kAxisLabels)) return unmet;
    if (Unmet unmet = at_most_one_unit(port, UnitType::ScoreThresholdingOptions)) return unmet;
  }
  return {};
}

Unmet outputs_named(const Subject& s) {
  for (size_t i = 0; i < s.output_ports.size(); ++i) {
    if (s.output_ports[i].name() == nullptr)
      return possible_crash(concat("the metadata of output ", i, " has no name"));
  }
  return {};
}

Unmet score_counts(const Subject& s) {
  for (size_t i = 0; i < heads_to_read(s); ++i) {
    if (s.output(i).has_unknown_shape()) continue;
    const Port& port = s.output_port(i);
    const uint64_t scores = s.output(i).elements();
    if (Unmet unmet = calibration_fits(s, port, scores)) return unmet;
    const size_t labels = label_count(s, port, kAxisLabels);
    if (labels == 0 || labels == scores) continue;
    return late_refusal(kLabels,
                        concat("output ", i, " has ", scores, " scores, and ",
                               Quoted{file_name(port, kAxisLabels)}, " has ", labels, " labels"),
                        "num_classes == GetLabelMap(cc).size()");
  }
  return {};
}

// With several subgraphs the task checks nothing beforehand, and dequantizes nothing.
Unmet embeddings(const Subject& s) {
  if (s.model.subgraphs().size() == 1) {
    if (Unmet unmet = float_or_uint8_outputs(s)) return unmet;
    return outputs_described(s);
  }
  for (size_t i = 0; i < s.output_count(); ++i) {
    if (s.output(i).type() == Type::FLOAT32) continue;
    return late_refusal(kQuantizedOutput,
                        concat(output_is(s, i), ", and must be FLOAT32 beside other subgraphs"),
                        "tensor.element_type() == Tensor::ElementType::kFloat32");
  }
  return {};
}

// The task passes over a file of labels that is not packed.
Unmet mask_labels(const Subject& s) {
  if (s.about.output_tensor_metadata() != nullptr && s.output_ports.empty())
    return possible_crash("its metadata has an empty list of outputs");
  const Port& port = s.output_port(s.output_ports.size() - 1);
  if (!s.file(file_name(port, kAxisLabels))) return {};
  return readable_labels(s, port, kAxisLabels);
}

// The masks are the last output, and one before them holds their quality scores.
Unmet masks(const Subject& s) {
  if (s.output_count() != 1 && s.output_count() != 2) {
    return late_refusal(kMaskShape, concat("it has ", s.output_count(), " outputs"),
                        "Expect input tensor vector of size 1 or 2");
  }
  const size_t last = s.output_count() - 1;
  const Tensor mask = s.output(last);
  if (is_dequantized(mask.type()) && !is_dequantized(s.output(0).type())) {
    return late_refusal(kQuantizedOutput, concat(output_is(s, 0), ", and its masks are quantized"),
                        "Unsupported input tensor type");
  }
  if (mask.has_unknown_shape()) return {};
  const std::string misfit =
      concat(output_is(s, last), ", and the task reads [1, height, width, classes]");
  if (mask.rank() < 2 || mask.rank() > 4)
    return late_refusal(kMaskShape, misfit, "Tensor should have 2, 3, or 4 dims");
  const auto classes = static_cast<size_t>(mask.shape()[mask.rank() - 1]);
  if (mask.rank() == 2 && classes != 1) {
    return late_refusal(kMaskShape, misfit,
                        "confidence_masks.size() == cc.confidence_mask_out.Count()");
  }
  if (mask.type() != Type::FLOAT32 && !is_dequantized(mask.type()))
    return misreading(kOutputType,
                      concat(output_is(s, last), ", and its bytes are read as floats"));
  const size_t labels = label_count(s, s.output_port(s.output_ports.size() - 1), kAxisLabels);
  if (labels == 0 || labels == classes || classes == 1) return {};
  return Finding{
      kOddLabels, {}, concat("it gives ", classes, " masks, and has ", labels, " labels")};
}

}  // namespace tfa::mediapipe
