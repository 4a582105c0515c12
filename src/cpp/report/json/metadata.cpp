#include "answers/metadata.h"

#include "describe/json_values.h"
#include "report/json/answers.h"
#include "report/json/bundle.h"
#include "report/json/parts.h"

namespace tfa {
namespace {

void write_debug(JsonWriter& json, const MetadataAnswer& answer) {
  if (!answer.sources.readable()) return json.null();
  json.object([&] {
    json.field("ops", answer.model.op_count());
    json.field("ops_with_location", answer.ops_with_location);
    json.field("files", answer.sources.files());
  });
}

void write_described_tensor(JsonWriter& json, const MetadataAnswer::Port& port) {
  const Tensor& tensor = port.tensor;
  if (!tensor.exists()) return json.null();
  json.object([&] {
    json.field("name", tensor.name());
    json.field("type", type_name(tensor.type()));
    json.field("shape", only_if(!tensor.has_unknown_shape(), tensor.dynamic_shape()));
    json.field("bytes", buffer_bytes(tensor));
    json.field("usage", port.usage);
  });
}

void write_ultralytics(JsonWriter& json, const std::optional<UltralyticsExport>& exported) {
  if (!exported) return json.null();
  json.object([&] {
    json.field("task", exported->task);
    json.field("height", exported->height);
    json.field("width", exported->width);
    json.field("class_names", exported->class_names);
  });
}

void write_packed_file(JsonWriter& json, const PackedFile& file) {
  json.field("name", file.name);
  json.field("size", file.size);
  write_ultralytics(json.key("ultralytics"), file.ultralytics);
  if (!file.label_count) return json.key("labels").null();
  json.key("labels").object([&] {
    json.field("count", file.label_count);
    json.field("first", file.first_labels);
  });
}

void write_metadata_fields(JsonWriter& json, const MetadataAnswer& answer,
                           std::span<const Finding> findings) {
  const auto write_tensor = [&](const auto& port) { write_described_tensor(json, port); };
  json.key("entries").objects(answer.entries, [&](const MetadataAnswer::Entry& entry) {
    json.field("name", entry.name);
    json.field("buffer", entry.buffer);
    json.field("size", entry.size);
    json.field("text", entry.text);
  });
  json.field("min_runtime_version", text_of(answer.min_runtime));
  write_stored(json.key("task"), answer.task.root());
  write_record(json.key("conversion"), answer.conversion.root());
  write_debug(json.key("debug"), answer);
  write_compiled(json.key("compiled_for"), answer.compiled);
  write_findings(json.key("findings"), findings);
  json.key("inputs").array(answer.inputs, write_tensor);
  json.key("outputs").array(answer.outputs, write_tensor);
  json.field("usage", answer.usage);
  json.key("packed_files").objects(answer.packed_files, [&](const PackedFile& file) {
    write_packed_file(json, file);
  });
}

}  // namespace

void write_answer(JsonWriter& json, const MetadataAnswer& answer) {
  json.object([&] { write_metadata_fields(json, answer, answer.findings); });
}

void write_answer(JsonWriter& json, const BundleMetadata& answer) {
  const Bundle& bundle = answer.members.bundle;
  json.object([&] {
    if (const Member* main = bundle.main()) {
      write_metadata_fields(json, *answer.members.of(*main), answer.findings);
    } else {
      write_findings(json.key("findings"), answer.findings);
    }
    if (!bundle.is_more_than_a_model()) return;
    write_plain(json.key("container"), answer.container);
    write_plain(json.key("llm_metadata"), answer.llm_metadata);
    write_plain(json.key("tokenizer"), answer.tokenizer);
    write_members(json, answer.members, "metadata");
  });
}

}  // namespace tfa
