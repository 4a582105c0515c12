// OfflineMemoryAllocation: a version, a subgraph, a count, and for each tensor of each subgraph its
// offset in TFLite Micro's arena, or -1 to let the runtime place it.
//
// An offset is safe while its tensor is no larger and lives no longer than it did. That holds if
// only ops that are as they were, and in their old order, touch it. Any other tensor gets -1.
#include <algorithm>

#include "analysis/compiled/compiled.h"
#include "edit/writer/indexed_metadata.h"

namespace tfa {
namespace {

constexpr size_t kPlanHeaderWords = 3;
constexpr int32_t kPlacedByRuntime = -1;

class Lifetimes {
 public:
  Lifetimes(const StaleEntry& entry, size_t index)
      : origins_(entry.origins),
        index_(index),
        graph_(entry.plan.graphs[index]),
        source_(entry.plan.source->subgraphs()[origins_.graph(index)]),
        is_changed_(graph_.tensors.size()) {
    int32_t last = Origins::kNew;
    for (size_t i = 0; i < graph_.ops.size(); ++i) {
      const PlannedOp& op = graph_.ops[i];
      const int32_t origin = origins_.op(index, i);
      if (origin > last && is_same(op, entry.plan.codes[op.code].builtin, source_.op(origin))) {
        last = origin;
        continue;
      }
      for (const auto* ids : {&op.inputs, &op.outputs, &op.intermediates}) {
        for (const TensorId id : *ids)
          if (id >= 0) is_changed_[id] = true;
      }
      has_changed_call |= std::ranges::any_of(
          op.options.stored.known() ? op.options.stored.info()->fields : std::vector<FieldInfo>(),
          [](const FieldInfo& field) { return !call_role(field).empty(); });
    }
    mark_new_ports(graph_.inputs, source_.inputs());
    mark_new_ports(graph_.outputs, source_.outputs());
  }

  [[nodiscard]] bool is_safe(TensorId id) const {
    const PlannedTensor& own = graph_.tensors[id];
    const Tensor stored = source_.tensor(origins_.tensor(index_, id));
    return !is_changed_[id] && own.type == stored.type() && own.shape == sizes_of(stored.shape());
  }

  bool has_changed_call = false;  // its callee's tensors then live at another time

 private:
  [[nodiscard]] bool is_same(const PlannedOp& op, Op builtin, const Operator& stored) const {
    const auto are_same = [&](const std::vector<TensorId>& ids, Ints old) {
      return std::ranges::equal(ids, old, [&](TensorId id, int32_t before) {
        return (id < 0) == (before < 0) && origins_.tensor(index_, id) == before;
      });
    };
    return builtin == stored.builtin() && are_same(op.inputs, stored.inputs()) &&
           are_same(op.outputs, stored.outputs()) &&
           are_same(op.intermediates, stored.intermediates());
  }

  void mark_new_ports(const std::vector<TensorId>& ids, Ints stored) {
    Sizes old = sizes_of(stored);
    std::ranges::sort(old);
    for (const TensorId id : ids) {
      if (id >= 0 && !std::ranges::binary_search(old, origins_.tensor(index_, id)))
        is_changed_[id] = true;
    }
  }

  const Origins& origins_;
  size_t index_;
  const PlannedGraph& graph_;
  const Subgraph& source_;
  std::vector<bool> is_changed_;
};

}  // namespace

Renewed renew_offline_plan(const StaleEntry& entry) {
  const Ints stored(entry.bytes);
  std::vector<size_t> starts{kPlanHeaderWords};
  for (const Subgraph& graph : entry.plan.source->subgraphs())
    starts.push_back(starts.back() + graph.tensor_count());
  if (stored.size() < starts.back() ||
      std::cmp_not_equal(stored[kPlanHeaderWords - 1], starts.back() - kPlanHeaderWords)) {
    entry.refuse_because("does not match its tensors");
  }

  Sizes words = sizes_of(stored.first(kPlanHeaderWords));
  bool has_changed_call = false;
  bool releases = false;
  for (size_t graph = 0; graph < entry.plan.graphs.size(); ++graph) {
    const size_t first = words.size();
    words.resize(first + entry.plan.graphs[graph].tensors.size(), kPlacedByRuntime);
    if (entry.origins.graph(graph) == Origins::kNew) continue;
    const Lifetimes lifetimes(entry, graph);
    has_changed_call |= lifetimes.has_changed_call;
    for (TensorId id = 0; first + id < words.size(); ++id) {
      const int32_t origin = entry.origins.tensor(graph, id);
      if (origin == Origins::kNew) continue;
      const int32_t offset = stored[starts[entry.origins.graph(graph)] + origin];
      if (lifetimes.is_safe(id)) words[first + id] = offset;
      releases |= words[first + id] != offset;
    }
  }
  if (has_changed_call) std::fill(words.begin() + kPlanHeaderWords, words.end(), kPlacedByRuntime);
  if ((releases || has_changed_call) && Compiled::find(*entry.plan.source))
    entry.refuse_because("would change, and its compiled code counts on those addresses");
  words[kPlanHeaderWords - 1] = static_cast<int32_t>(words.size() - kPlanHeaderWords);
  if (words == sizes_of(stored.first(starts.back()))) return {};
  return bytes_of_values(words);
}

}  // namespace tfa
