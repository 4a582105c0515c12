#include "answers/op_table.h"

#include "report/json/answers.h"

namespace tfa {
namespace {

void write_shapes(JsonWriter& json, const Subgraph& graph, Ints operands) {
  json.array(operands, [&](int32_t i) {
    const Tensor tensor = graph.tensor(i);
    json.value(only_if(tensor.exists() && !tensor.has_unknown_shape(), tensor.shape()));
  });
}

void write_types(JsonWriter& json, const Subgraph& graph, Ints operands) {
  json.array(operands, [&](int32_t i) {
    json.value(only_if(graph.has_tensor(i), type_name(graph.tensor(i).type())));
  });
}

}  // namespace

void write_answer(JsonWriter& json, const OpTableAnswer& answer) {
  size_t row = 0;
  json.array([&] {
    for (const Subgraph& graph : answer.model.subgraphs()) {
      const GraphCost& cost = answer.cost.graphs[graph.index()];
      for (size_t i = 0; i < graph.op_count(); ++i, ++row) {
        const Operator op = graph.op(i);
        json.object([&] {
          json.field("subgraph", graph.index());
          json.field("op", i);
          json.field("type", op.code().name);
          json.field("name", graph.output(op).name());
          json.field("scope", answer.scopes.scopes.path(answer.scopes.of_op[row]));
          write_shapes(json.key("input_shapes"), graph, op.inputs());
          write_types(json.key("input_types"), graph, op.inputs());
          write_shapes(json.key("output_shapes"), graph, op.outputs());
          write_types(json.key("output_types"), graph, op.outputs());
          json.field("macs", only_if(cost.ops[i].is_counted, cost.ops[i].macs));
          json.field("runs", cost.runs);
          json.field("weight_bytes", answer.traffic[row].weights);
          json.field("input_bytes", answer.traffic[row].inputs);
          json.field("output_bytes", answer.traffic[row].outputs);
        });
      }
    }
  });
}

}  // namespace tfa
