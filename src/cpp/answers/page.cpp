#include "answers/page.h"

#include <algorithm>

#include "analysis/cost/reads.h"
#include "answers/metadata.h"
#include "answers/op_findings.h"
#include "targets/registry.h"

namespace tfa {
namespace {

AmountOverlay bytes_of(const Model& model) {
  AmountOverlay overlay{"Bytes", "bytes",
                        "The constants that an op reads. A group counts a shared one once."};
  const WeightReads reads(model);
  for (const Subgraph& graph : model.subgraphs()) {
    auto& shown = overlay.values.emplace_back();
    std::map<size_t, AmountOverlay::Shared> constants;  // by id
    for (size_t op = 0; op < graph.op_count(); ++op) {
      shown.emplace_back(reads.sum(graph.index(), op).bytes);
      for (const WeightRead& read : reads.of(graph.index(), op)) {
        AmountOverlay::Shared& constant = constants[read.id];
        if (constant.ops.empty() || read.bytes < constant.amount) constant.amount = read.bytes;
        constant.ops.push_back(op);
      }
    }
    auto& shared = overlay.shared.emplace_back();
    for (auto& [id, constant] : constants) {
      if (constant.ops.size() > 1) shared.push_back(std::move(constant));
    }
  }
  return overlay;
}

AmountOverlay macs_of(const Cost& cost) {
  std::string note = "Multiply-accumulates of one run, with those of the subgraphs an op calls.";
  if (cost.has_loop) note += " A loop counts as one pass.";
  if (cost.rests_on_placeholder) note += " Dynamic dimensions count at their placeholder size.";
  AmountOverlay overlay{"MACs", "count", note};
  for (const GraphCost& graph : cost.graphs) {
    auto& shown = overlay.values.emplace_back();
    for (const OpCost& op : graph.ops) {
      shown.push_back(Cost::known(saturating_add(op.macs, op.called_macs), !op.is_counted));
    }
  }
  return overlay;
}

LabelOverlay types_of(const Model& model) {
  LabelOverlay overlay(model, "Type", "The type of each op's first output.");
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t op = 0; op < graph.op_count(); ++op) {
      const Tensor output = graph.output(graph.op(op));
      if (output.exists()) overlay.set(graph.index(), op, overlay.label(type_name(output.type())));
    }
  }
  return overlay;
}

LabelOverlay findings_of(const Model& model, const std::vector<Drawing>& drawings,
                         const std::vector<Finding>& findings) {
  using Tone = LabelOverlay::Tone;
  constexpr Tone kBySeverity[] = {Tone::kError, Tone::kWarning, Tone::kNone};
  LabelOverlay overlay(model, "Findings", "The gravest finding about each op or its tensors.");
  for (const Finding& finding : findings) {  // the gravest come first
    const auto shown = op_showing(finding.place, drawings);
    if (!shown) continue;
    const auto [subgraph, op] = *shown;
    if (overlay.get(subgraph, op) != LabelOverlay::kNoLabel) continue;
    const Severity severity = finding.kind.severity;
    overlay.set(subgraph, op,
                overlay.label(severity_name(severity), kBySeverity[static_cast<size_t>(severity)]),
                concat(finding.place.text, ": ", finding.message));
  }
  return overlay;
}

// Of each code and op type. Returns how many it drops.
size_t keep_first_findings(std::vector<Finding>& findings) {
  constexpr size_t kMostOfAKind = 12;
  std::map<std::pair<std::string_view, std::string>, size_t> counts;
  return std::erase_if(findings, [&](const Finding& each) {
    return ++counts[{each.kind.code, each.place.op_name}] > kMostOfAKind;
  });
}

// The overlay has them now, and writing the page can use their memory.
void drop_reasons(TargetAnswer& answer) {
  answer.fallbacks = {};
  if (!answer.result.delegation) return;
  for (GraphDelegation& graph : answer.result.delegation->graphs)
    graph.obstacles = std::vector<Obstacle>();
}

}  // namespace

