#include "report/page/shared_texts.h"

#include <array>
#include <unordered_map>

#include "describe/json_values.h"
#include "model/places.h"

namespace tfa {
namespace {

// Options beyond this are data, such as a compiled program, and the page carries no data.
constexpr size_t kMostOptionBytes = 16 << 10;

class Interner {
 public:
  explicit Interner(const Model& model) : limited_(scratch_, model.bytes().size()) {}

  template <typename Write>
  const std::string& text(Write write) {
    scratch_.contents.clear();
    write(out_);
    out_.flush();
    return scratch_.contents;
  }

  uint32_t id(const std::string& text) {
    if (text.empty()) return 0;
    return ids_.try_emplace(text, static_cast<uint32_t>(ids_.size() + 1)).first->second;
  }

  uint32_t type_id(Type type) {
    uint32_t& known = type_ids_.at(static_cast<uint8_t>(type));
    if (known == 0) known = id(type_name(type));
    return known;
  }

  uint32_t shape_id(Ints shape) {
    if (shape.empty()) return 0;
    uint32_t& known = shape_ids_[as_text(shape.bytes())];
    if (known != 0) return known;
    known =
        id(text([&](Text& out) { join(out, shape, ", ", [&](int32_t size) { out << size; }); }));
    return known;
  }

  [[nodiscard]] std::vector<std::string> list() const {
    std::vector<std::string> texts(ids_.size() + 1);
    for (const auto& [content, index] : ids_) texts[index] = content;
    return texts;
  }

 private:
  StringSink scratch_;
  LimitedSink limited_;
  Text out_{limited_, 4096};
  std::unordered_map<std::string, uint32_t> ids_;
  std::array<uint32_t, 256> type_ids_{};
  std::unordered_map<std::string_view, uint32_t> shape_ids_;  // by their bytes
};

uint32_t options_id(Interner& interner, const Record& options, Bytes custom) {
  if (options.size() == 0 && custom.empty()) return 0;
  const std::string& text = interner.text([&](Text& out) {
    JsonWriter json(out);
    json.object([&] {
      write_fields(json, options);
      if (custom.size() > kMostOptionBytes) {
        json.field("custom_options_bytes", custom.size());
      } else if (!custom.empty()) {
        write_flexbuffer(json.key("custom_options"), custom);
      }
    });
  });
  if (text.size() <= kMostOptionBytes) return interner.id(text);
  return interner.id(R"({"not shown":"too long; see `tflite-analyzer dump --format json`"})");
}

uint32_t activation_id(Interner& interner, const Record& options) {
  const auto field = options.find("fused_activation_function");
  if (!field || field->integer() == 0 || field->info().enumeration == nullptr) return 0;
  return interner.id(field->info().enumeration->name_of(field->integer()));
}

}  // namespace

SharedTexts::SharedTexts(const Model& model) {
  Interner interner(model);
  for (const Subgraph& graph : model.subgraphs()) {
    Columns& columns = graphs.emplace_back();
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      columns.type.push_back(interner.type_id(tensor.type()));
      columns.shape.push_back(tensor.has_unknown_shape() ? interner.id("unknown")
                                                         : interner.shape_id(tensor.shape()));
      columns.signature.push_back(interner.shape_id(tensor.signature()));
    }
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      columns.options.push_back(options_id(interner, op.shown_options(), model.custom_options(op)));
      columns.activation.push_back(activation_id(interner, op.options()));
    }
  }
  texts = interner.list();
}

}  // namespace tfa
