#include "report/page/figures.h"

#include "analysis/grouping/names.h"
#include "model/places.h"

namespace tfa {
namespace {

void write_overlay(JsonWriter& json, const AmountOverlay& overlay) {
  json.field("kind", "amount");
  json.field("name", overlay.name);
  json.field("unit", overlay.unit);
  if (!overlay.note.empty()) json.field("note", overlay.note);
  json.field("values", overlay.values);
  json.key("shared").array(overlay.shared, [&](const auto& of_subgraph) {
    json.objects(of_subgraph, [&](const AmountOverlay::Shared& shared) {
      json.field("amount", shared.amount);
      json.field("ops", shared.ops);
    });
  });
}

void write_overlay(JsonWriter& json, const LabelOverlay& overlay) {
  static constexpr std::string_view kTones[] = {"", "good", "warning", "error"};
  json.field("kind", "label");
  json.field("name", overlay.name);
  if (!overlay.note.empty()) json.field("note", overlay.note);
  json.key("labels").objects(overlay.labels, [&](const LabelOverlay::Label& label) {
    json.field("name", label.name);
    const auto tone = static_cast<size_t>(label.tone);
    if (label.tone != LabelOverlay::Tone::kNone) json.field("tone", kTones[tone]);
  });
  json.field("values", overlay.values);
  if (overlay.reason_texts.size() == 1) return;
  json.key("reasons").object([&] {
    json.field("texts", overlay.reason_texts);
    json.field("ids", overlay.reasons);
  });
}

void write_leaves(JsonWriter& json, const Model& model, const LargestWeights& weights) {
  constexpr size_t kTileWidth = 28;
  for (const Size::Constant& constant : weights.listed) {
    std::string name(model.subgraphs()[constant.subgraph].tensor(constant.tensor).name());
    if (name.empty()) name = concat(TensorLabel{constant.subgraph, constant.tensor});
    json.object([&] {
      json.field("name", name);
      json.field("label", short_name(name, kTileWidth));
      json.field("bytes", constant.bytes);
      json.field("subgraph", constant.subgraph);
      json.field("tensor", constant.tensor);
    });
  }
  if (weights.others == 0) return;
  json.object([&] {
    json.field("name", concat(weights.others, " more"));
    json.field("bytes", weights.other_bytes);
  });
}

void write_delegated(JsonWriter& json, const TargetAnswer& answer, const Delegation& delegation) {
  size_t ops = 0;
  for (const GraphDelegation& graph : delegation.graphs) {
    ops += graph.ops_with(GraphDelegation::Fate::kDelegated).size();
  }
  json.field("ops", ops);
  json.field("partitions", answer.partitions);
  json.field("macShare", answer.mac_share);
  json.key("causes").objects(answer.causes, [&](const FallbackCause& cause) {
    json.field("type", cause.type);
    json.field("reason", cause.reason);
    json.field("count", cause.ops.size());
    json.field("subgraph", cause.ops.front().first);
    json.field("op", cause.ops.front().second);
    json.field("macShareGain", cause.mac_share_gain);
  });
}

}  // namespace

void write_overlays(JsonWriter& json, const PageAnswer& page) {
  json.array([&] {
    for (const auto& overlay : page.amounts) json.object([&] { write_overlay(json, overlay); });
    for (const auto& overlay : page.labels) json.object([&] { write_overlay(json, overlay); });
  });
}

void write_size_tree(JsonWriter& json, const Model& model, const PageAnswer& page) {
  json.object([&] {
    json.field("name", "file");
    json.key("children").objects(page.size->parts, [&](const Size::Part& part) {
      json.field("name", part.label);
      if (part.holder != Size::Holder::kNone) {
        static constexpr std::string_view kHolders[] = {"", "tensor", "op", "buffer"};
        json.field("holder", kHolders[static_cast<size_t>(part.holder)]);
        json.field("held", part.held);
      }
      if (!part.weights_of) return json.field("bytes", part.bytes);
      json.field("type", type_name(*part.weights_of));
      const auto weights = page.weights.find(*part.weights_of);
      json.key("children").array([&] {
        if (weights != page.weights.end()) write_leaves(json, model, weights->second);
      });
    });
  });
}

void write_memory_plan(JsonWriter& json, const MemoryPlan& plan) {
  json.object([&] {
    json.field("liveBytes", plan.live_bytes);
    json.field("peakBytes", plan.lower_bound_bytes);
    json.field("peakSubgraph", plan.peak_subgraph);
    json.field("peakOp", plan.peak_op);
    json.key("peakTensors").objects(plan.peak_tensors, [&](const LiveTensor& live) {
      json.field("subgraph", live.subgraph);
      json.field("tensor", live.tensor);
      json.field("bytes", live.bytes);
    });
    json.field("unknownBecause", plan.arena_bytes ? "" : plan.unknown_because);
    json.field("idleBytes", plan.idle_bytes);
    json.field("unsizedTensors", plan.unsized_tensors);
    json.field("skippedSubgraphs", plan.skipped_subgraphs);
    json.field("restsOnPlaceholder", plan.rests_on_placeholder);
  });
}

void write_verdicts(JsonWriter& json, const PageAnswer& page) {
  json.objects(page.targets, [&](const TargetAnswer& answer) {
    const Target& target = *answer.request.target;
    json.field("target", target.name);
    json.field("overlay", only_if(target.traits.is_on_page, target.title));
    json.field("about", target.traits.about);
    json.field("verdict", verdict_name(answer.verdict));
    json.field("headline", answer.headline());
    json.field("firstCause", answer.first_cause);
    json.field("cures", answer.cures.overview());
    if (!answer.result.delegation) return;
    json.key("delegated").object([&] { write_delegated(json, answer, *answer.result.delegation); });
  });
}

}  // namespace tfa
