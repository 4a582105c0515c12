#include "targets/target.h"

#include "model/places.h"

namespace tfa {
namespace {

using Runtime = Target::Runtime;
using Fate = GraphDelegation::Fate;

constexpr std::string_view kUsualAdvice =
    "The model still runs. For speed, express the op in a form that the delegate takes, or move "
    "it to the start or end of the model.";
constexpr Rule kXnnpackFallback{"xnnpack-fallback", Severity::kWarning, kUsualAdvice};
constexpr Rule kGpuFallback{"gpu-fallback", Severity::kWarning, kUsualAdvice};
constexpr Rule kGpuPartition{"gpu-partition", Severity::kWarning,
                             "Remove the ops that the delegate refuses, since they split the "
                             "graph, or raise its max_delegated_partitions option."};

void add_fallbacks(const Subgraph& graph, const GraphDelegation& delegation, const Target& target,
                   std::vector<Finding>& findings) {
  for (size_t i = 0; i < graph.op_count(); ++i) {
    if (delegation.fates[i] == Fate::kDelegated) continue;
    Rule rule = kGpuPartition;
    std::string_view reason = "it is outside the largest partition, the only one delegated";
    if (delegation.fates[i] == Fate::kRefused) {
      const Obstacle& obstacle = delegation.obstacles[i];
      rule = target.runtime == Runtime::kGpu ? kGpuFallback : kXnnpackFallback;
      if (!obstacle.remedy.empty()) rule.remedy = obstacle.remedy;
      reason = obstacle.reason;
    }
    if (target.is_strict) rule.severity = Severity::kError;
    findings.push_back({rule, op_place(graph, i), concat("stays on the CPU: ", reason)});
  }
}

}  // namespace

const DelegateRules* Target::delegate_rules() const {
  if (runtime == Runtime::kXnnpack) return &xnnpack_rules();
  return runtime == Runtime::kGpu ? &gpu_rules() : nullptr;
}

std::string_view Target::revision() const {
  if (const DelegateRules* rules = delegate_rules()) return rules->revision;
  return runtime == Runtime::kMicro ? micro_revision() : litert_revision();
}

TargetCheck::TargetCheck(const Model& model, Target checked) : target(std::move(checked)) {
  if (const DelegateRules* rules = target.delegate_rules()) {
    graphs = delegate(model, *rules);
    for (const Subgraph& graph : model.subgraphs()) {
      add_fallbacks(graph, graphs[graph.index()], target, findings);
    }
  } else if (target.runtime == Runtime::kMicro) {
    findings = check_micro(model, target.arena_bytes);
  } else {
    findings = check_litert(model, target.version);
    for (Finding& finding : findings) {
      if (target.is_strict && fails_when_invoked(finding)) finding.rule.severity = Severity::kError;
    }
  }
}

}  // namespace tfa
