#include "model/metadata.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <unordered_set>

#include "base/text.h"
#include "conversion_metadata_bfbs_generated.h"
#include "debug_metadata_bfbs_generated.h"
#include "debug_metadata_generated.h"
#include "task_metadata_bfbs_generated.h"

namespace tfa {
namespace {

const debug::ConversionDebugMetadata& conversion_of(const Nested& nested) {
  using Conversion = debug::ConversionDebugMetadata;
  const auto& root = nested.as<debug::DebugMetadata>();
  // Only the first is looked at: the union has no other member, and writers write one.
  // NOLINTNEXTLINE(readability-container-size-empty): kept to what every FlatBuffers has
  const bool found = root.debug_metadata() != nullptr && root.debug_metadata()->size() > 0 &&
                     root.debug_metadata_type()->GetEnum<debug::DebugMetadataType>(0) ==
                         debug::DebugMetadataType::ConversionDebugMetadata;
  return found ? *root.debug_metadata()->GetAs<Conversion>(0) : empty_table<Conversion>();
}

uint32_t attribute_count(const debug::ConversionDebugMetadata& all) {
  return all.attributes() == nullptr ? 0 : all.attributes()->size();
}

// A location of no kind if `index` names none.
const debug::Location& location_at(const debug::ConversionDebugMetadata& all, uint32_t index) {
  const bool found =
      index < attribute_count(all) &&
      all.attributes_type()->GetEnum<debug::Attribute>(index) == debug::Attribute::Location;
  return found ? *all.attributes()->GetAs<debug::Location>(index) : empty_table<debug::Location>();
}

template <typename Table>
const Table& at_or_empty(Tables<Table> list, int32_t index) {
  return static_cast<size_t>(index) < list.size() ? list[index] : empty_table<Table>();
}

void push_reversed(std::vector<uint32_t>& stack, Values<uint32_t> indices) {
  const size_t room = SourceMap::kMaxSteps - std::min(stack.size(), SourceMap::kMaxSteps);
  for (size_t i = std::min(indices.size(), room); i > 0; --i) stack.push_back(indices[i - 1]);
}

}  // namespace

std::optional<RuntimeVersion> RuntimeVersion::parse(std::string_view text) {
  RuntimeVersion version;
  text = text.substr(0, text.find_first_of("-+"));
  const char* at = text.data();
  const char* const end = at + text.size();
  for (uint32_t& part : version.parts) {
    const auto [next, error] = std::from_chars(at, end, part);
    if (error != std::errc()) break;
    if (next == end) return version;
    if (*next != '.') break;
    at = next + 1;
  }
  return std::nullopt;
}

std::string RuntimeVersion::text() const { return concat(parts[0], '.', parts[1], '.', parts[2]); }

Bytes metadata_bytes(const Model& model, std::string_view name) {
  const Buffer* buffer = model.metadata_buffer(name);
  return buffer == nullptr ? Bytes() : buffer->data;
}

std::string_view min_runtime_text(const Model& model) {
  const std::string_view text = as_text(metadata_bytes(model, kMinRuntimeVersion));
  return text.substr(0, text.find('\0'));
}

std::optional<RuntimeVersion> min_runtime_version(const Model& model) {
  return RuntimeVersion::parse(min_runtime_text(model));
}

Nested task_metadata(const Model& model) {
  static const Schema schema(task::ModelMetadataBinarySchema::data());
  return {metadata_bytes(model, kTaskMetadata), schema.table("ModelMetadata"), "M001"};
}

Nested conversion_metadata(const Model& model) {
  static const Schema schema(conversion::ConversionMetadataBinarySchema::data());
  return {metadata_bytes(model, kConversionMetadata), schema.table("ConversionMetadata")};
}

Nested debug_metadata(const Model& model) {
  static const Schema schema(debug::DebugMetadataBinarySchema::data());
  return {metadata_bytes(model, kDebugMetadata), schema.table("DebugMetadata")};
}

std::optional<Location> SourceMap::locate(const Subgraph& graph, const Operator& op) const {
  const auto& all = conversion_of(nested_);
  const auto& ops =
      at_or_empty(tables(all.subgraphs_debug_metadata()), graph.raw().debug_metadata_index());
  const auto& entry =
      at_or_empty(tables(ops.operators_debug_metadata()), op.raw().debug_metadata_index());

  Location result;
  std::vector<uint32_t> stack;
  std::unordered_set<uint32_t> seen;
  push_reversed(stack, view(entry.attribute_metadata_indexes()));
  for (size_t step = 0; step < kMaxSteps && !stack.empty(); ++step) {
    const uint32_t index = stack.back();
    stack.pop_back();
    if (!seen.insert(index).second) continue;
    const debug::Location& location = location_at(all, index);
    if (const auto* line = location.location_as_FileLineColLoc()) {
      result.frames.push_back({view(line->filename()), line->line(), line->column()});
    } else if (const auto* named = location.location_as_NameLoc()) {
      if (!view(named->name()).empty()) result.names.push_back(view(named->name()));
      stack.push_back(named->child_index());
    } else if (const auto* call = location.location_as_CallSiteLoc()) {
      stack.push_back(call->caller_index());
      stack.push_back(call->callee_index());
    } else if (const auto* fused = location.location_as_FusedLoc()) {
      push_reversed(stack, view(fused->location_indexes()));
    } else if (const auto* opaque = location.location_as_OpaqueLoc()) {
      stack.push_back(opaque->fallback_location_index());
    }
  }
  if (result.names.empty() && result.frames.empty()) return std::nullopt;
  return result;
}

std::vector<std::string_view> SourceMap::files() const {
  const auto& all = conversion_of(nested_);
  std::set<std::string_view> files;
  for (uint32_t i = 0; i < attribute_count(all); ++i) {
    const auto* line = location_at(all, i).location_as_FileLineColLoc();
    if (line != nullptr) files.insert(view(line->filename()));
  }
  return {files.begin(), files.end()};
}

}  // namespace tfa
