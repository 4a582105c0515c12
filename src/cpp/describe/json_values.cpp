#include "describe/json_values.h"

namespace tfa {
namespace {

void write_opaque(JsonWriter& json, Bytes bytes) {
  json.object([&] { json.field("opaque_bytes", bytes.size()); });
}

// Accelerators keep whole compiled programs in FlexBuffer strings.
bool is_text(Bytes bytes) {
  constexpr size_t kLongestText = 1 << 16;
  return bytes.size() <= kLongestText && is_utf8(as_text(bytes));
}

// NOLINTBEGIN(misc-no-recursion): FlexBuffers are verified to kMaxNesting, and schemas are finite
void write_flex_value(JsonWriter& json, const FlexValue& value) {
  using enum FlexValue::Kind;
  switch (value.kind()) {
    case kNull: return json.null();
    case kInt: return json.value(value.integer());
    case kUint: return json.value(value.unsigned_integer());
    case kBool: return json.value(value.unsigned_integer() != 0);
    case kFloat:
      return value.is_double() ? json.value(value.real())
                               : json.value(static_cast<float>(value.real()));
    case kString:
      if (is_text(value.bytes())) return json.value(as_text(value.bytes()));
      [[fallthrough]];
    case kBlob: return write_opaque(json, value.bytes());
    case kVector:
      return json.array([&] {
        for (size_t i = 0; i < value.size(); ++i) write_flex_value(json, value[i]);
      });
    case kMap:
      return json.object([&] {
        for (size_t i = 0; i < value.size(); ++i)
          write_flex_value(json.key(value.key(i)), value[i]);
      });
  }
}

void write_element(JsonWriter& json, const Field& field, size_t i) {
  const FieldInfo& info = field.info();
  switch (info.type) {
    case reflection::Obj:
    case reflection::Union: return write_record(json, field.record(i));
    case reflection::String: return json.value(field.string(i));
    case reflection::Bool: return json.value(field.integer(i) != 0);
    case reflection::Float: return json.value(static_cast<float>(field.real(i)));
    case reflection::Double: return json.value(field.real(i));
    case reflection::ULong: return json.value(static_cast<uint64_t>(field.integer(i)));
    default:
      return info.enumeration != nullptr ? json.value(info.enumeration->name_of(field.integer(i)))
                                         : json.value(field.integer(i));
  }
}

}  // namespace

void write_field(JsonWriter& json, const Field& field) {
  const FieldInfo& info = field.info();
  if (!field.present() && (info.is_vector || info.type >= reflection::String)) return json.null();
  if (!info.is_vector) return write_element(json, field, 0);
  // Uint8Vector.values is the one list of bytes that holds numbers.
  if (info.is_blob() && info.name != "values") return write_flexbuffer(json, field.bytes());
  json.array([&] {
    for (size_t i = 0; i < field.size(); ++i) write_element(json, field, i);
  });
}

void write_fields(JsonWriter& json, const Record& record) {
  for (const Field& field : record) write_field(json.key(field.info().name), field);
}

void write_record(JsonWriter& json, const Record& record) {
  if (!record.known()) return json.null();
  json.object([&] { write_fields(json, record); });
}
// NOLINTEND(misc-no-recursion)

void write_flexbuffer(JsonWriter& json, Bytes bytes) {
  const auto root = FlexValue::parse(bytes);
  root ? write_flex_value(json, *root) : write_opaque(json, bytes);
}

void write_tensor_fields(JsonWriter& json, const Model& model, size_t subgraph, size_t index) {
  const Tensor tensor = model.subgraphs()[subgraph].tensor(index);
  json.field("subgraph", subgraph);
  json.field("tensor", index);
  json.field("name", tensor.name());
  json.field("type", type_name(tensor.type()));
  json.field("shape", tensor.shape());
}

void write_findings(JsonWriter& json, std::span<const Finding> findings) {
  json.objects(findings, [&](const Finding& finding) {
    json.field("code", finding.rule.code);
    json.field("severity", severity_name(finding.rule.severity));
    json.field("subgraph", finding.place.subgraph);
    json.field("op", finding.place.op);
    json.field("tensor", finding.place.tensor);
    json.field("place", finding.place.text);
    json.field("message", finding.message);
    json.field("remedy", finding.rule.remedy);
  });
}

}  // namespace tfa
