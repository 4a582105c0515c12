#include "answers/summary.h"

#include <map>

#include "answers/memory.h"
#include "verify/verify.h"

namespace tfa {
namespace {

using Port = SummaryAnswer::Port;

std::vector<Port> ports_of(const Subgraph& graph, Ints tensors, Tables<fb::TensorMap> maps,
                           const std::vector<Usage::Sentences>& usage) {
  std::multimap<int64_t, std::string_view> names;
  for (const fb::TensorMap& map : maps) names.emplace(map.tensor_index(), view(map.name()));
  std::vector<Port> ports;
  for (const int32_t index : tensors) {
    const Tensor tensor = graph.tensor(index);
    Port& port = ports.emplace_back(Port{std::nullopt, index, tensor});
    port.usage = usage[ports.size() - 1];
    if (const auto name = names.lower_bound(index); name != names.end() && name->first == index) {
      port.name = name->second;
      names.erase(name);  // a tensor may be returned twice, under two names
    }
    port.bytes = buffer_bytes(tensor);
    if (const Quantization q = tensor.quantization(); q.kind() == Quantization::Kind::kPerTensor) {
      port.scale = q.scales()[0];
      port.zero_point = q.zero_points().at_or(0, 0);
    }
  }
  return ports;
}

}  // namespace

SummaryParts::SummaryParts(const Model& stored, const LazyShapes& shaped) {
  run_tasks(tasks(stored, shaped), threads_for(stored.item_count()));
}

// The longest comes first. Then come those that need no shapes, for while those are inferred.
Tasks SummaryParts::tasks(const Model& stored, const LazyShapes& shaped) {
  return {[&] {
            total_arena_bytes = tfa::total_arena_bytes(shaped());
            if (!total_arena_bytes || outgrows_microcontrollers(stored, *total_arena_bytes))
              litert_ram_bytes = LitertMemory(shaped()).ram_bytes;
          },
          [&] { precision = std::make_unique<Precision>(stored); },
          [&] {
            const Checks& made = checks(stored, shaped);
            findings = made.of_ops.joined_with(made.verified);
          },
          [&] { memory = plan_for_micro(shaped()); },
          [&] { cost = std::make_unique<Cost>(shaped()); },
          [&] { oldest_runtime = std::make_unique<OldestRuntime>(shaped().inferred()); }};
}

const SummaryParts::Checks& SummaryParts::checks(const Model& stored, const LazyShapes& shaped) {
  return checks_.get([&] {
    const std::vector<Finding> verified = verify(stored);
    return Checks{verified, OpFindings(shaped(), verified)};
  });
}

SummaryAnswer::SummaryAnswer(const ShapedModel& source, const SummaryParts& parts,
                             const std::vector<PackedFile>& files)
    : model(source.inferred()),
      llm(Llm::find(model, *parts.cost)),
      totals(source, *parts.cost),
      arena_bytes(parts.memory.arena_bytes),
      total_arena_bytes(parts.total_arena_bytes),
      litert_ram_bytes(parts.litert_ram_bytes),
      oldest_runtime(*parts.oldest_runtime),
      quantization(parts.precision->verdict),
      float_ops(commonest_first(parts.precision->float_ops)),
      weight_formats(parts.precision->formats),
      dynamic_tensors(find_dynamic_tensors(source)),
      findings(parts.findings) {
  std::map<std::string_view, size_t> layers;
  for (const auto& [scheme, count] : parts.precision->layers) layers[scheme_name(scheme)] = count;
  layers_by_scheme = commonest_first(layers);

  UsageGuide guide(model, files);
  for (const EntryPoint& entry : entry_points(model, *parts.cost)) {
    const Subgraph& graph = model.subgraphs()[entry.subgraph];
    const fb::SignatureDef& signature = or_empty(entry.signature);
    const Usage& usage = guide.of(graph);
    signatures.push_back(
        {entry, ports_of(graph, graph.inputs(), tables(signature.inputs()), usage.inputs),
         ports_of(graph, graph.outputs(), tables(signature.outputs()), usage.outputs),
         usage.whole});
    const auto [known, is_new] = detections.try_emplace(entry.subgraph);
    std::optional<Detection>& detection = known->second;
    if (is_new) detection = Detection::find(graph);
    if (!detection) continue;
    const Detection& found = *detection;
    for (Port& output : signatures.back().outputs) output.meaning = found.meaning_of(output.index);
  }

  const std::vector<size_t> uses = model.op_code_uses();
  std::map<std::string_view, size_t> all;
  std::map<std::string_view, size_t> flex;
  std::map<std::string_view, size_t> custom;
  for (size_t i = 0; i < uses.size(); ++i) {
    const OpCode& code = model.op_code(i);
    if (uses[i] == 0) continue;
    all[code.name] += uses[i];
    if (code.is_custom()) (code.is_flex() ? flex : custom)[code.name] += uses[i];
  }
  ops_by_type = commonest_first(all);
  flex_ops = commonest_first(flex);
  custom_ops = commonest_first(custom);
}

}  // namespace tfa
