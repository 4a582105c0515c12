#include "report/json/bundle.h"

namespace tfa {

void write_plain(JsonWriter& json, const PlainValue& value) {
  std::visit(
      [&]<typename T>(const T& content) {
        if constexpr (std::same_as<T, std::monostate>) {
          json.null();
        } else if constexpr (std::same_as<T, PlainValue::List>) {
          json.array(content, [&](const PlainValue& item) { write_plain(json, item); });
        } else if constexpr (std::same_as<T, PlainValue::Fields>) {
          json.object([&] {
            for (const auto& field : content) write_plain(json.key(field.name), field.value);
          });
        } else {
          json.value(content);
        }
      },
      value.content);
}

}  // namespace tfa
