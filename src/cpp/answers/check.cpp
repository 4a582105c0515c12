#include "answers/check.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "answers/op_findings.h"
#include "base/parallel.h"
#include "targets/registry.h"
#include "verify/verify.h"

namespace tfa {
namespace {

bool has_error(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, is_error);
}

bool spoils(const Finding& finding) { return is_error(finding) && !stops(finding); }

// An op that the delegate leaves must run on the CPU. An application may register a custom one.
void add_cpu_refusals(const ShapedModel& model, const Delegation& delegation,
                      const TargetResult& on_cpu, std::vector<Finding>& findings) {
  const auto key = [](const Finding& finding) {
    return std::tuple(finding.kind.code, finding.place.subgraph, finding.place.op);
  };
  std::set<decltype(key(findings.front()))> said;
  for (const Finding& finding : findings) said.insert(key(finding));
  for (const Finding& finding : on_cpu.findings) {
    if (!is_error(finding) || !finding.place.subgraph || !finding.place.op) continue;
    const size_t graph = *finding.place.subgraph;
    const size_t op = *finding.place.op;
    const bool is_listed =
        model.inference().fault(graph, op) != nullptr || said.contains(key(finding));
    if (!is_listed && delegation.graphs[graph].fates[op] != GraphDelegation::Fate::kDelegated &&
        !model.stored().subgraphs()[graph].op(op).code().is_custom()) {
      findings.push_back(finding);
    }
  }
}

std::string cause_text(const Finding& finding) {
  const Place& place = finding.place;
  if (place.op) return concat(place.text, ": ", finding.message);
  // Without its name, which could fill the table's cell.
  const bool is_at_tensor = place.tensor && place.subgraph;
  if (!is_at_tensor) return finding.message;
  const std::string graph = *place.subgraph == 0 ? "" : concat("Subgraph#", *place.subgraph, ' ');
  return concat(graph, "T#", *place.tensor, ": ", finding.message);
}

std::string cause_text(const FallbackCause& cause) {
  const std::string count = cause.ops.size() == 1 ? "" : concat(cause.ops.size(), " x ");
  return concat(count, cause.type, ": ", cause.reason);
}

void decide(TargetAnswer& answer, const std::vector<Finding>& verified) {
  const TargetResult& result = answer.result;
  const auto own_error = std::ranges::find_if(result.findings, stops);
  const auto invalid = std::ranges::find_if(verified, [&](const Finding& finding) {
    return stops(finding) &&
           (answer.request.target->traits.uses_litert_loader || !finding.kind.stops_only_litert);
  });
  // From the mildest to the gravest, each replacing the one before.
  if (result.delegation && !result.delegation->is_whole()) answer.verdict = Verdict::kFallsBack;
  if (!answer.causes.empty()) answer.first_cause = cause_text(answer.causes.front());
  for (const std::vector<Finding>* found : {&result.findings, &verified}) {
    const auto spoiler = std::ranges::find_if(*found, spoils);
    if (spoiler == found->end()) continue;
    answer.verdict = Verdict::kWrongValues;
    answer.first_cause = cause_text(*spoiler);
  }
  if (result.fails_when_invoked) {
    answer.verdict = Verdict::kFailsWhenInvoked;
    answer.first_cause = cause_text(*result.fails_when_invoked);
  }
  if (invalid != verified.end()) {
    answer.verdict = Verdict::kInvalidModel;
    answer.first_cause = cause_text(*invalid);
  }
  if (answer.fallbacks.are_errors() || own_error != result.findings.end())
    answer.verdict = Verdict::kBlocked;
  if (own_error != result.findings.end()) answer.first_cause = cause_text(*own_error);
}

void add_delegation(TargetAnswer& answer, const Delegation& delegation, const VerdictBasis& basis) {
  std::vector<Finding>& found = answer.result.findings;
  bool still_runs = !has_error(basis.verified);
  // Any other delegate's own findings cover the ops that it leaves.
  if (answer.request.target->traits.uses_litert_loader && !delegation.is_whole()) {
    const TargetResult& on_cpu = basis.on_cpu();
    add_cpu_refusals(basis.model, delegation, on_cpu, found);
    still_runs = still_runs && !on_cpu.fails_when_invoked && !has_error(on_cpu.findings);
  }
  const Model& inferred = basis.model.inferred();
  answer.fallbacks =
      Fallbacks(inferred, delegation, answer.request.is_strict, still_runs && !has_error(found));
  for (const GraphDelegation& graph : delegation.graphs) answer.partitions += graph.partitions;
  answer.mac_share = delegation.mac_share(basis.cost());
  answer.causes = find_causes(inferred, basis.cost(), delegation);
}

}  // namespace

void conclude(TargetAnswer& answer, const VerdictBasis& basis) {
  if (answer.result.delegation) add_delegation(answer, *answer.result.delegation, basis);
  decide(answer, basis.verified);
}

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"no known blocker", "falls back to the CPU",
                                         "wrong values",     "fails when invoked",
                                         "invalid model",    "blocked"};
  return kNames[static_cast<size_t>(verdict)];
}

bool TargetAnswer::has_errors() const {
  return fallbacks.are_errors() || has_error(result.findings);
}

std::string_view TargetAnswer::headline() const {
  const bool is_reworded = verdict == Verdict::kFallsBack && result.delegation &&
                           !result.delegation->delegate->fallback_headline.empty();
  return is_reworded ? result.delegation->delegate->fallback_headline : verdict_name(verdict);
}

CheckAnswer::CheckAnswer(const ShapedModel& shaped, std::span<const TargetRequest> requests)
    : model_bytes(shaped.stored().bytes().size()) {
  const std::vector<Finding> verified = verify(shaped.stored());
  const OpFindings of_ops(shaped, verified);
  Once<Cost> cost;
  Once<TargetResult> on_cpu;
  const VerdictBasis basis{
      shaped, verified,
      [&]() -> const Cost& { return cost.get([&] { return Cost(shaped.inferred()); }); },
      [&]() -> const TargetResult& {
        return on_cpu.get([&] { return of_ops.check({find_target("litert")}); });
      }};
  bool names_a_target = false;
  bool names_litert = false;
  for (TargetRequest request : requests) {
    request.wants_arena = request.target->traits.takes_arena;
    targets.push_back({request, {}});
    names_a_target |= !request.is_implied;
    names_litert |= !request.is_implied && request.target->traits.uses_litert_loader;
  }
  parallel_for(targets.size(), threads_for(shaped.stored().item_count()), [&](size_t i) {
    targets[i].result = of_ops.check(targets[i].request);
    conclude(targets[i], basis);
  });
  // A named target says for itself what it makes of an op's fault.
  findings =
      errors_first({verified, names_a_target ? std::vector<Finding>() : of_ops.for_any_runtime(),
                    of_ops.warnings});
  if (names_litert || !names_a_target) return;
  for (Finding& finding : findings) {
    if (finding.kind.stops_only_litert) finding.kind.severity = Severity::kWarning;
  }
  findings = errors_first({findings});
}

bool CheckAnswer::has_errors() const {
  return has_error(findings) || std::ranges::any_of(targets, [](const TargetAnswer& target) {
           return target.sets_status() && target.has_errors();
         });
}

}  // namespace tfa