std::optional<std::pair<size_t, size_t>> op_showing(const Place& place,
                                                    const std::vector<Drawing>& drawings) {
  if (!place.subgraph || *place.subgraph >= drawings.size()) return std::nullopt;
  const Drawing& drawing = drawings[*place.subgraph];
  size_t op = place.op.value_or(SIZE_MAX);
  if (!place.op && place.tensor) {
    const auto tensor = static_cast<int64_t>(*place.tensor);
    const auto readers = drawing.links.consumers(tensor);
    if (const int32_t producer = drawing.links.producer(tensor); producer != kNoOp) {
      op = static_cast<size_t>(producer);
    } else if (!readers.empty()) {
      op = static_cast<size_t>(readers[0]);
    }
  }
  if (op >= drawing.folding.host.size()) return std::nullopt;
  return std::pair(*place.subgraph, op);
}

PageAnswer::PageAnswer(const ShapedModel& shaped, Tasks tasks) {
  const Model& model = shaped.inferred();
  const LazyShapes known = [&]() -> const ShapedModel& { return shaped; };
  tasks.emplace_back([&] { size = std::make_unique<Size>(shaped.stored()); });
  tasks.emplace_back([&] {
    for (const Subgraph& graph : model.subgraphs()) drawings.emplace_back(graph);
  });
  tasks.emplace_back([&] { amounts.push_back(bytes_of(model)); });
  for (const auto& task : parts.tasks(shaped.stored(), known)) tasks.push_back(task);
  const std::vector<Finding>& verified = parts.checks(shaped.stored(), known).verified;
  const OpFindings& of_ops = parts.checks(shaped.stored(), known).of_ops;
  std::unique_ptr<LabelOverlay> types;
  tasks.emplace_back([&] { types = std::make_unique<LabelOverlay>(types_of(model)); });
  for (const Target& target : all_targets()) {
    if (!target.traits.is_in_all) continue;
    // Without an overlay, only the first error is shown. Given shapes may excuse some errors.
    const bool needs_one = !target.traits.is_on_page && shaped.given_inputs().empty();
    targets.push_back({{.target = &target, .stops_at_first_error = needs_one}, {}});
  }
  for (TargetAnswer& answer : targets) {
    tasks.emplace_back([&] { answer.result = of_ops.check(answer.request); });
  }
  const size_t threads = threads_for(model.item_count());
  run_tasks(tasks, threads);

  const auto target_of = [](const TargetAnswer& answer) { return answer.request.target; };
  const TargetResult on_cpu = std::ranges::find(targets, find_target("litert"), target_of)->result;
  const VerdictBasis basis{shaped, verified, [&]() -> const Cost& { return *parts.cost; },
                           [&]() -> const TargetResult& { return on_cpu; }};
  std::vector<std::unique_ptr<LabelOverlay>> of_targets(targets.size());
  findings_left_out.resize(targets.size());
  const auto finish_target = [&](size_t i) {
    conclude(targets[i], basis);
    if (target_of(targets[i])->traits.is_on_page) {
      targets[i].cures = Cures(shaped, targets[i], Cures::kForPage);
      of_targets[i] =
          std::make_unique<LabelOverlay>(target_overlay(model, drawings, targets[i], verified));
    }
    findings_left_out[i] = keep_first_findings(targets[i].result.findings);
    drop_reasons(targets[i]);
  };
  tasks = {
      [&] { summary = std::make_unique<SummaryAnswer>(shaped, parts, std::vector<PackedFile>()); }};
  // The delegates come last, and take longest.
  for (size_t i = targets.size(); i-- > 0;) tasks.emplace_back([&, i] { finish_target(i); });
  tasks.emplace_back([&] {
    std::vector<const Links*> links(drawings.size());
    std::ranges::transform(drawings, links.begin(), [](const Drawing& d) { return &d.links; });
    weights = weight_tiles(shaped.stored(), *size, links);
  });
  tasks.emplace_back([&] { amounts.push_back(macs_of(*parts.cost)); });
  run_tasks(tasks, threads);

  labels.push_back(std::move(*types));
  labels.push_back(findings_of(model, drawings, parts.findings));
  for (const auto& overlay : of_targets) {
    if (overlay) labels.push_back(std::move(*overlay));
  }
}

}  // namespace tfa
