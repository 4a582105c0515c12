#include "answers/check.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "answers/bundle.h"
#include "answers/delegated_share.h"
#include "answers/op_findings.h"
#include "answers/packing.h"
#include "base/escape.h"
#include "base/parallel.h"
#include "targets/registry.h"
#include "verify/verify.h"

namespace tfa {
namespace {

bool has_error(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, is_error);
}

constexpr FindingKind kOtherSignature{"micro-signature", Severity::kError,
                                      "Convert the model again with this signature alone."};

bool is_stopped(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, stops);
}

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
    const std::vector<GraphDelegation::Fate>& fates = delegation.graphs[graph].fates;
    if (op >= fates.size()) continue;  // of another signature
    const bool is_listed =
        model.inference().fault(graph, op) != nullptr || said.contains(key(finding));
    if (!is_listed && fates[op] != GraphDelegation::Fate::kDelegated &&
        !model.stored().subgraphs()[graph].op(op).code().is_custom()) {
      findings.push_back(finding);
    }
  }
}

std::string cause_text(const FallbackCause& cause) {
  const std::string count = cause.ops.size() == 1 ? "" : concat(cause.ops.size(), " x ");
  return concat(count, cause.type, ": ", cause.reason);
}

void keep_reached(const Cost& reach, const Target* target, std::vector<Finding>& findings) {
  std::erase_if(findings, [&](const Finding& finding) {
    const size_t graph = finding.place.subgraph.value_or(SIZE_MAX);
    return graph < reach.graphs.size() && !reach.graphs[graph].is_included &&
           is_local(finding, target);
  });
}

// Leaves what matters to an application that runs only the subgraphs in `reach`.
void keep_reached(const Cost& reach, const Target& target, TargetResult& result) {
  keep_reached(reach, &target, result.findings);
  if (target.runtime == Runtime::kMicro && !reach.graphs.front().is_entry) {
    result.findings.push_back(
        {kOtherSignature,
         {},
         "TFLite Micro runs only the first subgraph, and this signature has another"});
  }
  for (size_t i = 0; result.delegation && i < reach.graphs.size(); ++i) {
    if (reach.graphs[i].is_included) continue;
    GraphDelegation& graph = result.delegation->graphs[i];
    graph.fates.clear();
    graph.partitions = graph.candidate_partitions = 0;
  }
}

void add_delegation(TargetAnswer& answer, const Delegation& delegation, const VerdictBasis& basis) {
  std::vector<Finding>& found = answer.result.findings;
  bool still_runs = !is_stopped(basis.verified);
  // Any other delegate's own findings cover the ops that it leaves.
  if (answer.request.target->runtime == Runtime::kLitert && !delegation.is_whole()) {
    const TargetResult& on_cpu = basis.on_cpu();
    add_cpu_refusals(basis.model, delegation, on_cpu, found);
    still_runs = still_runs && !on_cpu.fails_when_invoked && !is_stopped(on_cpu.findings);
  }
  const Model& inferred = basis.model.inferred();
  answer.fallbacks =
      Fallbacks(inferred, delegation, answer.request.is_strict, still_runs && !is_stopped(found));
  for (const GraphDelegation& graph : delegation.graphs) answer.partitions += graph.partitions;
  answer.mac_share = delegated_share(basis.cost(), delegation);
  answer.causes = find_causes(inferred, basis.cost(), delegation);
}

// After the verdict, since a budget that is missed or unproven does not block the model.
void hold_budgets(TargetAnswer& answer, const VerdictBasis& basis) {
  TargetResult& result = answer.result;
  std::optional<Finding> missed = result.firmware ? result.firmware->unproven_fit : std::nullopt;
  if (const std::optional<double> least = answer.request.min_delegated;
      least && result.delegation) {
    Budget budget{Measure::kDelegated, {}, *least};
    if (answer.mac_share) budget.value = *answer.mac_share;
    missed = hold_share(basis.model.inferred(), basis.cost(), *result.delegation, *least);
    budget.finding = missed;
    answer.share_budget = std::move(budget);
  }
  answer.missed_budget = missed.has_value();
  if (missed) result.findings.push_back(std::move(*missed));
}

}  // namespace

void conclude(TargetAnswer& answer, const VerdictBasis& basis) {
  if (answer.result.delegation) add_delegation(answer, *answer.result.delegation, basis);
  Verdicts verdicts(basis.model.stored(), answer.request, answer.result, basis.verified);
  answer.verdict = verdicts.whole;
  answer.first_cause = std::move(verdicts.first_cause);
  answer.signatures = std::move(verdicts.signatures);
  if (!answer.first_cause && !answer.causes.empty())
    answer.first_cause = cause_text(answer.causes.front());
  hold_budgets(answer, basis);
}

std::vector<std::string_view> TargetAnswer::sound_signatures() const {
  std::vector<std::string_view> keys;
  for (const SignatureVerdict& each : signatures) {
    if (is_failure(verdict) && !is_failure(each.verdict)) keys.emplace_back(each.key);
  }
  return keys;
}

