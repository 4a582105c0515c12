#include <algorithm>

#include "edit/plan.h"

namespace tfa {
namespace {

// Which items of a list are kept, and where each then is.
class Renumbering {
 public:
  explicit Renumbering(size_t count) : positions_(count, kDropped) {}

  // True the first time. An index that is out of range, such as -1, is passed over.
  bool keep(int64_t index) { return has(index) && std::exchange(positions_[index], 0) == kDropped; }
  [[nodiscard]] bool is_kept(int64_t index) const {
    return has(index) && positions_[index] != kDropped;
  }

  template <typename Item>
  void drop_from(std::vector<Item>& items) {
    int32_t count = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      if (positions_[i] == kDropped) continue;
      if (std::cmp_not_equal(count, i)) items[count] = std::move(items[i]);
      positions_[i] = count++;
    }
    items.erase(items.begin() + count, items.end());
  }

  template <typename Index>
  void update(Index& index) const {
    if (has(index)) index = static_cast<Index>(positions_[index]);
  }

 private:
  static constexpr int32_t kDropped = -1;
  [[nodiscard]] bool has(int64_t index) const {
    return static_cast<uint64_t>(index) < positions_.size();
  }

  std::vector<int32_t> positions_;
};

// What a called subgraph or a custom op does is not looked into.
bool may_have_effects(const Plan& plan, const PlannedGraph& graph, const PlannedOp& op) {
  const Op builtin = plan.codes[op.code].builtin;
  const OpCategory category = op_facts(builtin).category;
  const auto is_state = [&](TensorId id) {
    return id >= 0 && (graph.tensors[id].is_variable || graph.tensors[id].type == Type::RESOURCE);
  };
  if (builtin == Op::STABLEHLO_COMPOSITE) return std::ranges::any_of(op.inputs, is_state);
  return op.outputs.empty() || category == OpCategory::kControl ||
         category == OpCategory::kOpaque || std::ranges::any_of(op.inputs, is_state) ||
         std::ranges::any_of(op.outputs, is_state);
}

template <typename Visit>
void for_each_operand(PlannedOp& op, Visit visit) {
  for (std::vector<TensorId>* ids : {&op.inputs, &op.outputs, &op.intermediates})
    std::ranges::for_each(*ids, visit);
}

template <typename Visit>
void for_each_port(Plan& plan, size_t index, const std::vector<size_t>& signatures, Visit visit) {
  std::ranges::for_each(plan.graphs[index].inputs, visit);
  std::ranges::for_each(plan.graphs[index].outputs, visit);
  for (const size_t each : signatures) {
    for (auto& [name, id] : plan.signatures[each].inputs) visit(id);
    for (auto& [name, id] : plan.signatures[each].outputs) visit(id);
  }
}

void drop_in_graph(Plan& plan, size_t index, const std::vector<size_t>& signatures) {
  PlannedGraph& graph = plan.graphs[index];
  Renumbering tensors(graph.tensors.size());
  Renumbering ops(graph.ops.size());
  const auto keep = [&](TensorId id) {
    if (!tensors.keep(id)) return;
    tensors.keep(graph.tensors[id].block_scales);
    tensors.keep(graph.tensors[id].block_zero_points);
  };
  for_each_port(plan, index, signatures, keep);
  for (size_t i = graph.ops.size(); i-- > 0;) {
    PlannedOp& op = graph.ops[i];
    const bool is_needed =
        std::ranges::any_of(op.outputs, [&](TensorId id) { return tensors.is_kept(id); });
    if (!is_needed && !may_have_effects(plan, graph, op)) continue;
    ops.keep(static_cast<int64_t>(i));
    for_each_operand(op, keep);
  }
  ops.drop_from(graph.ops);
  tensors.drop_from(graph.tensors);
  const auto update = [&](TensorId& id) { tensors.update(id); };
  for_each_port(plan, index, signatures, update);
  for (PlannedOp& op : graph.ops) for_each_operand(op, update);
  for (PlannedTensor& tensor : graph.tensors) {
    update(tensor.block_scales);
    update(tensor.block_zero_points);
  }
}

// Calls `visit(field)` for each option of the graph's ops that names subgraphs.
template <typename Visit>
void for_each_call(PlannedGraph& graph, Visit visit) {
  for (PlannedOp& op : graph.ops) {
    if (!op.options.stored.known()) continue;
    for (const FieldInfo& field : op.options.stored.info()->fields) {
      if (!call_role(field).empty()) visit(op.options, field);
    }
  }
}

void drop_graphs(Plan& plan) {
  // The options of a custom op, such as a Flex op, may name a subgraph in a way of their own.
  if (std::ranges::count(plan.codes, Op::CUSTOM, &PlannedCode::builtin) > 0) return;
  Renumbering graphs(plan.graphs.size());
  std::vector<int64_t> pending{0};
  for (const PlannedSignature& signature : plan.signatures) pending.push_back(signature.graph);
  while (!pending.empty()) {
    const int64_t index = pending.back();
    pending.pop_back();
    if (!graphs.keep(index)) continue;
    for_each_call(plan.graphs[index], [&](const Options& options, const FieldInfo& field) {
      for (const double callee : options.get(field))
        pending.push_back(static_cast<int64_t>(callee));
    });
  }
  graphs.drop_from(plan.graphs);
  for (PlannedSignature& signature : plan.signatures) graphs.update(signature.graph);
  for (PlannedGraph& graph : plan.graphs) {
    for_each_call(graph, [&](Options& options, const FieldInfo& field) {
      Sizes callees;
      for (const double callee : options.get(field))
        graphs.update(callees.emplace_back(static_cast<int32_t>(callee)));
      if (!std::ranges::equal(callees, options.get(field))) options.set(field.name, callees);
    });
  }
}

template <typename Item, typename ForEachUse>
void drop_unreferenced(std::vector<Item>& items, const ForEachUse& for_each_use) {
  Renumbering kept(items.size());
  for_each_use([&](uint32_t& index) { kept.keep(index); });
  kept.drop_from(items);
  for_each_use([&](uint32_t& index) { kept.update(index); });
}

void drop_codes(Plan& plan) {
  drop_unreferenced(plan.codes, [&](const auto& visit) {
    for (PlannedGraph& graph : plan.graphs) {
      for (PlannedOp& op : graph.ops) visit(op.code);
    }
  });
}

}  // namespace

void drop_unused(Plan& plan) {
  std::vector<std::vector<size_t>> signatures(plan.graphs.size());
  for (size_t i = 0; i < plan.signatures.size(); ++i)
    signatures[plan.signatures[i].graph].push_back(i);
  for (size_t i = 0; i < plan.graphs.size(); ++i) drop_in_graph(plan, i, signatures[i]);
  drop_codes(plan);
  drop_graphs(plan);
  drop_codes(plan);
  drop_unreferenced(plan.buffers, [&](const auto& visit) {
    uint32_t no_data = 0;
    visit(no_data);
    for (PlannedMetadata& entry : plan.metadata) visit(entry.buffer);
    for (PlannedGraph& graph : plan.graphs) {
      for (PlannedTensor& tensor : graph.tensors) visit(tensor.buffer);
    }
  });
}

}  // namespace tfa
