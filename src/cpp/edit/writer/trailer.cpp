#include "edit/writer/trailer.h"

#include "analysis/compiled/programs.h"
#include "model/metadata.h"
#include "schema/walk.h"

namespace tfa {
namespace {

constexpr uint64_t kWordBytes = sizeof(flatbuffers::uoffset_t);

uint64_t end_of_model(const Model& model) {
  uint64_t end = 0;
  const auto reach = [&](FileRange part) {
    if (part.file() == model.bytes().file()) end = std::max(end, part.offset() + part.size());
  };
  for (const Buffer& buffer : model.file_buffers()) reach(buffer.data);
  if (end == model.bytes().size()) return end;
  reach(program_in_metadata(model, metadata_bytes(model, kByteCodeMetadata)).program);
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      reach(model.custom_options_range(op));
      if (op.code().name == kDispatchOp)
        reach(program_in_options(model, model.custom_options(op)).program);
    }
  }
  const auto on_table = [&](const Record& record, std::nullptr_t) {
    const uint8_t* vtable = record.table().GetVTable();
    reach(model.range_of({vtable, load<uint16_t>(vtable)}));
    reach(model.range_of({reinterpret_cast<const uint8_t*>(&record.table()), kWordBytes}));
    return nullptr;
  };
  const auto on_field = [&](const Record&, const Field& field, std::nullptr_t) {
    reach(model.range_of(field.bytes()));
    if (!field.info().is_string()) return;
    const Bytes text = as_bytes(field.string());
    reach(model.range_of({text.data(), text.size() + 1}));
  };
  walk(Record(&model_schema().table("Model"), &model.raw()), nullptr, on_table, on_field);
  return end;
}

// Without the padding that ends a FlatBuffer.
FileRange trailer_of(const Model& model) {
  const uint64_t end = end_of_model(model);
  const FileRange rest = model.bytes().subspan(end);
  if (all_zero(rest)) return {};
  const uint64_t padding = round_up(end, kWordBytes) - end;
  return all_zero(rest.first(padding)) ? rest.subspan(padding) : rest;
}

// The records of a zip that hold offsets, with the places of their fields.
struct ZipEnd {
  static constexpr std::string_view kMarker = "PK\5\6";
  static constexpr size_t kDirectorySize = 12, kDirectoryOffset = 16, kSize = 22;
};
struct ZipEntry {
  static constexpr std::string_view kMarker = "PK\1\2";
  static constexpr size_t kLengths[] = {28, 30, 32};  // of the texts that follow it
  static constexpr size_t kOffset = 42, kSize = 46;
};

[[noreturn]] void refuse_zip() {
  refuse(
      "ends with a zip of packed files that is damaged or in the ZIP64 form, and cannot be moved. "
      "Pack the files again, or use the model from before they were packed.");
}

struct MovedZip {
  uint64_t first_entry;            // in the trailer, or that one's size if it has no zip
  std::vector<uint8_t> directory;  // and all after it
};

// For a trailer that is to start at `place`.
MovedZip moved_zip(FileRange trailer, uint64_t place) {
  const FileRange last = trailer.last(ZipEnd::kSize + UINT16_MAX);
  if (last.size() < ZipEnd::kSize) return {trailer.size(), {}};
  const size_t found = as_text(last.read()).rfind(ZipEnd::kMarker, last.size() - ZipEnd::kSize);
  if (found == std::string_view::npos) return {trailer.size(), {}};
  const uint64_t end_record = trailer.size() - last.size() + found;
  const auto size = load<uint32_t>(&last.read()[found + ZipEnd::kDirectorySize]);
  const auto stated = load<uint32_t>(&last.read()[found + ZipEnd::kDirectoryOffset]);
  if (size > end_record) refuse_zip();
  const uint64_t start = end_record - size;
  const Bytes stored = trailer.subspan(start).read();
  std::vector<uint8_t> bytes(stored.begin(), stored.end());

  // Offsets count from the file's start, if they fit. Readers also take any other origin, which
  // they tell from where the directory is.
  const uint64_t origin = place + start < UINT32_MAX ? place : 0;
  uint64_t first_entry = start;
  const auto move = [&](size_t field) {
    const auto offset = load<uint32_t>(&bytes[field]);
    if (offset > stated || stated - offset > start || origin + start >= UINT32_MAX) refuse_zip();
    first_entry = std::min(first_entry, start - (stated - offset));
    const auto moved = static_cast<uint32_t>(origin + start - (stated - offset));
    std::memcpy(&bytes[field], &moved, sizeof moved);
  };
  for (size_t at = 0; at != size;) {
    if (at + ZipEntry::kSize > size || !as_text(stored).substr(at).starts_with(ZipEntry::kMarker))
      refuse_zip();
    move(at + ZipEntry::kOffset);
    size_t length = ZipEntry::kSize;
    for (const size_t field : ZipEntry::kLengths) length += load<uint16_t>(&bytes[at + field]);
    at += length;
  }
  move(size + ZipEnd::kDirectoryOffset);
  return {first_entry, std::move(bytes)};
}

// `content` has the bytes of `trailer`, and lasts as long as the new file.
void append_moved(FileRange trailer, const Region& content, std::vector<Piece>& pieces) {
  const uint64_t place = round_up(pieces.back().end(), kWordBytes);
  std::vector<uint8_t> directory = moved_zip(trailer, place).directory;
  pieces.push_back({place, content.part(0, content.size - directory.size())});
  if (!directory.empty()) pieces.push_back({pieces.back().end(), region_of(std::move(directory))});
}

}  // namespace

void append_trailer(const Plan& plan, std::vector<Piece>& pieces) {
  const FileRange trailer = trailer_of(*plan.source);
  if (plan.packed_files.empty()) {
    if (!trailer.empty()) append_moved(trailer, region_of(trailer), pieces);
    return;
  }
  if (const FileRange other = trailer.first(moved_zip(trailer, 0).first_entry); !other.empty())
    pieces.push_back({round_up(pieces.back().end(), kWordBytes), region_of(other)});
  const File zip(region_of(plan.packed_files));
  append_moved(zip.all(), zip.region(), pieces);
}

}  // namespace tfa
