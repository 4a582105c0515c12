#include "report/page/figures.h"

#include <algorithm>
#include <bit>

#include "analysis/grouping/names.h"
#include "describe/json_values.h"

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

void write_weight(JsonWriter& json, const Size::Constant& constant) {
  json.field("subgraph", constant.subgraph);
  json.field("tensor", constant.tensor);
}

void write_tile(JsonWriter& json, const WeightTile& tile, uint64_t file_bytes) {
  constexpr uint64_t kLeastShare = 2048;  // a smaller member has no room for its number
  const Size::Constant& first = tile.members.front().constant;
  json.field("name", tile.names.front());
  json.field("shorter", std::span(tile.names).subspan(1));
  json.field("use", tile.use);
  json.field("count", tile.members.size());
  write_weight(json, first);
  if (tile.members.size() == 1 || first.bytes < file_bytes / kLeastShare)
    return json.field("bytes", first.bytes * tile.members.size());
  json.key("children").objects(tile.members, [&](const WeightTile::Member& member) {
    json.field("name", member.numbers);
    json.field("bytes", member.constant.bytes);
    write_weight(json, member.constant);
  });
}

void write_leaves(JsonWriter& json, const Model& model, const WeightTiles& weights) {
  for (const WeightTile& tile : weights.tiles)
    json.object([&] { write_tile(json, tile, model.bytes().size()); });
  if (weights.others == 0) return;
  json.object([&] {
    json.field("name", concat(weights.others, " small weight", weights.others > 1 ? "s" : ""));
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

void write_win(JsonWriter& json, const Cures::Win& win) {
  json.field("isInexact", win.is_inexact);
  json.field("isCutShort", win.is_cut_short);
  json.field("rewrites", win.rewrites);
  json.field("verdict", verdict_name(win.verdict));
  json.field("headline", win.headline);
  json.field("partitions", win.partitions);
  json.field("macShare", win.mac_share);
  json.field("firstCause", win.first_cause);
}

// The rows of `summary`, which folds the ports that its other columns do not tell apart.
void write_port_rows(JsonWriter& json, const std::vector<SummaryAnswer::Port>& ports) {
  const bool are_few = ports.size() <= kMostUnfoldedPorts;
  std::vector<std::string_view> names;
  std::vector<std::string> traits;
  for (const SummaryAnswer::Port& port : ports) {
    const Tensor& tensor = port.tensor;
    names.push_back(port.name && !port.name->empty() ? *port.name : tensor.name());
    std::string& text = traits.emplace_back(
        concat(are_few ? names.size() : 0, ' ', type_name(tensor.type()), ' ',
               tensor.quantization().kind_name(), ' ', tensor.has_unknown_shape() ? '?' : ' ',
               std::bit_cast<uint32_t>(port.scale.value_or(0)), ' ', port.zero_point.value_or(0)));
    for (const int32_t extent : tensor.dynamic_shape()) text += concat(' ', extent);
  }
  json.objects(fold_alike(names, traits), [&](const std::vector<size_t>& group) {
    std::vector<std::string_view> alike(group.size());
    std::ranges::transform(group, alike.begin(), [&](size_t i) { return names[i]; });
    json.field("positions", group);
    if (group.size() > 1) json.field("name", common_name(alike));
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

void write_signature_rows(JsonWriter& json, const SummaryAnswer& summary) {
  json.objects(summary.signatures, [&](const SummaryAnswer::Signature& signature) {
    write_port_rows(json.key("inputs"), signature.inputs);
    write_port_rows(json.key("outputs"), signature.outputs);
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
  size_t position = 0;
  json.objects(page.targets, [&](const TargetAnswer& answer) {
    const Target& target = *answer.request.target;
    json.field("target", target.name);
    json.field("overlay", only_if(target.traits.is_on_page, target.title));
    json.field("about", target.traits.about);
    json.field("verdict", verdict_name(answer.verdict));
    json.field("headline", answer.headline());
    json.field("firstCause", answer.first_cause);
    write_findings(json.key("findings"), answer.result.findings);
    const bool has_stopped = answer.request.stops_at_first_error && answer.has_errors();
    json.field("areFindingsCut", page.findings_left_out[position++] > 0 || has_stopped);
    json.key("wins").objects(answer.cures.wins(), [&](const auto& win) { write_win(json, win); });
    json.field("isTrialSettled", answer.cures.is_settled());
    if (!answer.result.delegation) return;
    json.key("delegated").object([&] { write_delegated(json, answer, *answer.result.delegation); });
  });
}

}  // namespace tfa
