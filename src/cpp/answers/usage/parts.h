// The sources of a Usage's sentences.
#pragma once

#include <map>

#include "analysis/detection/detection.h"
#include "answers/usage/usage.h"
#include "model/tensor_notes.h"

namespace tfa {

using LabelCounts = std::map<std::string_view, std::optional<size_t>>;  // by packed file

Usage::Sentences describe_input(const Subgraph& graph, size_t position, const TensorNotes& notes,
                                const UltralyticsExport* exported);

// `meaning` comes first, and overrules what the notes say of boxes.
Usage::Sentences describe_output(const Tensor& tensor, const TensorNotes& notes,
                                 std::optional<Detection::Output> detected,
                                 const LabelCounts& label_counts, Usage::Sentences meaning);
// The lines of the packed file that labels an axis of the tensor.
std::optional<size_t> axis_label_count(const TensorNotes& notes, const LabelCounts& label_counts);

// These two fill in `outputs`, which has its size, and `whole`.
void describe_ultralytics(const Subgraph& graph, const UltralyticsExport& exported, Usage& usage);
void describe_raw_detector(const Subgraph& graph, const task::SubGraphMetadata& notes,
                           const LabelCounts& label_counts, Usage& usage);

// By subgraph, what makes one call differ from the next. Empty if no op of the model can.
std::vector<uint8_t> find_call_effects(const Model& model);
void describe_call_effects(uint8_t effects, Usage::Sentences& said);

}  // namespace tfa
