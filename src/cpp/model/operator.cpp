#include "model/operator.h"

#include <algorithm>

#include "base/escape.h"
#include "schema/types.h"

namespace tfa {

std::string_view call_role(const FieldInfo& field) {
  if (field.name == "subgraph" || field.name == "called_computations") return "callee";
  const size_t suffix = field.name.find("_subgraph_ind");
  return suffix == std::string_view::npos ? "" : field.name.substr(0, suffix);
}

// Codes below 127 may stand in the old one-byte field, the new one, or both.
OpCode::OpCode(const fb::OperatorCode& raw)
    : builtin(std::max(raw.builtin_code(), static_cast<Op>(raw.deprecated_builtin_code()))),
      version(raw.version()) {
  if (is_custom() && !view(raw.custom_code()).empty()) {
    name = view(raw.custom_code());
  } else if (is_known(builtin)) {
    name = fb::EnumNameBuiltinOperator(builtin);
  } else {
    name = unknown_name(static_cast<int64_t>(builtin));
  }
  printable_name = concat(Printable{name});
  if (const TableInfo* table = options_table(facts->options)) {
    calls_subgraphs = std::ranges::any_of(
        table->fields, [](const FieldInfo& field) { return !call_role(field).empty(); });
  }
}

const TableInfo* options_table(OptionsTag tag) {
  static const EnumInfo& first = model_schema().enumeration("BuiltinOptions");
  static const EnumInfo& second = model_schema().enumeration("BuiltinOptions2");
  const auto* member = (tag < kSecondUnion ? first : second).find(tag % kSecondUnion);
  return member == nullptr ? nullptr : member->table;
}

std::string options_name(OptionsTag tag) {
  const TableInfo* table = options_table(tag);
  return table == nullptr ? unknown_name(tag % kSecondUnion) : std::string(table->name);
}

std::vector<Call> Operator::calls() const {
  std::vector<Call> calls;
  if (!code_->calls_subgraphs) return calls;
  for (const Field& field : options()) {
    const std::string_view role = call_role(field.info());
    if (role.empty()) continue;
    for (size_t i = 0; i < field.size(); ++i) calls.push_back({role, field.integer(i)});
  }
  return calls;
}

}  // namespace tfa
