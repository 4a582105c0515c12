#include "bindings/bindings.h"
#include "model/litertlm.h"

namespace tfa {
namespace {

void write_header_items(JsonWriter& json, const std::vector<LitertlmItem>& items) {
  json.key("items").objects(items, [&](const LitertlmItem& item) {
    json.field("key", item.key);
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            json.key("value").null();
          } else {
            json.field("value", value);
          }
        },
        item.value);
  });
}

}  // namespace

void bind_containers(py::module_& module) {
  module.def(
      "litertlm_header",
      [](const Region& region) {
        // The text comes from the header alone, however large the file is.
        return to_data(0, [&](JsonWriter& json) {
          const File file(region);
          const LitertlmHeader header(file.all());
          json.object([&] {
            json.field("version", header.version());
            write_header_items(json, header.items());
            json.key("sections").objects(header.sections(), [&](const LitertlmSection& section) {
              json.field("kind", section.kind);
              write_header_items(json, section.items);
              json.field("begin", section.begin);
              json.field("end", section.end);
            });
          });
        });
      },
      py::arg("region"));
}

}  // namespace tfa
