#include <algorithm>

#include "edit/plan.h"
#include "edit/writer/table_copy.h"
#include "model/places.h"
#include "schema/walk.h"
#include "verify/verify.h"

namespace tfa {
namespace {

// With any of these, some index or range of the model means nothing that could be kept.
constexpr std::string_view kBrokenReferences[] = {
    "buffer-index",    "buffer-range",        "external-buffer",     "external-file",
    "external-unread", "no-subgraphs",        "metadata-index",      "compression",
    "opcode-index",    "quantization-blocks", "signature-reference", "subgraph-arity",
    "subgraph-cycle",  "subgraph-index",      "tensor-index"};

[[noreturn]] void refuse_newer(std::string_view table) {
  refuse(concat("has fields in its ", table,
                " tables that are newer than our schema, and writing it would drop them. Upgrade "
                "tflite-analyzer."));
}

// What verify() lets pass, because a runtime may never look at it.
void require_all_parts(const Model& model) {
  for (const int32_t index : view(model.raw().metadata_buffer())) {
    if (static_cast<size_t>(index) >= model.file_buffers().size())
      refuse(concat("cannot be written: its metadata_buffer names buffer ", index,
                    ", which it does not have. Export it again."));
  }
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.data().size() == model.stored_bytes(tensor)) continue;
      refuse(concat("cannot be written: the weights of ", tensor_place(graph, i).text,
                    " are in another file that was not read. `check` says why."));
    }
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const fb::Operator& op = graph.op(i).raw();
      if (op.builtin_options() == nullptr || op.builtin_options_2() == nullptr) continue;
      refuse(concat("cannot be written: ", op_place(graph, i).text,
                    " has two tables of options. Export it again."));
    }
  }
}

}  // namespace

void require_writable(const Model& model) {
  const auto on_table = [](const Record& record, std::nullptr_t) {
    if (has_newer_fields(record)) refuse_newer(record.name());
    return nullptr;
  };
  const auto on_field = [](const Record& record, const Field& field, std::nullptr_t) {
    const bool is_tag = field.info().type == reflection::UType;
    if (is_tag && field.info().enumeration->find(field.integer()) == nullptr)
      refuse_newer(record.name());
  };
  walk(Record(&model_schema().table("Model"), &model.raw()), nullptr, on_table, on_field);
  for (const Finding& finding : verify(model)) {
    if (std::ranges::count(kBrokenReferences, finding.kind.code) == 0) continue;
    refuse(concat("cannot be written: ", finding.place.text, ": ", finding.message, ". ",
                  finding.kind.remedy));
  }
  require_all_parts(model);
}

}  // namespace tfa
