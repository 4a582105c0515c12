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
  const int32_t left = overlay.label(
      whole.delegate->leaves_the_cpu ? "on the CPU" : "not delegated", Tone::kWarning);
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

// Each op shows its gravest finding, and the note the first error that is at no op.
void mark_findings(LabelOverlay& overlay, const TargetAnswer& answer,
                   const std::vector<Finding>& verified) {
  constexpr std::pair<std::string_view, Tone> kBySeverity[] = {
      {"blocker", Tone::kError}, {"warning", Tone::kWarning}, {"note", Tone::kNone}};
  std::vector<const Finding*> findings(answer.result.findings.size());
  std::iota(findings.begin(), findings.end(), answer.result.findings.data());
  for (const Finding& each : verified) {
    if (each.kind.spoils_values) findings.push_back(&each);  // on every target
  }
  std::ranges::stable_sort(findings, {}, [](const Finding* each) { return each->kind.severity; });
  const auto elsewhere = std::ranges::find_if(
      findings, [](const Finding* each) { return !each->place.op && is_error(*each); });
  if (elsewhere != findings.end()) {
    overlay.note += concat(stops(**elsewhere) ? " Blocked by " : " Wrong values from ",
                           (*elsewhere)->place.text, ": ", (*elsewhere)->message);
  }
  std::vector<std::vector<bool>> is_marked;
  is_marked.reserve(overlay.values.size());
  for (const auto& ops : overlay.values) is_marked.emplace_back(ops.size());
  for (const Finding* finding : findings) {
    const auto [subgraph, op] = std::pair(finding->place.subgraph, finding->place.op);
    if (!subgraph || !op || is_marked[*subgraph][*op]) continue;
    is_marked[*subgraph][*op] = true;
    if (answer.result.delegation && !is_error(*finding)) {
      // The label stays, so that the legend still counts the delegated ops.
      overlay.explain(*subgraph, *op, finding->message);
      continue;
    }
    const auto [label, tone] = kBySeverity[static_cast<size_t>(finding->kind.severity)];
    const bool spoils = is_error(*finding) && !stops(*finding);
    overlay.set(*subgraph, *op,
                overlay.label(spoils ? verdict_name(Verdict::kWrongValues) : label, tone),
                finding->message);
  }
}

}  // namespace

LabelOverlay target_overlay(const Model& model, const TargetAnswer& answer,
                            const std::vector<Finding>& verified) {
  const Target& target = *answer.request.target;
  const std::optional<Delegation>& delegation = answer.result.delegation;
  LabelOverlay overlay =
      delegation ? delegate_overlay(model, target, *delegation) : runtime_overlay(model, target);
  if (!target.traits.about.empty()) overlay.note += concat(' ', target.traits.about);
  mark_findings(overlay, answer, verified);
  if (const auto& cures = answer.cures.overview()) overlay.note += concat(' ', *cures);
  return overlay;
}

}  // namespace tfa
