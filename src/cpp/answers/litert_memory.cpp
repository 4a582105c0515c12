#include "answers/litert_memory.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/compiled/compiled.h"
#include "analysis/cost/constants.h"
#include "analysis/llm/llm.h"
#include "base/parallel.h"
#include "model/call_graph.h"
#include "targets/xnnpack/packing.h"

namespace tfa {
namespace {

void add_to(uint64_t& sum, uint64_t bytes) { sum = saturating_add(sum, bytes); }

// With the weights that other files hold.
uint64_t mapped_bytes(const Model& model) {
  uint64_t bytes = model.bytes().size();
  std::set<ConstantKey> external;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.is_external() && external.insert(constant_key(model, tensor)).second)
        add_to(bytes, tensor.dense_bytes());
    }
  }
  return bytes;
}

// Each subgraph that is an entry point, with the key of its first signature.
std::map<size_t, std::optional<std::string_view>> entry_keys(const Model& model) {
  std::map<size_t, std::optional<std::string_view>> keys;
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (!model.has_subgraph(signature.subgraph_index())) continue;
    keys.emplace(signature.subgraph_index(), view(signature.signature_key()));
  }
  if (model.has_subgraph(0)) keys.emplace(0, std::nullopt);
  return keys;
}

// Strings and the like have no size either way, and are counted as left out.
bool has_unknown_size(const Subgraph& graph) {
  for (size_t i = 0; i < graph.tensor_count(); ++i) {
    const Tensor tensor = graph.tensor(i);
    if (tensor.has_unknown_shape() && type_facts(tensor.type()).bits != 0) return true;
  }
  return false;
}

std::vector<bool> reached_from(const CallGraph& calls, std::vector<size_t> open) {
  std::vector<bool> is_reached(calls.edges.size());
  while (!open.empty()) {
    const size_t subgraph = open.back();
    open.pop_back();
    if (is_reached[subgraph]) continue;
    is_reached[subgraph] = true;
    for (const CallGraph::Edge& edge : calls.edges[subgraph]) open.push_back(edge.callee);
  }
  return is_reached;
}

}  // namespace

LitertMemory::LitertMemory(const ShapedModel& model, std::optional<size_t> only, Weights weights) {
  if (Compiled::find(model.stored())) {
    unknown_because = "the model is compiled for an accelerator, whose runtime has its own memory";
    return;
  }
  if (!model.inference().faults.empty()) {
    unknown_because = "some ops cannot take their operands, which `check` lists";
    return;
  }
  const auto keys = entry_keys(model.stored());
  std::vector<size_t> entries;
  for (const auto& [subgraph, key] : keys) {
    if (subgraph == only.value_or(subgraph)) entries.push_back(subgraph);
  }

  const CallGraph calls(model.stored());
  const std::vector<bool> is_reached = reached_from(calls, entries);
  // A called subgraph gives its arena back when it returns, so only the deepest chain counts.
  std::vector<uint64_t> with_callees(is_reached.size());
  const auto plan_arenas = [&] {
    for (const size_t index : calls.callees_first) {
      if (!is_reached[index]) continue;
      LitertPlan plan = plan_for_litert(model, index);
      if (!plan.arena_bytes) unknown_because = "the tensors are too large or too many to plan";
      if (has_unknown_size(model.inferred().subgraphs()[index]))
        unknown_because = "the shapes of some tensors are unknown";
      for (const CallGraph::Edge& edge : calls.edges[index]) {
        with_callees[index] = std::max(with_callees[index], with_callees[edge.callee]);
      }
      add_to(with_callees[index], plan.arena_bytes.value_or(0));
      add_to(persistent_bytes, plan.persistent_bytes);
      unsized_tensors += plan.unsized_tensors;
      rests_on_placeholder |= plan.rests_on_placeholder;
      planned_.push_back(index);
      if (!std::ranges::binary_search(entries, index)) continue;
      add_to(activation_bytes, with_callees[index]);
      arenas.push_back({keys.at(index), index, std::move(plan)});
    }
    std::ranges::sort(arenas, {}, &Arena::subgraph);
  };
  const auto count_weights = [&] {
    if (weights == Weights::kLeftOut) return;
    const xnnpack::Packing packing = xnnpack::packing(model.stored());
    packed_bytes = packing.bytes;
    packed_once_bytes = packing.once_bytes;
    model_bytes = mapped_bytes(model.stored());
  };
  run_tasks({plan_arenas, count_weights}, threads_for(model.stored().item_count()));
  if (!unknown_because.empty()) return;
  ram_bytes = saturating_add(saturating_add(model_bytes, packed_bytes),
                             saturating_add(persistent_bytes, activation_bytes));
}

void LitertMemory::itemize(const Model& model) {
  std::map<std::string_view, size_t> scratch;
  for (const size_t index : planned_) {
    const Subgraph& graph = model.subgraphs()[index];
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (may_take_scratch(graph, graph.op(i))) ++scratch[graph.op(i).code().name];
    }
  }
  scratch_ops = commonest_first(scratch);
  if (ram_bytes) set_caches_apart(model, Cost(model));
}

void LitertMemory::set_caches_apart(const Model& model, const Cost& cost) {
  const std::optional<Llm> llm = Llm::find(model, cost);
  if (!llm) return;
  for (const Arena& arena : arenas) {
    const auto inputs = llm->cache_inputs.find(arena.subgraph);
    if (inputs == llm->cache_inputs.end()) continue;
    const Subgraph& graph = model.subgraphs()[arena.subgraph];
    std::multiset<std::pair<Type, uint64_t>> unmatched;
    for (const int32_t input : inputs->second) {
      unmatched.emplace(graph.tensor(input).type(), graph.tensor(input).elements());
      add_to(cache_bytes, graph.tensor(input).dense_bytes());
    }
    // An output never lies on top of an input, so an updated cache is a second copy.
    for (const int32_t output : graph.outputs()) {
      const Tensor tensor = graph.tensor(output);
      const auto input = unmatched.find({tensor.type(), tensor.elements()});
      if (input == unmatched.end()) continue;
      unmatched.erase(input);
      add_to(cache_bytes, tensor.dense_bytes());
    }
  }
  cache_bytes = std::min(cache_bytes, activation_bytes);
  activation_bytes -= cache_bytes;
}

}  // namespace tfa
