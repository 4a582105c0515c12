#include "edit/choices/descriptions.h"

#include <algorithm>
#include <cstring>

#include "model/metadata.h"

namespace tfa {
namespace {

Field field_of(const Record& record, std::string_view name) {
  return {*record.info()->find(name), record.table()};
}

std::vector<Record> records_of(const Record& record, std::string_view name) {
  std::vector<Record> records;
  if (!record.known()) return records;
  const Field field = field_of(record, name);
  for (size_t i = 0; field.present() && i < field.size(); ++i) records.push_back(field.record(i));
  return records;
}

std::vector<Record> entries_of(const Record& graph, End end) {
  return records_of(graph, end == End::kInput ? "input_tensor_metadata" : "output_tensor_metadata");
}

std::vector<Field> bounds_of(const Record& entry) {
  std::vector<Field> bounds;
  for (const Record& stats : records_of(entry, "stats")) {
    for (const std::string_view name : {"min", "max"})
      if (const Field bound = field_of(stats, name); bound.present()) bounds.push_back(bound);
  }
  return bounds;
}

}  // namespace

Descriptions::Descriptions(Plan& plan, EditLog& log)
    : plan_(plan), log_(log), nested_(task_metadata(*plan.source)) {
  const Bytes stored = metadata_bytes(*plan.source, kTaskMetadata);
  bytes_.assign(stored.begin(), stored.end());
  for (const Record& graph : records_of(nested_.root(), "subgraph_metadata")) {
    for (const End end : {End::kInput, End::kOutput}) {
      for (const Record& entry : entries_of(graph, end)) {
        ++uses_[field_of(entry, "dimension_names").bytes().data()];
        for (const Field& bound : bounds_of(entry)) ++uses_[bound.bytes().data()];
      }
    }
  }
}

std::vector<Record> Descriptions::of(const Subgraph& graph, End end, TensorId port) const {
  const std::vector<Record> graphs = records_of(nested_.root(), "subgraph_metadata");
  if (graph.index() >= graphs.size()) return {};
  const std::vector<Record> entries = entries_of(graphs[graph.index()], end);
  const Ints ports = end == End::kInput ? graph.inputs() : graph.outputs();
  std::vector<Record> found;
  for (size_t i = 0; i < std::min(ports.size(), entries.size()); ++i)
    if (ports[i] == port) found.push_back(entries[i]);
  return found;
}

bool Descriptions::has(const Subgraph& graph, End end, TensorId port) const {
  return !of(graph, end, port).empty();
}

uint8_t* Descriptions::writable(const Field& vector) {
  if (uses_[vector.bytes().data()] > 1) {
    refuse(
        "has task metadata in which two tensors share one list, so it cannot be updated. Use the "
        "model from before that was added, and add it again afterwards.");
  }
  is_changed_ = true;
  const auto* root = reinterpret_cast<const uint8_t*>(&nested_.root().table());
  return bytes_.data() + load<uint32_t>(bytes_.data()) + (vector.bytes().data() - root);
}

void Descriptions::convert_values(const Ports& ports, TensorId port,
                                  const std::function<float(float)>& convert) {
  for (const Record& entry : of(ports.graph, ports.end, port)) {
    const std::vector<Field> bounds = bounds_of(entry);
    for (const Field& bound : bounds) {
      uint8_t* place = writable(bound);
      for (size_t i = 0; i < bound.size(); ++i) {
        const float value = convert(static_cast<float>(bound.real(i)));
        std::memcpy(place + (i * sizeof(value)), &value, sizeof(value));
      }
    }
    if (!bounds.empty())
      log_.change("metadata", "converted the range of ", ports.words(port), " to its new type");
    if (records_of(entry, "process_units").empty()) continue;
    log_.note("The task metadata's processing of ", ports.words(port),
              " is unchanged, and is in real values. An app that passes or reads raw integers must "
              "use the new scale.");
  }
}

void Descriptions::permute_axes(const Ports& ports, TensorId port, const Sizes& order) {
  for (const Record& entry : of(ports.graph, ports.end, port)) {
    const Field names = field_of(entry, "dimension_names");
    if (names.present() && names.size() == order.size()) {
      uint8_t* place = writable(names);
      for (size_t i = 0; i < order.size(); ++i) {
        // An offset counts from its own place.
        const size_t from = order[i] * sizeof(uint32_t);
        const size_t to = i * sizeof(uint32_t);
        const auto offset = static_cast<uint32_t>(load<uint32_t>(&names.bytes()[from]) + from - to);
        std::memcpy(place + to, &offset, sizeof(offset));
      }
      log_.change("metadata", "reordered the dimension names of ", ports.words(port));
    }
    for (const Record& content : records_of(entry, "content")) {
      if (records_of(content, "range").empty()) continue;
      refuse(concat("has task metadata that names axes of its ", ports.words(port),
                    " by number. Use the model from before that was added, and add it again "
                    "afterwards."));
    }
  }
}

void Descriptions::finish() {
  if (!is_changed_) return;
  std::ranges::find(plan_.metadata, kTaskMetadata, &PlannedMetadata::name)->buffer =
      plan_.add_buffer(std::move(bytes_));
}

}  // namespace tfa
