#include "answers/totals.h"

#include "analysis/grouping/scopes.h"
#include "answers/figure.h"
#include "ops/infer/resize_stop.h"

namespace tfa {

NamedCounts commonest_first(const std::map<std::string_view, size_t>& counts) {
  NamedCounts sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  return sorted;
}

Totals::Totals(const ShapedModel& model, const Cost& cost)
    : macs(Cost::known(cost.macs, !cost.uncounted.empty())),
      parameters(Cost::known(cost.parameters, !cost.uncounted.empty())),
      has_more_macs(macs_figure(model, cost).is_lower_bound()),
      has_more_parameters(
          parameters &&
          std::ranges::any_of(cost.uncounted,
                              [](const auto& op) { return !uncounted_op(op.first).is_usual(); })),
      uncounted_ops(commonest_first(cost.uncounted)),
      rests_on_placeholder(cost.rests_on_placeholder),
      counts_one_loop_pass(cost.has_loop) {
  if (auto stop = ResizeStop::find(model)) resize_stops_at = std::move(stop->place);
}

std::vector<EntryPoint> entry_points(const Model& model, const Cost& cost) {
  ReachedParameters reached(model, cost);
  std::map<size_t, std::optional<uint64_t>> parameters;  // by subgraph
  std::vector<EntryPoint> entries;
  const auto add = [&](const fb::SignatureDef* signature, size_t index) {
    const GraphCost& graph = cost.graphs[index];
    if (!graph.is_entry) return;
    if (!parameters.contains(index)) parameters[index] = reached.from(index);
    const std::optional<uint64_t> count = parameters[index];
    entries.push_back({signature, index, Cost::known(graph.macs, graph.has_uncounted),
                       count ? Cost::known(*count, graph.has_uncounted) : std::nullopt});
  };
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (model.has_subgraph(signature.subgraph_index())) add(&signature, signature.subgraph_index());
  }
  if (model.has_subgraph(0) && !parameters.contains(0)) add(nullptr, 0);
  return entries;
}

std::vector<ScopeShare> roll_up(const Scopes& scopes, const std::vector<uint64_t>& own) {
  std::vector<ScopeShare> shares;
  for (const Scopes::Share& share : scopes.roll_up(own)) {
    shares.push_back({scopes.path(share.scope), share.amount});
  }
  return shares;
}

}  // namespace tfa
