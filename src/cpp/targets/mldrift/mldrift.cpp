// Describes GetOpsToReplace and BuildModel in ml_drift_delegate/tflite/model_builder.cc of LiteRT
// f674577. The rules in support/ beside it are for an option that is off by default.
#include "targets/mldrift/mldrift.h"

#include <algorithm>

#include "model/call_graph.h"
#include "targets/mldrift/compiled_model.h"
#include "targets/mldrift/failures.h"
#include "targets/mldrift/rules.h"

namespace tfa::mldrift {
namespace {

using Fate = GraphDelegation::Fate;

Obstacle operands_obstacle(const Node& n, const OpRule& rule) {
  const size_t inputs = n.op.inputs().size();
  for (size_t i = 0; i < inputs + n.op.outputs().size(); ++i) {
    const bool is_input = i < inputs;
    const Tensor tensor = is_input ? n.stored(i) : n.out(i - inputs);
    if (tensor.rank() > 4) return gpu::too_many_dimensions(tensor);
    if (!tensor.exists() || tensor.is_constant()) continue;
    if (!is(tensor, is_input ? rule.types.inputs : rule.types.outputs))
      return gpu::unsupported_type(tensor, is_input);
    if (i == 1 && is_input && rule.reads_channel_scales) continue;
    if (Obstacle found = one_scale(tensor)) return found;
  }
  return {};
}

// Exporters write `odml.*` composites for this backend, which gains some with each release.
Obstacle unknown_composite(const Node& n) {
  if (own_name(n.op).starts_with("odml.")) {
    return {
        "this composite is unknown to our rules, so we assume that the CPU calls its decomposition",
        "Keep it: a LiteRT newer than 2.4.1 may take it. CompiledModel's log names each op that "
        "it leaves."};
  }
  return {"the delegate does not know this composite, so the CPU calls its decomposition",
          "Export it as plain ops, which can then join the partition around it."};
}

Obstacle obstacle_of(const Node& n) {
  static const RuleTable<OpRule> table(all_rows({builtin_rules(), named_rules()}));
  const OpRule* rule = table.find(n.op);
  if (rule == nullptr && n.op.builtin() == Op::STABLEHLO_COMPOSITE) return unknown_composite(n);
  if (rule == nullptr) return {"the delegate has no kernel for it"};
  if (Obstacle found = operands_obstacle(n, *rule)) return found;
  if (Obstacle found = gpu::limits_obstacle(n, rule->newest_version, rule->computed)) return found;
  return rule->check == nullptr ? Obstacle{} : rule->check(n);
}

std::vector<Obstacle> obstacles(const Subgraph& graph) {
  return gpu::judge_ops(graph, obstacle_of);
}

constexpr Delegate kDelegate{
    obstacles,
    {"mldrift-fallback", Severity::kWarning, kFallbackAdvice},
    FindingKind{"mldrift-partition", Severity::kWarning,
                "Remove the ops that the delegate refuses, since they split the graph."}};

void replace_fates(GraphDelegation& graph, const Obstacle& obstacle) {
  std::ranges::fill(graph.fates, obstacle ? Fate::kRefused : Fate::kDelegated);
  std::ranges::fill(graph.obstacles, obstacle);
  graph.partitions = graph.candidate_partitions = 0;
}

// The delegate runs a composite that it takes as one kernel, and never sees its decomposition.
// Those ops count as delegated, in no partition of their own.
void absorb_decompositions(const Model& model, Delegation& delegation) {
  const CallGraph calls(model);
  std::vector<bool> is_skipped(delegation.graphs.size());
  std::vector<bool> is_called_by_cpu(delegation.graphs.size());
  for (auto index = calls.callees_first.rbegin(); index != calls.callees_first.rend(); ++index) {
    GraphDelegation& graph = delegation.graphs[*index];
    if (is_skipped[*index] && is_called_by_cpu[*index]) {
      replace_fates(graph,
                    {.reason = "its subgraph is also the decomposition of a delegated composite",
                     .remedy = "Give each composite a decomposition of its own.",
                     .is_consequence = true});
    } else if (is_skipped[*index]) {
      replace_fates(graph, {});
    }
    for (const CallGraph::Edge& edge : calls.edges[*index]) {
      auto& marks = graph.fates[edge.op] == Fate::kDelegated ? is_skipped : is_called_by_cpu;
      marks[edge.callee] = true;
    }
  }
}

}  // namespace

TargetResult check(const ShapedModel& shaped, const TargetRequest& request) {
  TargetResult result{{}, Delegation(shaped.inferred(), kDelegate)};
  Delegation& delegation = *result.delegation;
  absorb_decompositions(shaped.inferred(), delegation);

  // In the runtime's order. The delegate builds nothing for a model that is refused before.
  bool compiles = loads(shaped.stored(), result.findings);
  compiles &= prepares(shaped, *request.shared, result.findings);
  compiles = compiles && builds(shaped, delegation, result.findings);
  if (compiles) {
    find_wrong_values(shaped, delegation, result.findings);
    find_stranded_ops(shaped.stored(), request.is_strict, result);
  } else {
    delegation.refuse_all();
  }
  return result;
}

}  // namespace tfa::mldrift
