#include "edit/choices/descriptions.h"

#include <algorithm>

namespace tfa {
namespace {

std::string_view entries_field(End end) {
  return end == End::kInput ? "input_tensor_metadata" : "output_tensor_metadata";
}

}  // namespace

std::vector<size_t> Descriptions::positions(const Subgraph& graph, End end, TensorId port) const {
  const std::vector<Draft>& graphs = root_["subgraph_metadata"].tables;
  if (graph.index() >= graphs.size()) return {};
  const size_t entries = graphs[graph.index()][entries_field(end)].tables.size();
  const Ints ports = end == End::kInput ? graph.inputs() : graph.outputs();
  std::vector<size_t> found;
  for (size_t i = 0; i < std::min(ports.size(), entries); ++i)
    if (ports[i] == port) found.push_back(i);
  return found;
}

Draft& Descriptions::entry_at(const Ports& ports, size_t position) {
  Draft& graph = root_["subgraph_metadata"].tables[ports.graph.index()];
  return graph[entries_field(ports.end)].tables[position];
}

void Descriptions::convert_values(const Ports& ports, TensorId port,
                                  const std::function<float(float)>& convert) {
  for (const size_t position : positions(ports.graph, ports.end, port)) {
    Draft& entry = entry_at(ports, position);
    for (Draft& stats : entry["stats"].tables) {
      if (stats["min"].bytes.empty() && stats["max"].bytes.empty()) continue;
      for (const std::string_view bound : {"min", "max"}) {
        std::vector<float> values = stats[bound].numbers<float>();
        for (float& value : values) value = convert(value);
        stats[bound].set(values);
      }
      is_changed_ = true;
      log_.change("metadata", "converted the range of ", ports.words(port), " to its new type");
    }
    if (entry["process_units"].tables.empty()) continue;
    log_.note("The task metadata's processing of ", ports.words(port),
              " is unchanged, and is in real values. An app that passes or reads raw integers must "
              "use the new scale.");
  }
}

void Descriptions::permute_axes(const Ports& ports, TensorId port, const Sizes& order) {
  for (const size_t position : positions(ports.graph, ports.end, port)) {
    Draft& entry = entry_at(ports, position);
    for (const Draft& content : entry["content"].tables) {
      if (content["range"].tables.empty()) continue;
      refuse(concat("has task metadata that names axes of its ", ports.words(port),
                    " by number. Use the model from before that was added, and add it again "
                    "afterwards."));
    }
    std::vector<std::string>& names = entry["dimension_names"].texts;
    if (names.size() != order.size()) continue;
    const std::vector<std::string> old = names;
    for (size_t i = 0; i < order.size(); ++i) names[i] = old[order[i]];
    is_changed_ = true;
    log_.change("metadata", "reordered the dimension names of ", ports.words(port));
  }
}

void Descriptions::finish() {
  if (is_changed_) store_task_metadata(root_, plan_);
}

}  // namespace tfa
