#include "answers/verdict.h"

#include <algorithm>

#include "model/call_graph.h"

namespace tfa {
namespace {

// LiteRT meets these as it prepares or invokes one subgraph. Other errors stop it as it loads the
// model, or as it applies a delegate, which it does to all subgraphs at once.
constexpr std::string_view kMetInOneSubgraph[] = {"input-placeholder",
                                                  "litert-custom-op",
                                                  "litert-fails-on-invoke",
                                                  "litert-flex-op",
                                                  "litert-kernel",
                                                  "op-index",
                                                  "op-operands",
                                                  "op-option",
                                                  "op-shape",
                                                  "op-type"};

// The gravest fault so far, or the first of several that are as grave.
struct Gravest {
  void add(const Gravest& other) {
    if (other.verdict > verdict || (other.verdict == verdict && cause == nullptr)) *this = other;
  }

  [[nodiscard]] std::optional<std::string> text() const {
    if (cause == nullptr) return std::nullopt;
    const Place& place = cause->place;
    if (place.op) return concat(place.text, ": ", cause->message);
    if (!place.tensor || !place.subgraph) return cause->message;
    // Without the tensor's name, which could fill a table's cell.
    const std::string graph = *place.subgraph == 0 ? "" : concat("Subgraph#", *place.subgraph, ' ');
    return concat(graph, "T#", *place.tensor, ": ", cause->message);
  }

  Verdict verdict = Verdict::kNoKnownBlocker;
  const Finding* cause = nullptr;
};

bool leaves_an_op(const GraphDelegation& graph) {
  return std::ranges::any_of(graph.fates, [](GraphDelegation::Fate fate) {
    return fate != GraphDelegation::Fate::kDelegated;
  });
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"no known blocker", "falls back to the CPU",
                                         "wrong values",     "fails when invoked",
                                         "invalid model",    "blocked"};
  return kNames[static_cast<size_t>(verdict)];
}

bool fails_on(const Finding& verified, const Target& target) {
  return is_error(verified) &&
         (!verified.kind.stops_only_litert || target.runtime == Runtime::kLitert);
}

bool is_local(const Finding& finding, const Target* target) {
  if (!finding.place.subgraph) return false;
  if (!stops(finding)) return true;
  return (target == nullptr || target->traits.prepares_on_demand) &&
         std::ranges::count(kMetInOneSubgraph, finding.kind.code) > 0;
}

Verdicts::Verdicts(const Model& model, const TargetRequest& request, const TargetResult& result,
                   const std::vector<Finding>& verified) {
  const Target& target = *request.target;
  Gravest of_all;
  Gravest shared;
  std::vector<Gravest> by_graph(model.subgraphs().size());
  const auto add = [&](Verdict verdict, const Finding& finding) {
    const size_t graph = finding.place.subgraph.value_or(SIZE_MAX);
    const bool is_own = model.has_subgraph(graph) && is_local(finding, &target);
    (is_own ? by_graph[graph] : shared).add({verdict, &finding});
    of_all.add({verdict, &finding});
  };
  for (const Finding& finding : verified) {
    if (!fails_on(finding, target)) continue;
    add(stops(finding) ? Verdict::kInvalidModel : Verdict::kWrongValues, finding);
  }
  for (const Finding& finding : result.findings) {
    if (is_error(finding)) add(stops(finding) ? Verdict::kBlocked : Verdict::kWrongValues, finding);
    if (result.fails_when_invoked && finding.kind.code == result.fails_when_invoked->kind.code)
      add(Verdict::kFailsWhenInvoked, finding);
  }
  for (size_t i = 0; result.delegation && i < by_graph.size(); ++i) {
    if (!leaves_an_op(result.delegation->graphs[i])) continue;
    const Gravest left{request.is_strict ? Verdict::kBlocked : Verdict::kFallsBack};
    by_graph[i].add(left);
    of_all.add(left);
  }
  whole = of_all.verdict;
  first_cause = of_all.text();
  if (target.runtime != Runtime::kLitert) return;

  const CallGraph calls(model);
  for (const size_t caller : calls.callees_first) {
    for (const CallGraph::Edge& call : calls.edges[caller])
      by_graph[caller].add(by_graph[call.callee]);
  }
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (!model.has_subgraph(signature.subgraph_index())) continue;
    Gravest own = shared;
    own.add(by_graph[signature.subgraph_index()]);
    signatures.push_back({std::string(view(signature.signature_key())), own.verdict, own.text()});
  }
}

}  // namespace tfa