bool TargetAnswer::has_errors() const {
  return fallbacks.are_errors() || has_error(result.findings);
}

std::string TargetAnswer::headline() const {
  constexpr size_t kMostNamed = 4;
  if (verdict == Verdict::kFallsBack) return partitions > 0 ? "partly delegated" : "not delegated";
  std::string text(verdict_name(verdict));
  const auto fails = [](const SignatureVerdict& each) { return is_failure(each.verdict); };
  if (std::ranges::all_of(signatures, fails)) return text;
  size_t count = 0;
  for (const SignatureVerdict& each : signatures) {
    if (fails(each) && ++count <= kMostNamed)
      text += concat(count == 1 ? " in " : ", ", Quoted{each.key});
  }
  return count > kMostNamed ? concat(text, " and ", count - kMostNamed, " more") : text;
}

CheckAnswer::CheckAnswer(const ShapedModel& shaped, std::span<const TargetRequest> requests,
                         std::optional<size_t> signature, const Limits& limits)
    : model_bytes(shaped.stored().bytes().size()) {
  std::vector<Finding> verified = verify(shaped.stored());
  const OpFindings of_ops(shaped, verified);
  const fb::SignatureDef* only = signature ? &shaped.stored().signatures()[*signature] : nullptr;
  Once<Cost> counted;
  const auto cost = [&]() -> const Cost& {
    return counted.get([&] { return only ? Cost(shaped, only->subgraph_index()) : Cost(shaped); });
  };
  const auto check = [&](const TargetRequest& request) {
    TargetResult result = of_ops.check(request);
    if (only) keep_reached(cost(), *request.target, result);
    return result;
  };
  if (only) keep_reached(cost(), nullptr, verified);
  Once<TargetResult> on_cpu;
  const VerdictBasis basis{shaped, verified, cost, [&]() -> const TargetResult& {
                             return on_cpu.get([&] { return check({find_target("litert")}); });
                           }};
  bool names_a_target = false;
  bool names_litert = false;
  for (TargetRequest request : requests) {
    request.wants_arena = request.target->runtime == Runtime::kMicro;
    targets.push_back({request, {}});
    names_a_target |= !request.is_implied;
    names_litert |= !request.is_implied && request.target->runtime == Runtime::kLitert;
  }
  parallel_for(targets.size(), threads_for(shaped.stored().item_count()), [&](size_t i) {
    targets[i].result = check(targets[i].request);
    conclude(targets[i], basis);
    std::erase_if(targets[i].signatures, [&](const SignatureVerdict& each) {
      return only && each.key != view(only->signature_key());
    });
  });
  if (limits.size) budgets.push_back(hold_figure(size_figure(shaped.stored()), *limits.size));
  if (limits.macs) budgets.push_back(hold_figure(macs_figure(shaped, cost()), *limits.macs));
  if (limits.quantization)
    budgets.push_back(hold_quantization(shaped.stored(), *limits.quantization));
  // A named target says for itself what it makes of an op's fault.
  findings =
      names_a_target ? errors_first({verified, of_ops.warnings}) : of_ops.joined_with(verified);
  if (only) keep_reached(cost(), nullptr, findings);
  if (names_litert || !names_a_target) return;
  for (Finding& finding : findings) {
    if (finding.kind.stops_only_litert) finding.kind.severity = Severity::kWarning;
  }
  findings = errors_first({findings});
}

std::optional<CheckAnswer> CheckAnswer::of_bundle(const Bundle& bundle,
                                                  std::span<const TargetRequest> requests,
                                                  const Limits& limits) {
  CheckAnswer answer;
  answer.is_of_bundle = true;
  if (const std::optional<uint64_t> bytes = bundle.whole_bytes(); bytes && limits.size)
    answer.budgets.push_back(hold_figure({Measure::kSize, bytes}, *limits.size, {"Bundle"}));
  // A target that takes the bundle says for itself what it lacks.
  const auto takes_it = [](const TargetRequest& each) { return each.target->traits.takes_bundle; };
  const bool is_taken = std::ranges::any_of(requests, takes_it);
  answer.findings = errors_first({bundle.findings(Bundle::Tokens::kCounted),
                                  is_taken ? std::vector<Finding>() : missing_parts(bundle)});
  const bool has_parts = bundle.part(Member::Kind::kLlmMetadata) != nullptr ||
                         bundle.part(Member::Kind::kTokenizer) != nullptr;
  if (answer.budgets.empty() && answer.findings.empty() && (is_taken || !has_parts))
    return std::nullopt;
  return answer;
}

bool CheckAnswer::has_errors() const {
  return has_error(findings) || !std::ranges::all_of(budgets, &Budget::passes) ||
         std::ranges::any_of(targets, [](const TargetAnswer& target) {
           return target.sets_status() && target.has_errors();
         });
}

}  // namespace tfa
