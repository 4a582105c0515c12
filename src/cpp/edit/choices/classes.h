// Finds the output that a list of labels is for.
#pragma once

#include "edit/choices/choices.h"
#include "edit/writer/draft.h"
#include "task_metadata_generated.h"

namespace tfa {

// The names by which MediaPipe and the Task Library find a detector's outputs, in the op's order.
inline constexpr std::string_view kDetectorNames[] = {"location", "category", "score",
                                                      "number of detections"};

struct ClassOutput {
  size_t position;
  task::AssociatedFileType type;  // whether its last axis or its values are classes
  std::optional<size_t> count;    // of classes, if the graph shows it
  bool is_arg_max = false;
};

// Of either type.
bool is_label_file(const Draft& file);

// `entries` has one for each output. Refuses if no output has `count` classes, or several may.
ClassOutput find_class_output(const Subgraph& graph, const std::vector<Draft>& entries,
                              size_t count);

}  // namespace tfa
