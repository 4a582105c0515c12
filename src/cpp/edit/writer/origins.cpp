#include "edit/writer/origins.h"

#include <unordered_map>

namespace tfa {
namespace {

template <typename Item, typename Table>
std::vector<int32_t> positions_in(const std::vector<Item>& items, Tables<Table> stored) {
  std::unordered_map<const Table*, int32_t> unclaimed;
  for (size_t i = 0; i < stored.size(); ++i) {
    if (unclaimed.emplace(&stored[i], static_cast<int32_t>(i)).second) continue;
    refuse(
        "lists one table twice, so the indices in its metadata cannot be followed. Export it "
        "again.");
  }
  std::vector<int32_t> positions;
  positions.reserve(items.size());
  for (const Item& item : items) {
    const auto found = unclaimed.extract(item.source);
    positions.push_back(found.empty() ? Origins::kNew : found.mapped());
  }
  return positions;
}

}  // namespace

Origins::Origins(const Plan& plan)
    : graphs_(positions_in(plan.graphs, tables(plan.source->raw().subgraphs()))) {
  for (size_t i = 0; i < graphs_.size(); ++i) {
    const PlannedGraph& own = plan.graphs[i];
    const fb::SubGraph& source = or_empty(graphs_[i] == kNew ? nullptr : own.source);
    tensors_.push_back(positions_in(own.tensors, tables(source.tensors())));
    ops_.push_back(positions_in(own.ops, tables(source.operators())));
  }
}

}  // namespace tfa
