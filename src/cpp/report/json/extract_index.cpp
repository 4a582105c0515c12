#include "report/json/extract_index.h"

#include "base/json_writer.h"

namespace tfa {
namespace {

void write_quantization(JsonWriter& json, const Subgraph& graph, const Quantization& q) {
  if (q.kind() == Quantization::Kind::kNone) return json.null();
  const Quantization::Blocks blocks = q.blocks();
  const auto existing = [&](int32_t i) { return only_if(graph.has_tensor(i), i); };
  // As a double, so that Python reads back the very number that `Tensor.quantization` gives.
  const auto exact = [&](double number) { json.value(number); };
  json.object([&] {
    json.field("kind", q.kind_name());
    json.key("scale").array(q.scales(), exact);
    json.field("zero_point", q.zero_points());
    json.field("quantized_dimension", q.axis());
    json.key("min").array(q.min(), exact);
    json.key("max").array(q.max(), exact);
    json.field("block_size", blocks.size);
    json.field("block_shape", blocks.shape);
    json.field("quantized_dimensions", blocks.axes);
    json.field("scale_tensor", existing(blocks.scales));
    json.field("zero_point_tensor", existing(blocks.zero_points));
  });
}

}  // namespace

void write_index_lines(const Extraction& extraction, std::span<const Extracted> outcomes,
                       Sink& sink) {
  Text out(sink, size_t{1} << 16);
  for (size_t i = 0; i < extraction.constants.size(); ++i) {
    const Extraction::Constant& constant = extraction.constants[i];
    const Subgraph& graph = extraction.model.subgraphs()[constant.subgraph];
    const Tensor tensor = graph.tensor(constant.index);
    if (i > 0) out << ",\n";
    JsonWriter json(out);
    json.object([&] {
      json.field("subgraph", constant.subgraph);
      json.field("index", constant.index);
      json.field("name", tensor.name());
      json.field("type", type_name(tensor.type()));
      json.field("shape", tensor.shape());
      write_quantization(json.key("quantization"), graph, tensor.quantization());
      json.field("file", outcomes[i].file);
      json.field("dtype", outcomes[i].dtype);
      json.field("error", outcomes[i].error);
    });
  }
  out.flush();
}

}  // namespace tfa
