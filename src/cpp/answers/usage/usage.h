// In plain words, what to feed a model and how to read its outputs. docs/metadata.md has the rules.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/model.h"
#include "schema/nested.h"

namespace tfa {

struct PackedFile;

// What the metadata.json of an Ultralytics export says.
struct UltralyticsExport {
  std::string task;
  uint32_t height = 0;
  uint32_t width = 0;
  std::vector<std::string> class_names;
  uint32_t keypoints = 0;
  uint32_t values_per_keypoint = 0;
  bool is_end_to_end = false;   // the graph selects the detections, by NMS or by training
  bool is_transformer = false;  // RT-DETR
};

// Of one subgraph.
struct Usage {
  using Sentences = std::vector<std::string>;

  std::vector<Sentences> inputs;  // these two by position
  std::vector<Sentences> outputs;
  Sentences whole;
};

class UsageGuide {
 public:
  // The files must outlive it.
  UsageGuide(const Model& model, const std::vector<PackedFile>& files);

  const Usage& of(const Subgraph& graph);

 private:
  const std::vector<PackedFile>& files_;
  Nested task_;
  std::vector<uint8_t> effects_;  // from `find_call_effects`
  std::map<size_t, Usage> known_;
};

// The size of the buffer that an app passes. Unknown for strings, and without a shape.
inline std::optional<uint64_t> buffer_bytes(const Tensor& tensor) {
  const bool is_sized =
      tensor.exists() && !tensor.has_unknown_shape() && type_facts(tensor.type()).bits != 0;
  return is_sized ? std::optional(tensor.dense_bytes()) : std::nullopt;
}

// Whether a zip with no comment ends the file. This costs less than listing its files.
bool has_packed_files(const Model& model);

}  // namespace tfa
