#include "report/json/edit.h"

#include "describe/json_values.h"

namespace tfa {
namespace {

void write_ports(JsonWriter& json, const Subgraph& graph, Ints ports) {
  Sizes present = sizes_of(ports);
  std::erase(present, -1);
  json.objects(present, [&](TensorId id) {
    const Tensor tensor = graph.tensor(id);
    const Quantization stored = tensor.quantization();
    const bool has_scale = stored.kind() == Quantization::Kind::kPerTensor;
    write_tensor_fields(json, graph.model(), graph.index(), id);
    json.field("scale", only_if(has_scale, stored.scales().at_or(0, 0)));
    json.field("zero_point", only_if(has_scale, stored.zero_points().at_or(0, 0)));
  });
}

}  // namespace

void write_answer(JsonWriter& json, const EditAnswer& answer) {
  const Subgraph& graph = answer.result->model.subgraphs()[0];
  json.object([&] {
    json.key("changes").objects(answer.log.changes, [&](const EditLog::Change& change) {
      json.field("kind", change.option);
      json.field("message", change.message);
    });
    json.key("notes").array([&] {
      for (const std::string& note : answer.log.notes) json.value(note);
    });
    json.field("old_bytes", answer.old_bytes);
    json.field("new_bytes", answer.result->model.bytes().size());
    write_ports(json.key("inputs"), graph, graph.inputs());
    write_ports(json.key("outputs"), graph, graph.outputs());
  });
}

}  // namespace tfa
