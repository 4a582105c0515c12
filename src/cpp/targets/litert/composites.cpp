#include "targets/litert/composites.h"

#include <algorithm>

#include "model/call_graph.h"
#include "targets/xnnpack/xnnpack.h"

namespace tfa::litert {

std::vector<bool> replaced_by_xnnpack(const Model& model) {
  const CallGraph calls(model);
  std::vector<bool> is_replaced = calls.is_called;
  for (const Subgraph& graph : model.subgraphs()) {
    if (calls.edges[graph.index()].empty()) continue;
    Surroundings around(graph, xnnpack::unpackers(graph));
    xnnpack::Scales scales(model);
    for (const CallGraph::Edge& edge : calls.edges[graph.index()]) {
      const bool is_composite = graph.op(edge.op).builtin() == Op::STABLEHLO_COMPOSITE;
      if (!is_composite || xnnpack::judge(Node(around, edge.op), scales))
        is_replaced[edge.callee] = false;
    }
  }
  if (model.has_subgraph(0)) is_replaced[0] = false;
  for (const fb::SignatureDef& signature : model.signatures()) {
    const size_t entry = signature.subgraph_index();
    if (entry < is_replaced.size()) is_replaced[entry] = false;
  }
  return is_replaced;
}

void excuse_replaced_ops(const Model& model, std::vector<Finding>& findings) {
  const auto may_be_replaced = [](const Finding& finding) {
    return stops(finding) && finding.place.subgraph.value_or(0) > 0;
  };
  if (std::ranges::none_of(findings, may_be_replaced)) return;
  const std::vector<bool> is_replaced = replaced_by_xnnpack(model);
  for (Finding& finding : findings) {
    if (!may_be_replaced(finding) || !is_replaced[finding.place.subgraph.value_or(0)]) continue;
    finding.kind.severity = Severity::kWarning;
    finding.message += ". The model runs only thanks to XNNPACK, which replaces this subgraph";
  }
}

}  // namespace tfa::litert
