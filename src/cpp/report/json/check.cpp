#include "answers/check.h"

#include <algorithm>
#include <array>

#include "answers/check_brief.h"
#include "answers/folded_findings.h"
#include "describe/json_values.h"
#include "report/json/answers.h"
#include "report/json/budget.h"

namespace tfa {
namespace {

using Fate = GraphDelegation::Fate;

void write_delegation(JsonWriter& json, const TargetAnswer& answer, const Delegation& delegation) {
  json.field("partitions", answer.partitions);
  json.field("mac_share", answer.mac_share);
  json.key("causes").objects(answer.causes, [&](const FallbackCause& cause) {
    json.field("type", cause.type);
    json.field("reason", cause.reason);
    json.field("mac_share_gain", cause.mac_share_gain);
    json.key("ops").objects(cause.ops, [&](const auto& op) {
      json.field("subgraph", op.first);
      json.field("op", op.second);
    });
  });
  json.key("subgraphs").objects(delegation.graphs, [&](const GraphDelegation& graph) {
    json.field("ops", graph.fates.size());
    json.field("delegated_ops", graph.ops_with(Fate::kDelegated));
    json.field("partitions", graph.partitions);
    json.field("candidate_partitions", graph.candidate_partitions);
  });
}

void write_needs(JsonWriter& json, const RuntimeNeeds& needs) {
  const auto write_op = [&](const RuntimeNeeds::ForeignOp& op) {
    json.field("name", op.name);
    json.field("count", op.count);
    json.field("supplied_by", op.supplied_by);
  };
  json.field("min_runtime", text_of(needs.oldest.version));
  json.field("set_by", needs.oldest.set_by);
  json.key("flex_ops").objects(needs.flex_ops, write_op);
  json.key("custom_ops").objects(needs.custom_ops, write_op);
}

void write_firmware(JsonWriter& json, const Firmware& firmware, uint64_t model_bytes) {
  json.field("total_arena_bytes", firmware.arena.total_bytes);
  json.field("is_lower_bound", !firmware.arena.uncounted_ops.empty());
  json.field("headroom_bytes", firmware.headroom_bytes);
  json.field("flash_bytes", model_bytes);
  json.field("setup_code", firmware.setup_code);
}

// Nothing for the one model of a Python call, which has no file.
void write_source(JsonWriter& json, const CheckedFile& file) {
  if (!file.file.empty()) json.key("file").verbatim(file.file);
  if (file.member) json.key("member").verbatim(*file.member);
}

using Targets = std::span<const TargetAnswer>;

// A finding of no one target gets the command of the first whose `fix` cures it.
void write_fix(JsonWriter& json, const Finding& finding, Targets asked) {
  std::optional<std::string> command;
  for (const TargetAnswer& each : asked) {
    if (!command) command = each.cures.command(finding);
  }
  json.field("fix", command);
}

void write_findings_of(JsonWriter& whole, const CheckedFile& file) {
  const auto write = [&](JsonWriter& json, const Finding& finding, const TargetAnswer* whose) {
    json.object([&] {
      write_source(json, file);
      write_finding_fields(json, finding);
      json.field("target",
                 whose ? std::optional<std::string_view>(whose->request.name) : std::nullopt);
      write_fix(json, finding, whose ? Targets(whose, 1) : file.answer->targets);
    });
  };
  for (const Finding& finding : file.answer->findings) write(whole, finding, nullptr);
  for (const TargetAnswer& answer : file.answer->targets) {
    whole.in_parallel(answer.finding_count(), [&](JsonWriter& json, size_t i) {
      answer.with_finding(i, [&](const Finding& each) { write(json, each, &answer); });
    });
  }
  for (const Budget& budget : file.answer->budgets) {
    if (budget.finding) write(whole, *budget.finding, nullptr);
  }
}

bool has_budgets(const CheckedFile& file) {
  const auto has_one = [](const TargetAnswer& each) { return each.share_budget.has_value(); };
  return file.answer != nullptr &&
         (!file.answer->budgets.empty() || std::ranges::any_of(file.answer->targets, has_one));
}

void write_budgets_of(JsonWriter& json, const CheckedFile& file) {
  if (file.answer == nullptr) return;
  const auto write = [&](const Budget& budget, const TargetAnswer* whose) {
    json.object([&] {
      write_source(json, file);
      write_budget_fields(json, budget);
      if (whose != nullptr) json.field("target", whose->request.name);
    });
  };
  for (const Budget& budget : file.answer->budgets) write(budget, nullptr);
  for (const TargetAnswer& answer : file.answer->targets) {
    if (answer.share_budget) write(*answer.share_budget, &answer);
  }
}

using WriteDelegation = void (*)(JsonWriter&, const TargetAnswer&, const Delegation&);

void write_verdict(JsonWriter& json, const TargetAnswer& answer, uint64_t model_bytes,
                   WriteDelegation write_delegated) {
  const TargetResult& result = answer.result;
  json.field("target", answer.request.name);
  json.field("rules", answer.request.target->revision);
  json.field("verdict", verdict_name(answer.verdict));
  json.field("first_cause", answer.first_cause);
  json.key("signatures").objects(answer.signatures, [&](const SignatureVerdict& each) {
    json.field("key", each.key);
    json.field("verdict", verdict_name(each.verdict));
    json.field("first_cause", each.first_cause);
  });
  json.field("is_implied", answer.request.is_implied);
  const std::string_view about = answer.request.target->traits.about;
  json.field("about", only_if(!about.empty(), about));
  if (result.delegation) write_delegated(json, answer, *result.delegation);
  if (result.needs) write_needs(json, *result.needs);
  if (result.oldest_library) {
    json.field("min_library", result.oldest_library->date);
    json.field("set_by", result.oldest_library->set_by);
  }
  if (result.firmware) write_firmware(json, *result.firmware, model_bytes);
  if (answer.request.version || result.hint) json.field("hint", result.hint);
}

void write_targets_of(JsonWriter& json, const CheckedFile& file) {
  for (const TargetAnswer& answer : file.answer->targets) {
    json.object([&] {
      write_source(json, file);
      write_verdict(json, answer, file.answer->model_bytes, write_delegation);
    });
  }
}

void write_entry(JsonWriter& json, const Finding& first, const OpRuns::Ops& ops, Targets asked) {
  write_finding_fields(json, first);
  write_fix(json, first, asked);
  json.field("op_name", first.place.op_name);
  json.field("count", std::max<size_t>(ops.size(), 1));
  const OpRuns shown(ops);
  json.key("runs").array(shown.runs, [&](const OpRuns::Run& run) {
    json.value(std::array{run.subgraph, run.first, run.last});
  });
  json.field("other_ops", shown.others);
}

void write_entries(JsonWriter& json, std::span<const Finding> findings, Targets asked = {}) {
  json.objects(fold_findings(findings),
               [&](const FoldedFinding& each) { write_entry(json, *each.first, each.ops, asked); });
}

void write_delegation_in_brief(JsonWriter& json, const TargetAnswer& answer,
                               const Delegation& delegation) {
  json.field("partitions", answer.partitions);
  json.field("mac_share", answer.mac_share);
  size_t ops = 0;
  size_t taken = 0;
  size_t candidates = 0;
  for (const GraphDelegation& graph : delegation.graphs) {
    ops += graph.fates.size();
    taken += static_cast<size_t>(std::ranges::count(graph.fates, Fate::kDelegated));
    candidates += graph.candidate_partitions;
  }
  json.field("ops", ops);
  json.field("delegated_ops", taken);
  json.field("candidate_partitions", candidates);
  json.key("folded_causes").objects(answer.causes, [&](const FallbackCause& cause) {
    const auto [subgraph, op] = cause.ops.front();
    const Fallbacks& left = answer.fallbacks;
    write_entry(json, left.finding(delegation, left.position(subgraph, op)), cause.ops,
                {&answer, 1});
    json.field("mac_share_gain", cause.mac_share_gain);
  });
}

void write_lists(JsonWriter& json, std::span<const CheckedFile> files) {
  json.key("findings").array(files, [&](const CheckedFile& file) {
    if (file.answer != nullptr) write_findings_of(json, file);
  });
  json.key("targets").array(files, [&](const CheckedFile& file) {
    if (file.answer != nullptr) write_targets_of(json, file);
  });
  if (std::ranges::none_of(files, has_budgets)) return;
  json.key("budgets").array(files, [&](const CheckedFile& file) { write_budgets_of(json, file); });
}

}  // namespace

void write_answer(JsonWriter& json, const CheckAnswer& answer) {
  const CheckedFile only[] = {{{}, {}, &answer, {}, {}}};
  json.object([&] { write_lists(json, only); });
}

void write_in_brief(JsonWriter& json, const CheckAnswer& check) {
  const CheckBrief brief(check);
  json.object([&] {
    json.field("is_of_bundle", check.is_of_bundle);
    json.key("causes").object([&] {
      for (const auto& [severity, count] : brief.causes) json.field(severity_name(severity), count);
    });
    write_entries(json.key("entries"), brief.of_no_target, check.targets);
    json.key("budgets").array([&] { write_budgets_of(json, {{}, {}, &check, {}, {}}); });
    json.key("beside_table").objects(brief.beside_table, [&](const auto& each) {
      json.field("targets", each.targets);
      write_entries(json.key("entries"), each.findings);
    });
    json.key("targets").objects(check.targets, [&](const TargetAnswer& answer) {
      write_verdict(json, answer, check.model_bytes, write_delegation_in_brief);
      json.field("headline", answer.headline());
      json.field("runs", answer.runs());
      json.field("sound_signatures", answer.sound_signatures());
      write_entries(json.key("entries"), answer.result.findings, {&answer, 1});
      json.field("cures", answer.cures.overview());
      json.field("fallbacks", answer.fallbacks.size());
    });
  });
}

void write_checked_files(JsonWriter& json, std::span<const CheckedFile> files) {
  json.object([&] {
    json.key("files").array(files, [&](const CheckedFile& file) {
      if (file.answer != nullptr && file.answer->is_of_bundle) return;
      json.object([&] {
        write_source(json, file);
        json.key("unreadable").verbatim(file.unreadable.value_or("null"));
        if (file.resolver) json.key("resolver").verbatim(*file.resolver);
      });
    });
    write_lists(json, files);
  });
}

}  // namespace tfa
