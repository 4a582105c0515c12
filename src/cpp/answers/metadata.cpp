#include "answers/metadata.h"

#include <algorithm>

#include "base/escape.h"
#include "schema/walk.h"
#include "verify/metadata.h"

namespace tfa {
namespace {

constexpr FindingKind kDamagedFiles{"metadata-damaged", Severity::kWarning,
                                    "Copy the model again, or pack its files again."};

// Many entries are a short text, such as a flag or a tool's version.
std::optional<std::string_view> short_text(FileRange bytes) {
  constexpr size_t kLongest = 256;
  if (bytes.size() > kLongest) return std::nullopt;
  std::string_view text = as_text(bytes.read());
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  const auto is_binary = [](uint8_t c) { return c < ' ' && c != '\n' && c != '\r' && c != '\t'; };
  if (text.empty() || !is_utf8(text) || std::ranges::any_of(text, is_binary)) return std::nullopt;
  return text;
}

}  // namespace

std::vector<std::string> label_files(const Model& model) {
  std::vector<std::string> names;
  const Nested task = task_metadata(model);
  const auto on_table = [&](const Record& record, std::nullptr_t) {
    const auto type = record.find("type");
    const auto name = record.find("name");
    if (record.name() == "AssociatedFile" && type && name) {
      const std::string kind = type->info().enumeration->name_of(type->integer());
      if (kind == "TENSOR_AXIS_LABELS" || kind == "TENSOR_VALUE_LABELS") {
        names.emplace_back(name->string());
      }
    }
    return nullptr;
  };
  walk(task.root(), nullptr, on_table, [](const auto&...) {});
  return names;
}

MetadataAnswer::MetadataAnswer(const Model& source, std::vector<PackedFile> files,
                               const std::vector<std::string>& damage)
    : model(source),
      min_runtime(min_runtime_version(model)),
      task(task_metadata(model)),
      conversion(conversion_metadata(model)),
      sources(model),
      packed_files(std::move(files)) {
  for (const fb::Metadata& entry : model.metadata()) {
    const FileRange bytes = model.buffer(entry.buffer()).data;
    entries.push_back({view(entry.name()), entry.buffer(), bytes.size(), short_text(bytes)});
  }
  if (sources.readable()) ops_with_location = sources.count_located(model);
  if (model.has_subgraph(0)) {
    const Subgraph& graph = model.subgraphs().front();
    UsageGuide guide(model, packed_files);
    const Usage& said = guide.of(graph);
    usage = said.whole;
    for (const int32_t index : graph.inputs()) {
      inputs.push_back({graph.tensor(index), said.inputs[inputs.size()]});
    }
    for (const int32_t index : graph.outputs()) {
      outputs.push_back({graph.tensor(index), said.outputs[outputs.size()]});
    }
  }
  Findings found;
  check_metadata(model, found);
  for (const std::string& problem : damage) found.add(kDamagedFiles, {"packed files"}, problem);
  findings = std::move(found).finish();
}

}  // namespace tfa
