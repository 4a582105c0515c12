#include "edit/writer/task_metadata.h"

#include <algorithm>
#include <set>

#include "edit/writer/indexed_metadata.h"
#include "model/metadata.h"
#include "task_metadata_bfbs_generated.h"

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

// Entries go with ports by position. Returns whether any has moved.
bool move_entries(const Sizes& positions, size_t old_count, Draft::Value& entries,
                  Draft::Value& groups) {
  bool is_same = positions.size() == old_count;
  for (size_t i = 0; i < positions.size(); ++i) is_same &= std::cmp_equal(positions[i], i);
  if (is_same || entries.tables.empty()) return false;
  const std::vector<Draft> old = std::exchange(entries.tables, {});
  std::set<std::string> names;
  for (const int32_t position : positions) {
    Draft& entry = entries.add();
    if (static_cast<size_t>(position) < old.size()) entry = old[position];
    names.insert(entry["name"].text());
  }
  // A group goes with any of its members.
  std::erase_if(groups.tables, [&](const Draft& group) {
    return !std::ranges::all_of(group["tensor_names"].texts,
                                [&](const std::string& name) { return names.contains(name); });
  });
  return true;
}

std::vector<uint8_t> task_bytes_of(const Draft& root) {
  Builder builder;
  builder.Finish(root.write(builder), "M001");
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

}  // namespace

Draft draft_task_metadata(const Model& model) {
  static const Schema schema(task::ModelMetadataBinarySchema::data());
  const Nested stored = task_metadata(model);
  return stored.root().known() ? Draft(stored.root()) : Draft(schema.table("ModelMetadata"));
}

void store_task_metadata(const Draft& root, Plan& plan) {
  auto entry = std::ranges::find(plan.metadata, kTaskMetadata, &PlannedMetadata::name);
  if (entry == plan.metadata.end()) entry = plan.metadata.insert(entry, {kTaskMetadata, 0});
  entry->buffer = plan.add_buffer(task_bytes_of(root));
}

Renewed renew_task_metadata(const StaleEntry& entry) {
  // What nobody can read has an empty draft, and so stays as it is.
  Draft root = draft_task_metadata(*entry.plan.source);
  Draft::Value& graphs = root["subgraph_metadata"];
  const std::vector<Draft> stored = std::exchange(graphs.tables, {});
  bool is_changed = false;
  for (size_t i = 0; i < entry.plan.graphs.size(); ++i) {
    const auto origin = static_cast<size_t>(entry.origins.graph(i));
    if (origin >= stored.size()) continue;
    while (graphs.tables.size() < i) graphs.add();
    Draft& own = graphs.tables.emplace_back(stored[origin]);
    const PlannedGraph& graph = entry.plan.graphs[i];
    const Subgraph& old = entry.plan.source->subgraphs()[origin];
    is_changed |= origin != i;
    is_changed |=
        move_entries(old_positions(graph, graph.inputs, old, old.inputs()), old.inputs().size(),
                     own["input_tensor_metadata"], own["input_tensor_groups"]);
    is_changed |=
        move_entries(old_positions(graph, graph.outputs, old, old.outputs()), old.outputs().size(),
                     own["output_tensor_metadata"], own["output_tensor_groups"]);
  }
  is_changed |=
      graphs.tables.size() < std::min(stored.size(), entry.plan.source->subgraphs().size());
  return is_changed ? Renewed(task_bytes_of(root)) : Renewed();
}

}  // namespace tfa
