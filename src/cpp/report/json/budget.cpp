#include "report/json/budget.h"

namespace tfa {
namespace {

void write_value(JsonWriter& json, const Budget::Value& value) {
  if (const auto* count = std::get_if<uint64_t>(&value)) return json.value(*count);
  if (const auto* share = std::get_if<double>(&value)) return json.value(*share);
  if (const auto* text = std::get_if<std::string>(&value)) return json.value(*text);
  json.null();
}

}  // namespace

void write_budget_fields(JsonWriter& json, const Budget& budget) {
  json.field("name", measure_name(budget.measure));
  write_value(json.key("value"), budget.value);
  write_value(json.key("limit"), budget.limit);
  json.field("is_lower_bound", budget.is_lower_bound);
  json.field("caveat", budget.caveat);
  json.field("passes", budget.passes());
}

}  // namespace tfa
