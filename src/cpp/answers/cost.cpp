#include "answers/cost.h"

#include <map>
#include <tuple>

#include "analysis/grouping/alike.h"

namespace tfa {
namespace {

void add_at(std::vector<uint64_t>& amounts, size_t index, uint64_t amount) {
  if (index >= amounts.size()) amounts.resize(index + 1);
  amounts[index] = saturating_add(amounts[index], amount);
}

}  // namespace

CostAnswer::CostAnswer(const ShapedModel& model, const fb::SignatureDef* only)
    : CostAnswer(model,
                 Cost(model, only_if<size_t>(only != nullptr, or_empty(only).subgraph_index())),
                 only) {}

CostAnswer::CostAnswer(const ShapedModel& shaped, const Cost& cost, const fb::SignatureDef* only)
    : totals(shaped, cost), signatures(entry_points(shaped.inferred(), cost)) {
  const Model& model = shaped.inferred();
  if (only != nullptr) {
    signature = view(only->signature_key());
    std::erase_if(signatures, [&](const EntryPoint& each) { return each.signature != only; });
  }
  const WeightReads reads(model);
  std::map<std::string_view, TypeRow> types;
  std::vector<uint64_t> scope_macs;
  std::vector<uint64_t> scope_parameters;
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphCost& whole = cost.graphs[graph.index()];
    if (!whole.is_included) continue;
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      const OpCost& own = whole.ops[i];
      const uint64_t macs = saturating_mul(own.macs, whole.runs);
      TypeRow& type = types[op.code().name];
      type.type = op.code().name;
      ++type.ops;
      type.macs = saturating_add(type.macs.value_or(0), macs);
      type.parameters = saturating_add(type.parameters, own.parameters);
      type.read.add(reads.of(graph.index(), i));
      read.add(reads.of(graph.index(), i));
      const WeightRead by_op = reads.sum(graph.index(), i);
      if (own.is_counted && (own.macs | own.called_macs | own.parameters | by_op.parameters) == 0)
        continue;
      // A decomposition's names say nothing, so its work goes to the scope of its caller.
      const uint32_t scope = scopes.of(graph, op);
      if (whole.is_entry) add_at(scope_macs, scope, saturating_add(own.macs, own.called_macs));
      add_at(scope_parameters, scope, own.parameters);
      ops.push_back({graph.index(), i, op.code().name, scope, only_if(own.is_counted, macs),
                     only_if(whole.runs != 1, own.macs), own.called_macs, own.parameters, by_op});
    }
  }
  for (auto& [name, row] : types) by_type.push_back(std::move(row));
  std::ranges::stable_sort(by_type, std::greater(), [](const TypeRow& row) {
    return std::pair(row.macs.value_or(0), row.parameters);
  });
  for (TypeRow& row : by_type) {
    row.macs = Cost::known(row.macs.value_or(0), cost.uncounted.contains(row.type));
  }
  macs_by_scope = roll_up(scopes, scope_macs);
  parameters_by_scope = roll_up(scopes, scope_parameters);
}

std::vector<CostAnswer::LikeOps> CostAnswer::costliest(size_t most) const {
  const auto macs_of = [&](size_t i) { return ops[i].macs.value_or(0); };
  std::vector<size_t> with_macs;
  for (size_t i = 0; i < ops.size(); ++i) {
    if (macs_of(i) != 0) with_macs.push_back(i);
  }
  const auto key_of = [&](size_t i) {
    const OpRow& op = ops[i];
    return std::tuple(op.subgraph, macs_of(i), op.read.bytes, op.type,
                      name_pattern(scopes.path(op.scope)));
  };
  std::vector<LikeOps> rows;
  for (const Alike& group : largest_alike(with_macs, key_of, macs_of)) {
    if (rows.size() == most) break;
    std::vector<std::string> paths;
    WeightRead all = {};
    for (const size_t i : group.members) {
      paths.push_back(scopes.path(ops[i].scope));
      all.parameters = saturating_add(all.parameters, ops[i].read.parameters);
      all.bytes = saturating_add(all.bytes, ops[i].read.bytes);
    }
    const std::vector<std::string_view> names(paths.begin(), paths.end());
    rows.push_back({.first = &ops[group.members[0]],
                    .count = names.size(),
                    .scope = common_name(names),
                    .macs = group.amount,
                    .read = all});
  }
  return rows;
}

}  // namespace tfa
