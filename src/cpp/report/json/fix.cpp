#include "answers/fix_report.h"
#include "report/json/answers.h"

namespace tfa {
namespace {

void write_fix_target(JsonWriter& json, const TargetAnswer& answer) {
  const std::optional<Firmware>& firmware = answer.result.firmware;
  json.field("target", answer.request.name);
  json.field("verdict", verdict_name(answer.verdict));
  json.field("mac_share", answer.runs() ? answer.mac_share : std::nullopt);
  json.field("partitions", only_if(answer.runs() && answer.result.delegation, answer.partitions));
  json.field("total_arena_bytes",
             firmware ? std::optional<uint64_t>(firmware->arena.total_bytes) : std::nullopt);
  json.field("is_lower_bound", firmware && !firmware->arena.uncounted_ops.empty());
}

void write_fix_side(JsonWriter& json, const FixReport::Side& side) {
  const std::optional<Figure>& arena = side.litert_arena;
  json.object([&] {
    json.field("total_bytes", side.total_bytes);
    json.field("ops", side.ops);
    json.field("subgraphs", side.subgraphs);
    json.field("litert_arena_bytes", arena ? arena->value : std::nullopt);
    json.field("is_lower_bound", arena && arena->is_lower_bound());
    json.key("targets").objects(side.check.targets,
                                [&](const TargetAnswer& each) { write_fix_target(json, each); });
  });
}

}  // namespace

void write_answer(JsonWriter& json, const FixReport& report) {
  json.object([&] {
    json.field("has_errors", report.after.check.has_errors());
    json.key("changes").objects(report.changes, [&](const FixAnswer::Change& change) {
      json.field("name", change.rewrite->name);
      json.field("removes", change.rewrite->removes);
      json.field("does", change.rewrite->does);
      json.field("places", change.places);
      json.field("is_exact", change.rewrite->rounding == Rewrite::Rounding::kSame);
    });
    json.key("declined").objects(report.declined, [&](const auto& each) {
      json.field("name", each.first);
      json.field("reason", "The model " + each.second);
    });
    write_fix_side(json.key("before"), report.before);
    write_fix_side(json.key("after"), report.after);
    write_answer(json.key("remaining"), report.after.check);
    json.field("inexact_helps", report.inexact_helps);
    json.field("input_shape_helps", report.input_shape_helps);
  });
}

}  // namespace tfa
