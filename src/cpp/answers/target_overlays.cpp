// An overlay for each target.
#include <algorithm>
#include <numeric>

#include "answers/page.h"

namespace tfa {
namespace {

using Tone = LabelOverlay::Tone;
using Fate = GraphDelegation::Fate;

// As `check` counts them, every op that is not delegated has one label, whatever the reason.
LabelOverlay delegate_overlay(const Model& model, const Target& target, const Delegation& whole) {
  LabelOverlay overlay(model, target.title,
                       concat("The ops that the delegate takes. Rules: ", target.revision, '.'));
  const int32_t taken = overlay.label("delegated", Tone::kGood);
  // After a refusal, the model may run nowhere.
  const bool falls_back = whole.delegate->leaves_the_cpu && whole.is_applied;
  const int32_t left = overlay.label(falls_back ? "on the CPU" : "not delegated", Tone::kWarning);
  const std::string cut_off = whole.is_applied
                                  ? "it is outside the largest partition, the only one delegated"
                                  : "the whole delegate is refused";
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphDelegation& delegation = whole.graphs[graph.index()];
    for (size_t op = 0; op < graph.op_count(); ++op) {
      const Fate fate = delegation.fates[op];
      overlay.set(graph.index(), op, fate == Fate::kDelegated ? taken : left,
                  fate == Fate::kCutOff ? cut_off : delegation.obstacles[op].reason);
    }
  }
  return overlay;
}

LabelOverlay runtime_overlay(const Model& model, const Target& target) {
  LabelOverlay overlay(model, target.title, concat("Rules: ", target.revision, '.'));
  const int32_t fine = overlay.label("no known blocker", Tone::kGood);
  for (std::vector<int32_t>& labels : overlay.values) std::ranges::fill(labels, fine);
  return overlay;
}

// Each op shows its gravest finding.
void mark_findings(LabelOverlay& overlay, const std::vector<Drawing>& drawings,
                   const TargetAnswer& answer, const std::vector<Finding>& verified) {
  constexpr std::pair<std::string_view, Tone> kBySeverity[] = {
      {"blocker", Tone::kError}, {"warning", Tone::kWarning}, {"note", Tone::kNone}};
  std::vector<const Finding*> findings(answer.result.findings.size());
  std::iota(findings.begin(), findings.end(), answer.result.findings.data());
  for (const Finding& each : verified) {
    if (fails_on(each, *answer.request.target)) findings.push_back(&each);
  }
  std::ranges::stable_sort(findings, {}, [](const Finding* each) { return each->kind.severity; });
  std::vector<std::vector<bool>> is_marked;
  is_marked.reserve(overlay.values.size());
  for (const auto& ops : overlay.values) is_marked.emplace_back(ops.size());
  for (const Finding* finding : findings) {
    const Place& place = finding->place;
    // A tensor's error would leave a runtime's graph all green.
    if (!place.op && (answer.result.delegation || !is_error(*finding))) continue;
    const auto shown = op_showing(place, drawings);
    if (!shown) continue;
    const auto [subgraph, op] = *shown;
    if (is_marked[subgraph][op]) continue;
    is_marked[subgraph][op] = true;
    if (answer.result.delegation && !is_error(*finding)) {
      // The label stays, so that the legend still counts the delegated ops.
      overlay.explain(subgraph, op, finding->message);
      continue;
    }
    const auto [label, tone] = kBySeverity[static_cast<size_t>(finding->kind.severity)];
    const bool spoils = is_error(*finding) && !stops(*finding);
    overlay.set(subgraph, op,
                overlay.label(spoils ? verdict_name(Verdict::kWrongValues) : label, tone),
                place.op ? finding->message : concat(place.text, ": ", finding->message));
  }
}

}  // namespace

LabelOverlay target_overlay(const Model& model, const std::vector<Drawing>& drawings,
                            const TargetAnswer& answer, const std::vector<Finding>& verified) {
  const Target& target = *answer.request.target;
  const std::optional<Delegation>& delegation = answer.result.delegation;
  LabelOverlay overlay =
      delegation ? delegate_overlay(model, target, *delegation) : runtime_overlay(model, target);
  // The cause may be at no op, or at one that is not in view.
  if (is_failure(answer.verdict) && answer.first_cause)
    overlay.note = concat("Verdict: ", answer.headline(), ". First cause: ", *answer.first_cause,
                          ". ", overlay.note);
  if (!target.traits.about.empty()) overlay.note += concat(' ', target.traits.about);
  mark_findings(overlay, drawings, answer, verified);
  if (const auto& cures = answer.cures.overview()) overlay.note += concat(' ', *cures);
  return overlay;
}

}  // namespace tfa
