#include "answers/overlay.h"

namespace tfa {

LabelOverlay::LabelOverlay(const Model& model, std::string_view title, std::string remark)
    : name(title), note(std::move(remark)) {
  for (const Subgraph& graph : model.subgraphs()) {
    values.emplace_back(graph.op_count(), kNoLabel);
    reasons.emplace_back(graph.op_count());
  }
}

int32_t LabelOverlay::label(std::string_view text, Tone tone) {
  if (const auto known = by_name_.find(text); known != by_name_.end()) return known->second;
  labels.push_back({std::string(text), tone});
  return by_name_.emplace(text, static_cast<int32_t>(labels.size() - 1)).first->second;
}

uint32_t LabelOverlay::reason_id(std::string_view text) {
  if (text.empty()) return 0;
  if (const auto known = reason_ids_.find(text); known != reason_ids_.end()) return known->second;
  reason_texts.emplace_back(text);
  return reason_ids_.emplace(text, static_cast<uint32_t>(reason_texts.size() - 1)).first->second;
}

void LabelOverlay::set(size_t subgraph, size_t op, int32_t label, std::string_view reason) {
  values[subgraph][op] = label;
  reasons[subgraph][op] = reason_id(reason);
}

void LabelOverlay::explain(size_t subgraph, size_t op, std::string_view reason) {
  if (reasons[subgraph][op] == 0) reasons[subgraph][op] = reason_id(reason);
}

}  // namespace tfa
