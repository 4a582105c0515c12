#include <algorithm>

#include "answers/bundle_diff.h"
#include "describe/json_values.h"
#include "report/json/answers.h"
#include "report/json/budget.h"

namespace tfa {
namespace {

void write_side(JsonWriter& json, const ModelDiff::Side& side) {
  json.object([&] {
    json.field("total_bytes", side.total_bytes);
    json.field("ops", side.ops);
    json.field("parameters", side.counts.parameters);
    json.field("macs", side.counts.macs);
    json.field("has_uncounted_ops", side.counts.has_uncounted_ops);
    json.field("arena_bytes", side.arena.value);
    json.field("litert_arena_bytes", side.litert_arena ? side.litert_arena->value : std::nullopt);
    json.key("lower_bounds").array([&] {
      if (side.counts.has_more_parameters) json.value("parameters");
      if (side.counts.has_more_macs) json.value("macs");
      if (side.arena.is_lower_bound()) json.value("arena_bytes");
      if (side.litert_arena && side.litert_arena->is_lower_bound())
        json.value("litert_arena_bytes");
    });
    json.field("quantization", scheme_name(side.quantization));
  });
}

void write_site(JsonWriter& json, const std::optional<Site>& site) {
  if (!site) {
    json.null();
    return;
  }
  json.object([&] {
    json.field("subgraph", site->subgraph);
    json.field("index", site->index);
    json.field("name", site->name);
  });
}

void write_change(JsonWriter& json, const Change& change) {
  std::string_view kind = change.before ? "removed" : "added";
  if (change.before && change.after) kind = "changed";
  json.field("kind", kind);
  json.field("what", change.what);
  json.field("type", change.type);
  write_site(json.key("old"), change.before);
  write_site(json.key("new"), change.after);
  json.key("details").objects(change.details, [&](const Detail& detail) {
    json.field("field", detail.field);
    json.field("old", detail.before);
    json.field("new", detail.after);
  });
}

void write_errors(JsonWriter& json, const std::vector<ModelDiff::ComparedConstant>& constants) {
  json.objects(constants, [&](const ModelDiff::ComparedConstant& constant) {
    write_site(json.key("old"), constant.before);
    write_site(json.key("new"), constant.after);
    json.field("max_error", constant.error.max);
    json.field("rms_error", constant.error.rms);
    json.field("relative_error", constant.error.relative);
    json.field("note", constant.error.note);
  });
}

// For the main models of bundles, `sides` has the bundles' totals.
void write_models(JsonWriter& json, const ModelDiff& models,
                  std::span<const ModelDiff::Side> sides) {
  write_side(json.key("old"), sides.front());
  write_side(json.key("new"), sides.back());
  json.field("arena_runtime", sides.front().litert_arena ? "litert" : "micro");
  json.field("matched_ops", models.diff.matched_ops);
  json.field("renamed_ops", models.diff.renamed_ops);
  if (!models.weights) return json.key("weights").null();
  const ModelDiff::ComparedWeights& weights = *models.weights;
  json.key("weights").object([&] {
    json.field("same", weights.same);
    write_errors(json.key("different"), weights.different);
    write_errors(json.key("not_compared"), weights.not_compared);
  });
}

void write_growth(JsonWriter& json, const Growth& growth) {
  json.field("growth_verdict", growth.verdict());
  json.key("budgets").objects(growth.budgets, [&](const Growth::Held& held) {
    write_budget_fields(json, held.budget);
    json.field("old", held.before);
    if (held.member) json.field("member", *held.member);
  });
  write_findings(json.key("findings"), growth.findings);
}

// `models` is null for bundles without two main models.
void write_diff(JsonWriter& json, const DiffOutcome& outcome, const ModelDiff* models,
                std::span<const ModelDiff::Side> sides, std::span<const Change> own_changes = {}) {
  json.field("differs", outcome.differs);
  json.field("is_complete", outcome.is_complete);
  json.field("verdict", outcome.verdict);
  if (models != nullptr) write_models(json, *models, sides);
  json.key("changes").array([&] {
    const auto write = [&](const Change& each) { json.object([&] { write_change(json, each); }); };
    std::ranges::for_each(own_changes, write);
    if (models != nullptr) std::ranges::for_each(models->diff.changes, write);
  });
  if (outcome.growth) write_growth(json, *outcome.growth);
}

}  // namespace

void write_answer(JsonWriter& json, const BundleDiff& answer) {
  const BundleDiff::Pair* main = answer.main ? &answer.pairs[*answer.main] : nullptr;
  json.object([&] {
    write_diff(json, answer.outcome, main == nullptr ? nullptr : &main->diff, answer.sides,
               answer.changes);
    if (!answer.lists_members) return;
    json.field("main", main == nullptr ? std::nullopt : std::optional(main->after->name));
    json.key("members").objects(answer.pairs, [&](const BundleDiff::Pair& pair) {
      json.field("old", pair.before->name);
      json.field("new", pair.after->name);
      json.key("diff").object(
          [&] { write_diff(json, pair.diff.outcome, &pair.diff, pair.diff.sides); });
    });
  });
}

}  // namespace tfa
