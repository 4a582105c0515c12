#include "targets/mediapipe/stored_zip.h"

namespace tfa::mediapipe {
namespace {

// A zip's records, with the places of their fields.
struct End {
  static constexpr std::string_view kMarker = "PK\5\6";
  static constexpr size_t kDirectorySize = 12, kDirectoryOffset = 16, kSize = 22;
};
struct Entry {
  static constexpr std::string_view kMarker = "PK\1\2";
  static constexpr size_t kMethod = 10, kFileSize = 24, kNameLength = 28, kExtraLength = 30,
                          kCommentLength = 32, kOffset = 42, kSize = 46;
};
struct Header {
  static constexpr std::string_view kMarker = "PK\3\4";
  static constexpr size_t kNameLength = 26, kExtraLength = 28, kSize = 30;
};

template <typename Record>
bool starts(Bytes bytes) {
  return bytes.size() >= Record::kSize && as_text(bytes).starts_with(Record::kMarker);
}

uint64_t u16(Bytes record, size_t field) { return load<uint16_t>(&record[field]); }
uint64_t u32(Bytes record, size_t field) { return load<uint32_t>(&record[field]); }

}  // namespace

StoredZip::StoredZip(FileRange file) {
  const FileRange tail = file.last(End::kSize + UINT16_MAX);
  if (tail.size() < End::kSize) return;
  const size_t found = as_text(tail.read()).rfind(End::kMarker, tail.size() - End::kSize);
  if (found == std::string_view::npos) return;
  is_listed = false;
  const Bytes end = tail.read().subspan(found);
  const uint64_t end_offset = file.size() - end.size();
  const uint64_t size = u32(end, End::kDirectorySize);
  const uint64_t stated = u32(end, End::kDirectoryOffset);
  if (size + stated > end_offset) return;
  const FileRange zip = file.subspan(end_offset - size - stated);  // where offsets count from
  for (Bytes entry = zip.subspan(stated, size).read(); !entry.empty();) {
    if (!starts<Entry>(entry)) return;
    const uint64_t length = Entry::kSize + u16(entry, Entry::kNameLength) +
                            u16(entry, Entry::kExtraLength) + u16(entry, Entry::kCommentLength);
    if (length > entry.size()) return;
    const auto name = as_text(entry.subspan(Entry::kSize, u16(entry, Entry::kNameLength)));
    if (u16(entry, Entry::kMethod) != 0) {
      compressed = name;
      return;
    }
    const FileRange member = zip.subspan(u32(entry, Entry::kOffset));
    const Bytes header = member.first(Header::kSize).read();
    if (!starts<Header>(header) || u32(entry, Entry::kFileSize) > member.size()) return;
    files[name] = member.subspan(
        Header::kSize + u16(header, Header::kNameLength) + u16(header, Header::kExtraLength),
        u32(entry, Entry::kFileSize));
    entry = entry.subspan(length);
  }
  is_listed = true;
}

}  // namespace tfa::mediapipe
