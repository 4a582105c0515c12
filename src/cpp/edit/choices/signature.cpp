// Keeps one signature, as the subgraph that a runtime runs by default.
#include <algorithm>

#include "edit/choices/descriptions.h"
#include "model/call_graph.h"

namespace tfa {

size_t find_signature(const Model& model, std::string_view key) {
  std::string keys;
  for (size_t i = 0; i < model.signatures().size(); ++i) {
    const std::string_view own = view(model.signatures()[i].signature_key());
    if (own == key) return i;
    keys += concat(i == 0 ? "" : ", ", Quoted{own});
  }
  refuse(concat("has no signature ", Quoted{key}, ". It has ", keys.empty() ? "none" : keys, '.'));
}

void keep_signature(size_t position, Plan& plan, EditLog& log) {
  const Model& model = *plan.source;
  PlannedSignature kept = plan.signatures[position];
  const CallGraph calls(model);
  const Descriptions described(plan, log);
  for (const size_t index : entry_graphs(model)) {
    if (index == kept.graph || calls.is_called[index]) continue;
    // Emptied, because no subgraph is dropped from a model with custom ops.
    PlannedGraph& other = plan.graphs[index];
    other = {other.name, {}, {}, {}, {}, other.source};
    const Subgraph& graph = model.subgraphs()[index];
    if (described.has(graph, End::kInput, graph.inputs().at_or(0, -1)) ||
        described.has(graph, End::kOutput, graph.outputs().at_or(0, -1))) {
      log.note("What the task metadata said of Subgraph#", index, " was dropped with it.");
    }
  }
  if (kept.graph != 0) {
    refuse_if_called(model, 0);
    refuse_if_called(model, kept.graph);
    std::swap(plan.graphs[0], plan.graphs[kept.graph]);
    kept.graph = 0;
  }
  log.change("signature", "kept ", Quoted{kept.key}, " as the first subgraph, and dropped ",
             plan.signatures.size() - 1, " more");
  if (plan.signatures.size() > 1 &&
      std::ranges::count(plan.codes, Op::VAR_HANDLE, &PlannedCode::builtin) > 0) {
    log.note(
        "The model has variables. Any that only another signature set keep their first value.");
  }
  plan.signatures = {std::move(kept)};
}

}  // namespace tfa
