#include "targets/ethos/ethos.h"

#include <algorithm>

#include "analysis/compiled/compiled.h"
#include "targets/ethos/failures.h"
#include "targets/ethos/placement.h"
#include "targets/ethos/schedule.h"
#include "targets/micro/micro.h"

namespace tfa::ethos {
namespace {

constexpr FindingKind kFallback{
    "ethos-fallback", Severity::kWarning,
    "Move the op to the start or end of the model, or do its work in the app: `edit --cut-to` and "
    "`--cut-from` write the parts around it."};
constexpr FindingKind kRemoved{"ethos-removed", Severity::kNote,
                               "This needs no fix: the compiled model does not use its result."};
constexpr FindingKind kForAnother{
    "ethos-compiled", Severity::kError,
    "Compile the original model again, with this target as Vela's --accelerator-config."};
constexpr FindingKind kForUnknown{"ethos-compiled", Severity::kWarning,
                                  "Check the model that was given to Vela."};
constexpr FindingKind kMalformed{"ethos-malformed-op", Severity::kWarning,
                                 "Correct the layer in the source model, and convert it again."};

constexpr Delegate kOnU55{[](const Subgraph& graph) { return obstacles(graph, Npu::kU55); },
                          kFallback};
constexpr Delegate kOnU85{[](const Subgraph& graph) { return obstacles(graph, Npu::kU85); },
                          kFallback};

// About the ops that count as delegated, and may not run on the NPU all the same.
void add_caveats(const Subgraph& graph, const GraphDelegation& delegation,
                 const std::vector<bool>& is_kept, const Inference& inference, Findings& findings) {
  for (size_t i = 0; i < graph.op_count(); ++i) {
    if (delegation.obstacles[i]) continue;
    if (!is_kept[i]) {
      findings.add(kRemoved, op_place(graph, i), "Vela removes it, and needs no kernel for it");
    } else if (const Fault* fault = inference.fault(graph.index(), i)) {
      findings.add(kMalformed, op_place(graph, i), fault->message,
                   ". Vela may refuse the model, or compile it wrongly");
    }
  }
}

void check_compiled(const Model& model, std::string_view configuration, Findings& findings) {
  const std::optional<Compiled> compiled = Compiled::find(model);
  if (!compiled || !compiled->runs_on_micro || compiled->chip == configuration) return;
  if (compiled->chip) {
    findings.add(kForAnother, {}, "it is already compiled for ", *compiled->chip);
  } else {
    findings.add(kForUnknown, {}, "it is already compiled, and does not say for which NPU");
  }
}

// Vela writes the model anew, so only what Micro says about the ops left to it still holds.
void add_micro_findings(const ShapedModel& shaped, const TargetRequest& request,
                        const Delegation& delegation, std::vector<Finding>& findings) {
  if (delegation.is_whole()) return;
  for (Finding& finding :
       micro::check(shaped, {.target = request.target, .shared = request.shared}).findings) {
    const Place& place = finding.place;
    if (place.subgraph && place.op && delegation.graphs[*place.subgraph].obstacles[*place.op]) {
      findings.push_back(std::move(finding));
    }
  }
}

TargetResult check(const ShapedModel& shaped, const TargetRequest& request, Npu npu) {
  // Vela trusts the stored shapes. Given shapes stand for a model converted with those.
  const Model& model = shaped.given_inputs().empty() ? shaped.stored() : shaped.inferred();
  Delegation delegation(model, npu == Npu::kU85 ? kOnU85 : kOnU55);
  Findings found;
  add_failures(model, npu, delegation, found);
  check_compiled(model, request.target->name, found);
  for (const Subgraph& graph : model.subgraphs()) {
    GraphDelegation& placed = delegation.graphs[graph.index()];
    const std::vector<bool> is_kept = kept_ops(graph, placed.obstacles);
    placed.partitions = placed.candidate_partitions =
        count_partitions(graph, placed.obstacles, is_kept);
    add_caveats(graph, placed, is_kept, shaped.inference(), found);
  }
  std::vector<Finding> findings = std::move(found).finish();
  const bool is_refused = std::ranges::any_of(findings, is_error);
  add_micro_findings(shaped, request, delegation, findings);
  if (is_refused) delegation.refuse_all();
  return {.findings = std::move(findings),
          .delegation = std::move(delegation),
          .hint = "SRAM and cycles are not predicted: run Vela for those."};
}

}  // namespace

TargetResult check_u55(const ShapedModel& shaped, const TargetRequest& request) {
  return check(shaped, request, Npu::kU55);
}

TargetResult check_u85(const ShapedModel& shaped, const TargetRequest& request) {
  return check(shaped, request, Npu::kU85);
}

}  // namespace tfa::ethos
