#include <algorithm>

#include "edit/plan.h"
#include "schema/walk.h"
#include "verify/verify.h"

namespace tfa {
namespace {

// With any of these, some index or range of the model means nothing that could be kept.
constexpr std::string_view kBrokenReferences[] = {
    "buffer-index",        "buffer-range",   "external-buffer", "external-file",
    "external-unread",     "no-subgraphs",   "opcode-index",    "quantization-blocks",
    "signature-reference", "subgraph-arity", "subgraph-cycle",  "subgraph-index",
    "tensor-index"};

[[noreturn]] void refuse_newer(std::string_view table) {
  refuse(concat("has fields in its ", table,
                " tables that are newer than our schema, and writing it would drop them. Upgrade "
                "tflite-analyzer."));
}

void require_known_fields(const Record& record) {
  const uint8_t* vtable = record.table().GetVTable();
  const std::vector<FieldInfo>& fields = record.info()->fields;
  const size_t past_known =
      fields.empty() ? flatbuffers::FieldIndexToOffset(0) : fields.back().slot + sizeof(uint16_t);
  const Bytes slots(vtable, load<uint16_t>(vtable));
  if (slots.size() > past_known && !all_zero(slots.subspan(past_known)))
    refuse_newer(record.name());
}

}  // namespace

void require_writable(const Model& model) {
  const auto on_table = [](const Record& record, std::nullptr_t) {
    require_known_fields(record);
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
}

}  // namespace tfa
