#include "analysis/compiled/compiled.h"

#include <algorithm>

#include "base/text.h"
#include "model/metadata.h"
#include "schema/flexbuffer.h"

namespace tfa {
namespace {

template <typename T>
std::optional<T> read_at(Bytes bytes, uint64_t offset) {
  if (!fits(offset, sizeof(T), bytes.size())) return std::nullopt;
  return load<T>(bytes.data() + offset);
}

// Up to the first NUL. Empty if that leaves nothing.
std::optional<std::string> padded_text(Bytes bytes) {
  constexpr size_t kLongest = 128;
  const std::string_view text = as_text(bytes).substr(0, kLongest);
  return only_if(!text.empty() && text[0] != '\0', std::string(text.substr(0, text.find('\0'))));
}

// LiteRT's stamp is two fields of fixed width: litert/core/build_stamp.cc.
Compiled from_litert(const Subgraph& graph, const Operator& /*op*/) {
  constexpr size_t kFieldWidth = 125;
  Compiled found{"LiteRT's CompiledModel, with the vendor's dispatch library"};
  const Bytes stamp = metadata_bytes(graph.model(), "LiteRtStamp");
  if (stamp.size() >= 2 * kFieldWidth) {
    found.vendor = padded_text(stamp.first(kFieldWidth));
    found.chip = padded_text(stamp.subspan(kFieldWidth, kFieldWidth));
  }
  return found;
}

// The command stream starts with "COP1", then a tag and the NPU's configuration register.
std::optional<std::string> ethos_configuration(Bytes commands) {
  constexpr std::string_view kProducts[] = {"ethos-u55-", "ethos-u65-", "ethos-u85-"};
  constexpr uint8_t kConfigurationTag = 1;
  const auto word = read_at<uint32_t>(commands, 8);
  if (!word || !as_text(commands).starts_with("COP1") || commands[4] != kConfigurationTag ||
      *word >> 28 >= std::size(kProducts)) {
    return std::nullopt;
  }
  return concat(kProducts[*word >> 28], 1U << (*word & 0xF));
}

Compiled from_vela(const Subgraph& graph, const Operator& op) {
  Compiled found{"TFLite Micro, built with the Ethos-U driver", "Arm",
                 ethos_configuration(graph.input(op, 0).data().first(kHeadBytes).read()), "Vela"};
  if (const auto version = padded_text(metadata_bytes(graph.model(), "vela_version"))) {
    found.compiler = "Vela " + *version;
  }
  found.runs_on_micro = true;
  return found;
}

// The options' entry "4" is a "DWN1" FlatBuffer, whose first field is the oldest driver.
std::optional<uint32_t> edge_tpu_driver(Bytes options) {
  const auto map = FlexValue::parse(options);
  for (size_t i = 0; map && map->kind() == FlexValue::Kind::kMap && i < map->size(); ++i) {
    if (map->key(i) != "4" || (*map)[i].kind() != FlexValue::Kind::kString) continue;
    const Bytes package = (*map)[i].bytes();
    const auto root = read_at<uint32_t>(package, 0);
    if (!root || !as_text(package).substr(4).starts_with("DWN1")) break;
    const auto vtable =
        static_cast<uint64_t>(int64_t{*root} - read_at<int32_t>(package, *root).value_or(0));
    if (read_at<uint16_t>(package, vtable).value_or(0) < 6) break;
    const uint16_t field = read_at<uint16_t>(package, vtable + 4).value_or(0);
    if (field != 0) return read_at<uint32_t>(package, uint64_t{*root} + field);
  }
  return std::nullopt;
}

Compiled from_edge_tpu(const Subgraph& graph, const Operator& op) {
  return {"LiteRT, with the libedgetpu delegate", "Google", "Edge TPU", "edgetpu_compiler",
          edge_tpu_driver(graph.model().custom_options(op))};
}

struct Compiler {
  std::string_view op;
  Compiled (*read)(const Subgraph&, const Operator&);
};

constexpr Compiler kCompilers[] = {
    {"DISPATCH_OP", from_litert}, {"ethos-u", from_vela}, {"edgetpu-custom-op", from_edge_tpu}};

const Compiler* compiler_of(const OpCode& code) {
  const auto* found = std::ranges::find(kCompilers, code.name, &Compiler::op);
  return code.is_custom() && found != std::end(kCompilers) ? found : nullptr;
}

}  // namespace

std::optional<Compiled> Compiled::find(const Model& model) {
  if (std::ranges::none_of(model.op_codes(),
                           [](const OpCode& code) { return compiler_of(code) != nullptr; })) {
    return std::nullopt;
  }
  std::optional<Compiled> found;
  std::map<std::string_view, size_t> others;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      const Compiler* compiler = compiler_of(op.code());
      if (compiler == nullptr) {
        ++others[op.code().name];
        continue;
      }
      if (!found) found = compiler->read(graph, op);
      ++found->partitions;
    }
  }
  if (found) found->cpu_ops = std::move(others);
  return found;
}

}  // namespace tfa
