#include "model/metadata.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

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

const auto& entry_of(const debug::ConversionDebugMetadata& all, const Subgraph& graph,
                     const Operator& op) {
  const auto& ops =
      at_or_empty(tables(all.subgraphs_debug_metadata()), graph.raw().debug_metadata_index());
  return at_or_empty(tables(ops.operators_debug_metadata()), op.raw().debug_metadata_index());
}

template <typename Visit>
void for_each_reversed(Values<uint32_t> indices, Visit visit) {
  for (size_t i = indices.size(); i > 0; --i) visit(indices[i - 1]);
}

// The locations that one is made of, the innermost last. Of a fused one, only the `most` first.
template <typename Visit>
void for_each_part(const debug::Location& location, size_t most, Visit visit) {
  if (const auto* named = location.location_as_NameLoc()) {
    visit(named->child_index());
  } else if (const auto* call = location.location_as_CallSiteLoc()) {
    visit(call->caller_index());
    visit(call->callee_index());
  } else if (const auto* fused = location.location_as_FusedLoc()) {
    for_each_reversed(view(fused->location_indexes()).first(most), visit);
  } else if (const auto* opaque = location.location_as_OpaqueLoc()) {
    visit(opaque->fallback_location_index());
  }
}

std::string_view name_of(const debug::Location& location) {
  return view(or_empty(location.location_as_NameLoc()).name());
}

// By location, whether it or any of its parts has a name or a line.
std::vector<bool> find_telling(const debug::ConversionDebugMetadata& all) {
  std::vector<bool> is_telling(attribute_count(all));
  std::vector<std::vector<uint32_t>> wholes(is_telling.size());
  std::vector<uint32_t> pending;
  const auto mark = [&](uint32_t index) {
    if (!is_telling[index]) pending.push_back(index);
    is_telling[index] = true;
  };
  for (uint32_t i = 0; i < is_telling.size(); ++i) {
    const debug::Location& location = location_at(all, i);
    if (location.location_as_FileLineColLoc() != nullptr || !name_of(location).empty()) mark(i);
    for_each_part(location, SIZE_MAX, [&](uint32_t part) {
      if (part < wholes.size()) wholes[part].push_back(i);
    });
  }
  while (!pending.empty()) {
    const uint32_t part = pending.back();
    pending.pop_back();
    for (const uint32_t whole : wholes[part]) mark(whole);
  }
  return is_telling;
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
  return buffer == nullptr ? Bytes() : buffer->data.read();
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
  Location result;
  std::vector<uint32_t> stack;
  std::set<uint32_t> seen;
  const auto push = [&](uint32_t index) { stack.push_back(index); };
  for_each_reversed(view(entry_of(all, graph, op).attribute_metadata_indexes()).first(kMaxSteps),
                    push);
  for (size_t step = 0; step < kMaxSteps && !stack.empty(); ++step) {
    const uint32_t index = stack.back();
    stack.pop_back();
    if (!seen.insert(index).second) continue;
    const debug::Location& location = location_at(all, index);
    if (const auto* line = location.location_as_FileLineColLoc()) {
      result.frames.push_back({view(line->filename()), line->line(), line->column()});
    }
    if (!name_of(location).empty()) result.names.push_back(name_of(location));
    for_each_part(location, kMaxSteps - std::min(stack.size(), kMaxSteps), push);
  }
  if (result.names.empty() && result.frames.empty()) return std::nullopt;
  return result;
}

size_t SourceMap::count_located(const Model& model) const {
  const auto& all = conversion_of(nested_);
  const std::vector<bool> is_telling = find_telling(all);
  std::map<const void*, bool> by_entry;  // ops may share one
  size_t count = 0;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const auto& entry = entry_of(all, graph, graph.op(i));
      const auto [known, is_new] = by_entry.try_emplace(&entry);
      if (is_new) {
        known->second = std::ranges::any_of(
            view(entry.attribute_metadata_indexes()),
            [&](uint32_t at) { return at < is_telling.size() && is_telling[at]; });
      }
      if (known->second) ++count;
    }
  }
  return count;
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
