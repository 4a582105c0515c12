#include "analysis/detection/detection.h"

#include <algorithm>

namespace tfa {

std::optional<Detection> Detection::find(const Subgraph& graph) {
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const auto options = detection_options(graph.model(), graph.op(i));
    if (options) return Detection(graph, i, *options);
  }
  return std::nullopt;
}

std::optional<Detection::Output> Detection::output_of(int32_t tensor) const {
  constexpr size_t kOutputs = 4;
  for (size_t i = 0; i < std::min(outputs_.size(), kOutputs); ++i) {
    if (outputs_[i] == conversions_.source(tensor)) return static_cast<Output>(i);
  }
  return std::nullopt;
}

std::optional<std::string_view> Detection::meaning_of(int32_t tensor) const {
  constexpr std::string_view kMeanings[] = {"boxes", "classes", "scores", "count"};
  const std::optional<Output> output = output_of(tensor);
  return output ? std::optional(kMeanings[static_cast<size_t>(*output)]) : std::nullopt;
}

}  // namespace tfa
