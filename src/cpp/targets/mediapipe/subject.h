// The model as a MediaPipe task sees it, and the words in which a demand is refused.
//
//   Unmet one_input(const Subject& s) {
//     if (s.input_count() == 1) return {};
//     return refusal(kInput, concat("it has ", s.input_count(), " inputs"), "Image tflite models");
//   }
//
// A demand may not assume that those before it are met.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/escape.h"
#include "model/metadata.h"
#include "model/places.h"
#include "targets/mediapipe/stored_zip.h"
#include "task_metadata_generated.h"

namespace tfa::mediapipe {

using Unmet = std::optional<Finding>;
using Port = task::TensorMetadata;
using FileType = task::AssociatedFileType;
using UnitType = task::ProcessUnitOptions;

inline constexpr FindingKind kModel{"mediapipe-model", Severity::kError,
                                    "Convert it again with loops unrolled and no conditionals."};
inline constexpr FindingKind kInput{"mediapipe-input", Severity::kError,
                                    "Convert the model again with the input that the task feeds."};
inline constexpr FindingKind kOutput{
    "mediapipe-output", Severity::kError,
    "Convert the model again with the outputs that the task reads."};
inline constexpr FindingKind kMetadata{"mediapipe-metadata", Severity::kError,
                                       "Write the task metadata again, with that put right."};
inline constexpr FindingKind kLabels{
    "mediapipe-labels", Severity::kError,
    "Pack one line for each class: `tflite-analyzer edit MODEL OUT --labels FILE`."};

// `error` is the start of what the task says as it is created.
Finding refusal(const FindingKind& kind, std::string_view why, std::string_view error);
// The task is created, and says this when it is called.
Finding late_refusal(const FindingKind& kind, std::string_view why, std::string_view error);
Finding crash(const FindingKind& kind, std::string_view why);
// The task reads a part of the metadata that is not there, and what follows is undefined.
Finding possible_crash(std::string_view why);
// The task runs, and its results are wrong.
Finding misreading(FindingKind kind, std::string_view why);

struct Subject {
  // `source` has a subgraph.
  explicit Subject(const Model& source);

  [[nodiscard]] size_t input_count() const { return graph.inputs().size(); }
  [[nodiscard]] size_t output_count() const { return graph.outputs().size(); }
  // A position past the end gives a tensor that does not exist, or metadata with no fields.
  [[nodiscard]] Tensor input(size_t position = 0) const;
  [[nodiscard]] Tensor output(size_t position) const;
  [[nodiscard]] const Port& input_port(size_t position = 0) const;
  [[nodiscard]] const Port& output_port(size_t position) const;
  [[nodiscard]] bool has_metadata() const { return root.subgraph_metadata() != nullptr; }

  // Empty if it is not packed, or if that is unknown.
  [[nodiscard]] std::optional<std::string_view> file(std::string_view name) const;
  [[nodiscard]] Unmet require_file(const FindingKind& kind, std::string_view name) const;

  const Model& model;
  const Subgraph& graph;
  Nested nested;
  const task::ModelMetadata& root;
  const task::SubGraphMetadata& about;
  Tables<Port> input_ports;
  Tables<Port> output_ports;
  StoredZip zip;
};

// The first of this type, or null.
const task::ProcessUnit* unit_of(const Port& port, UnitType type);
Unmet at_most_one_unit(const Port& port, UnitType type);
// The name of the first of this type, or empty. With a `locale`, only files for that one count.
std::string_view file_name(const Port& port, FileType type, std::string_view locale = {});
// The position of the first with this name.
std::optional<size_t> position_of(Tables<Port> ports, std::string_view name);

// Takes the first line off `text`. A line ends with \n, \r or \r\n.
std::string_view take_line(std::string_view& text);

}  // namespace tfa::mediapipe
