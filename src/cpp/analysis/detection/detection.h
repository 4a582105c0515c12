// What the outputs of a detection model mean.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/conversions.h"
#include "ops/layers/detection.h"

namespace tfa {

// The first TFLite_Detection_PostProcess of a subgraph.
class Detection {
 public:
  enum class Output : uint8_t { kBoxes, kClasses, kScores, kCount };  // in the op's order

  static std::optional<Detection> find(const Subgraph& graph);

  [[nodiscard]] std::optional<Output> output_of(int32_t tensor) const;
  // "boxes", "classes", "scores" or "count", if the tensor is that output of the op.
  [[nodiscard]] std::optional<std::string_view> meaning_of(int32_t tensor) const;

  size_t op;
  DetectionOptions options;

 private:
  Detection(const Subgraph& graph, size_t index, const DetectionOptions& settings)
      : op(index), options(settings), outputs_(graph.op(index).outputs()), conversions_(graph) {}

  Ints outputs_;
  Conversions conversions_;
};

}  // namespace tfa
