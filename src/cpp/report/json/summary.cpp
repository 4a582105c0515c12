// The summary and the cost, which share their totals.
#include "answers/summary.h"

#include "analysis/grouping/scope_rows.h"
#include "answers/cost.h"
#include "describe/json_values.h"
#include "report/json/answers.h"
#include "report/json/bundle.h"
#include "report/json/parts.h"

namespace tfa {
namespace {

void write_totals(JsonWriter& json, const Totals& totals) {
  json.field("macs", totals.macs);
  json.field("parameters", totals.parameters);
  json.key("lower_bounds").array([&] {
    if (totals.has_more_macs) json.value("macs");
    if (totals.has_more_parameters) json.value("parameters");
  });
  write_counts(json.key("uncounted_ops"), totals.uncounted_ops);
  json.field("rests_on_placeholder", totals.rests_on_placeholder);
  json.field("counts_one_loop_pass", totals.counts_one_loop_pass);
  json.field("resize_stops_at", totals.resize_stops_at);
}

void write_entry_point(JsonWriter& json, const EntryPoint& entry) {
  json.field("key",
             only_if(entry.signature != nullptr, view(or_empty(entry.signature).signature_key())));
  json.field("subgraph", entry.subgraph);
  json.field("macs", entry.macs);
  json.field("parameters", entry.parameters);
}

void write_ports(JsonWriter& json, const std::vector<SummaryAnswer::Port>& ports) {
  size_t position = 0;
  json.objects(ports, [&](const SummaryAnswer::Port& port) {
    const Tensor& tensor = port.tensor;
    json.field("position", position++);
    json.field("name", port.name);
    json.field("tensor", port.index);
    json.field("tensor_name", tensor.name());
    json.field("type", tensor.exists() ? type_name(tensor.type()) : "UNKNOWN");
    json.field("shape", only_if(!tensor.has_unknown_shape(), tensor.dynamic_shape()));
    json.field("bytes", port.bytes);
    json.field("quantization", tensor.quantization().kind_name());
    json.field("scale", port.scale);
    json.field("zero_point", port.zero_point);
    json.field("meaning", port.meaning);
    json.field("usage", port.usage);
  });
}

void write_detection(JsonWriter& json, const std::optional<Detection>& detection) {
  if (!detection) return json.null();
  const DetectionOptions& options = detection->options;
  json.object([&] {
    json.field("op", detection->op);
    json.field("classes", options.num_classes);
    json.field("max_detections", options.max_detections);
    json.field("score_threshold", options.nms_score_threshold);
    json.field("iou_threshold", options.nms_iou_threshold);
  });
}

void write_dynamic(JsonWriter& json, const Subgraph& graph, const DynamicTensors& dynamic) {
  const Operator op = graph.op(dynamic.at.op);
  json.field("subgraph", graph.index());
  json.field("op", dynamic.at.op);
  json.field("type", op.code().name);
  json.field("tensors", op.outputs());
  json.field("operand", dynamic.operand);
  json.field("input", dynamic.input);
  json.field("reason", dynamic.reason);
}

void write_shares(JsonWriter& json, const std::vector<ScopeShare>& shares, std::string_view key) {
  json.objects(shares, [&](const ScopeShare& share) {
    json.field("scope", share.scope);
    json.field(key, share.amount);
  });
}

void write_whole_cost(JsonWriter& json, const CostAnswer& answer) {
  write_totals(json, answer.totals);
  json.field("weight_bytes", answer.read.bytes);
  json.field("signature", answer.signature);
  json.key("signatures").objects(answer.signatures, [&](const EntryPoint& each) {
    write_entry_point(json, each);
  });
}

void write_types(JsonWriter& json, const CostAnswer& answer) {
  json.key("by_type").objects(answer.by_type, [&](const CostAnswer::TypeRow& row) {
    json.field("type", row.type);
    json.field("ops", row.ops);
    json.field("macs", row.macs);
    json.field("parameters", row.parameters);
    json.field("parameters_read", row.read.parameters);
    json.field("weight_bytes", row.read.bytes);
  });
}

void write_folded(JsonWriter& json, const std::vector<ScopeShare>& shares) {
  std::vector<ScopeRow> rows;
  rows.reserve(shares.size());
  for (const auto& [scope, amount] : shares) rows.push_back({.name = scope, .amount = amount});
  json.array(fold_scopes(rows), [&](const ScopeRow& row) {
    json.array([&] {
      json.value(row.name);
      json.value(row.amount);
      json.value(row.scopes);
    });
  });
}

void write_summary_fields(JsonWriter& json, const SummaryAnswer& answer) {
  const Model& model = answer.model;
  json.key("llm");
  answer.llm ? write_answer(json, *answer.llm) : json.null();
  json.field("total_bytes", answer.total_bytes);
  json.field("description", view(model.raw().description()));
  json.field("subgraph_count", model.subgraphs().size());
  write_totals(json, answer.totals);
  json.field("arena_bytes", answer.arena_bytes);
  json.field("total_arena_bytes", answer.total_arena_bytes);
  json.field("litert_ram_bytes", answer.litert_ram_bytes);
  json.field("min_runtime", text_of(answer.oldest_runtime.version));
  json.field("set_by", answer.oldest_runtime.set_by);
  json.key("quantization").object([&] {
    json.field("verdict", scheme_name(answer.quantization));
    write_counts(json.key("layers"), answer.layers_by_scheme);
    write_counts(json.key("float_ops"), answer.float_ops);
    json.key("weights").objects(answer.weight_formats, [&](const auto& each) {
      write_format(json, each.first);
      json.field("ops", each.second);
    });
  });
  json.key("signatures").objects(answer.signatures, [&](const SummaryAnswer::Signature& each) {
    write_entry_point(json, each.entry);
    write_ports(json.key("inputs"), each.inputs);
    write_ports(json.key("outputs"), each.outputs);
    json.field("usage", each.usage);
    write_detection(json.key("detection"), answer.detections.at(each.entry.subgraph));
  });
  json.key("dynamic_tensors").objects(answer.dynamic_tensors, [&](const DynamicTensors& each) {
    write_dynamic(json, model.subgraphs()[each.at.subgraph], each);
  });
  json.field("op_count", model.op_count());
  write_counts(json.key("ops_by_type"), answer.ops_by_type);
  write_counts(json.key("flex_ops"), answer.flex_ops);
  write_counts(json.key("custom_ops"), answer.custom_ops);
  write_compiled(json.key("compiled_for"), answer.compiled);
  write_findings(json.key("findings"), answer.findings);
}

}  // namespace

void write_answer(JsonWriter& json, const SummaryAnswer& answer) {
  json.object([&] { write_summary_fields(json, answer); });
}

void write_answer(JsonWriter& json, const BundleSummary& answer) {
  const Bundle& bundle = answer.members.bundle;
  json.object([&] {
    if (answer.whole) {
      write_summary_fields(json, *answer.whole);
    } else {
      json.field("total_bytes", bundle.file_bytes);
      write_findings(json.key("findings"), answer.findings);
    }
    if (bundle.is_more_than_a_model()) write_members(json, answer.members, "summary");
  });
}

void write_answer(JsonWriter& json, const CostAnswer& answer) {
  json.object([&] {
    write_whole_cost(json, answer);
    json.key("ops").objects(answer.ops, [&](const CostAnswer::OpRow& row) {
      json.field("subgraph", row.subgraph);
      json.field("op", row.op);
      json.field("type", row.type);
      json.field("scope", answer.scopes.path(row.scope));
      json.field("macs", row.macs);
      json.field("parameters", row.parameters);
      json.field("parameters_read", row.read.parameters);
      json.field("weight_bytes", row.read.bytes);
      if (row.macs_per_run) json.field("macs_per_run", row.macs_per_run);
      if (row.called_macs != 0) json.field("called_macs", row.called_macs);
    });
    write_types(json, answer);
    write_shares(json.key("macs_by_scope"), answer.macs_by_scope, "macs");
    write_shares(json.key("parameters_by_scope"), answer.parameters_by_scope, "parameters");
  });
}

void write_in_brief(JsonWriter& json, const CostAnswer& answer) {
  constexpr size_t kMostOps = 10;
  json.object([&] {
    write_whole_cost(json, answer);
    write_types(json, answer);
    json.key("costliest").objects(answer.costliest(kMostOps), [&](const CostAnswer::LikeOps& row) {
      json.field("subgraph", row.first->subgraph);
      json.field("op", row.first->op);
      json.field("type", row.first->type);
      json.field("count", row.count);
      json.field("scope", row.scope);
      json.field("macs", row.macs);
      json.field("parameters_read", row.read.parameters);
      json.field("weight_bytes", row.read.bytes);
    });
    write_folded(json.key("macs_by_scope"), answer.macs_by_scope);
    write_folded(json.key("parameters_by_scope"), answer.parameters_by_scope);
  });
}

}  // namespace tfa
