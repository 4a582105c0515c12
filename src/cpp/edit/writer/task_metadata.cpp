// TFLITE_METADATA describes subgraphs, and their inputs and outputs, by position.
//
// The old bytes are kept whole, behind new tables that point into them. So fields that are newer
// than our schema survive in all but those two kinds of table, where they are refused.
#include <algorithm>
#include <set>

#include "edit/writer/indexed_metadata.h"
#include "edit/writer/table_copy.h"
#include "model/metadata.h"

namespace tfa {
namespace {

// For each port, its old position or kNew. A new tensor with an old one's name takes its place.
Sizes old_positions(const PlannedGraph& graph, const std::vector<TensorId>& ports,
                    const Subgraph& source, Ints old_ports) {
  std::map<const fb::Tensor*, int32_t> by_table;
  std::map<std::string_view, int32_t> by_name;
  for (int32_t i = 0; std::cmp_less(i, old_ports.size()); ++i) {
    by_table.emplace(&source.tensor(old_ports[i]).raw(), i);
    by_name.emplace(source.tensor(old_ports[i]).name(), i);
  }
  Sizes positions;
  for (const TensorId id : ports) {
    const auto here = static_cast<int32_t>(positions.size());
    int32_t& position = positions.emplace_back(Origins::kNew);
    if (id < 0) continue;
    const PlannedTensor& tensor = graph.tensors[id];
    if (&source.tensor(old_ports.at_or(here, -1)).raw() == tensor.source) {
      position = here;
    } else if (by_table.contains(tensor.source)) {
      position = by_table[tensor.source];
    } else if (by_name.contains(tensor.name)) {
      position = by_name[tensor.name];
    }
  }
  return positions;
}

class TaskWriter {
 public:
  using Part = flatbuffers::Offset<void>;
  using Fields = std::map<std::string_view, Part>;

  TaskWriter(const StaleEntry& entry, Record root) : entry_(entry), root_(root) {
    builder_.PreAlign(entry.bytes.size(), kDataAlignment);
    builder_.PushBytes(entry.bytes.data(), entry.bytes.size());
    root_offset_ = builder_.GetSize() - load<uint32_t>(entry.bytes.data());
  }

  Renewed write() && {
    const Field described = field_of(root_, "subgraph_metadata");
    std::vector<Part> graphs;
    size_t needed = 0;
    for (size_t i = 0; i < entry_.plan.graphs.size(); ++i) {
      const int32_t origin = entry_.origins.graph(i);
      const bool has_entry = static_cast<size_t>(origin) < described.size();
      graphs.push_back(has_entry ? write_graph(described.record(origin), i) : empty());
      if (has_entry) needed = i + 1;
      is_changed_ |= has_entry && std::cmp_not_equal(origin, i);
    }
    graphs.resize(needed);
    is_changed_ |= needed < std::min(described.size(), entry_.plan.source->subgraphs().size());
    if (!is_changed_) return {};
    builder_.Finish(with(root_, {{"subgraph_metadata", list(graphs)}}), "M001");
    return std::vector(builder_.GetBufferPointer(),
                       builder_.GetBufferPointer() + builder_.GetSize());
  }

 private:
  static Field field_of(const Record& record, std::string_view name) {
    return {*record.info()->find(name), record.table()};
  }

  Part old(const void* part) const {
    const auto distance =
        static_cast<const uint8_t*>(part) - reinterpret_cast<const uint8_t*>(&root_.table());
    return static_cast<flatbuffers::uoffset_t>(root_offset_ - distance);
  }

  Part empty() { return builder_.EndTable(builder_.StartTable()); }
  Part list(const std::vector<Part>& parts) { return builder_.CreateVector(parts).Union(); }

  // Every field of these tables is an offset.
  Part with(const Record& record, const Fields& changed) {
    if (has_newer_fields(record)) entry_.refuse_because("has fields newer than our schema");
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const FieldInfo& field : record.info()->fields) {
      const auto* stored = record.table().GetPointer<const uint8_t*>(field.slot);
      if (const auto own = changed.find(field.name); own != changed.end()) {
        builder_.AddOffset(field.slot, own->second);
      } else if (stored != nullptr) {
        builder_.AddOffset(field.slot, old(stored));
      }
    }
    return builder_.EndTable(start);
  }

  Part write_graph(const Record& record, size_t index) {
    const PlannedGraph& graph = entry_.plan.graphs[index];
    const Subgraph& source = entry_.plan.source->subgraphs()[entry_.origins.graph(index)];
    Fields changed;
    write_ports(field_of(record, "input_tensor_metadata"), field_of(record, "input_tensor_groups"),
                old_positions(graph, graph.inputs, source, source.inputs()), source.inputs().size(),
                changed);
    write_ports(field_of(record, "output_tensor_metadata"),
                field_of(record, "output_tensor_groups"),
                old_positions(graph, graph.outputs, source, source.outputs()),
                source.outputs().size(), changed);
    is_changed_ |= !changed.empty();
    return changed.empty() ? old(&record.table()) : with(record, changed);
  }

  void write_ports(const Field& ports, const Field& groups, const Sizes& positions,
                   size_t old_count, Fields& changed) {
    bool is_same = positions.size() == old_count;
    for (size_t i = 0; i < positions.size(); ++i) is_same &= std::cmp_equal(positions[i], i);
    if (is_same || ports.size() == 0) return;
    std::vector<Part> parts;
    std::set<std::string_view> names;
    for (const int32_t position : positions) {
      const bool has_entry = static_cast<size_t>(position) < ports.size();
      parts.push_back(has_entry ? old(&ports.record(position).table()) : empty());
      if (!has_entry) continue;
      const Field name = field_of(ports.record(position), "name");
      if (name.present()) names.insert(name.string());
    }
    changed[ports.info().name] = list(parts);
    // A group goes with any of its members.
    parts.clear();
    for (size_t i = 0; i < groups.size(); ++i) {
      const Field members = field_of(groups.record(i), "tensor_names");
      size_t left = 0;
      for (size_t k = 0; k < members.size(); ++k) left += names.count(members.string(k));
      if (left == members.size()) parts.push_back(old(&groups.record(i).table()));
    }
    if (parts.size() < groups.size()) changed[groups.info().name] = list(parts);
  }

  const StaleEntry& entry_;
  Record root_;
  Builder builder_;
  int64_t root_offset_ = 0;
  bool is_changed_ = false;
};

}  // namespace

Renewed renew_task_metadata(const StaleEntry& entry) {
  const Nested nested = task_metadata(*entry.plan.source);
  // What nobody can read, a change does not make worse.
  if (!nested.root().known()) return {};
  return TaskWriter(entry, nested.root()).write();
}

}  // namespace tfa
