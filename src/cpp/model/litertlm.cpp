#include "model/litertlm.h"

#include <algorithm>
#include <optional>

#include "base/limits.h"
#include "base/text.h"
#include "litertlm_generated.h"

namespace tfa {
namespace {

constexpr size_t kMajorVersionAt = 8;
constexpr size_t kMinorVersionAt = 12;
constexpr size_t kPatchVersionAt = 16;
constexpr size_t kFirstHeaderEndAt = 16;
constexpr size_t kHeaderEndAt = 24;
constexpr size_t kHeaderAt = 32;
constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kMaxHeaderBytes = 16 * kMiB;

template <typename... Parts>
[[noreturn]] void damaged(const Parts&... part) {
  throw ModelError(concat("is a LiteRT-LM container that is cut short (truncated) or damaged: ",
                          part..., ". Download or copy it again."));
}

std::string kind_of(const litertlm::SectionObject& section) {
  const std::string name = litertlm::EnumNameAnySectionDataType(section.data_type());
  return name.empty() ? concat("UNKNOWN_", static_cast<int>(section.data_type())) : name;
}

using Pairs = flatbuffers::Vector<flatbuffers::Offset<litertlm::KeyValuePair>>;

// The place of a pair's value in the header. The verifier has checked only that it starts there.
size_t value_at(Bytes header, const litertlm::KeyValuePair& pair) {
  return static_cast<size_t>(static_cast<const uint8_t*>(pair.value()) - header.data());
}

// For a table of one field, that field's place, or 0 if it is left out. Nothing for other bytes.
std::optional<size_t> only_field(Bytes header, size_t table) {
  if (header.size() - table < 4) return std::nullopt;
  const auto vtable =
      static_cast<size_t>(static_cast<int64_t>(table) - load<int32_t>(&header[table]));
  if (vtable > header.size() || header.size() - vtable < 4) return std::nullopt;
  const auto vtable_size = load<uint16_t>(&header[vtable]);
  if (vtable_size == 4) return 0;
  if (vtable_size != 6 || header.size() - vtable < 6) return std::nullopt;
  const auto offset = load<uint16_t>(&header[vtable + 4]);
  return offset == 0 ? 0 : table + offset;
}

template <typename Stored, typename Wide>
LitertlmItem::Value scalar_at(Bytes header, size_t at) {
  if (at == 0) return Wide{};
  if (at > header.size() || header.size() - at < sizeof(Stored)) return {};
  return static_cast<Wide>(load<Stored>(&header[at]));
}

// By the kind's number in the format's union. 9 is a string.
constexpr LitertlmItem::Value (*kScalarReaders[])(Bytes, size_t) = {nullptr,
                                                                    scalar_at<uint8_t, uint64_t>,
                                                                    scalar_at<int8_t, int64_t>,
                                                                    scalar_at<uint16_t, uint64_t>,
                                                                    scalar_at<int16_t, int64_t>,
                                                                    scalar_at<uint32_t, uint64_t>,
                                                                    scalar_at<int32_t, int64_t>,
                                                                    scalar_at<float, double>,
                                                                    scalar_at<uint8_t, bool>,
                                                                    nullptr,
                                                                    scalar_at<uint64_t, uint64_t>,
                                                                    scalar_at<int64_t, int64_t>,
                                                                    scalar_at<double, double>};

auto scalar_reader(const litertlm::KeyValuePair& pair) {
  const auto kind = static_cast<size_t>(pair.value_type());
  return kind < std::size(kScalarReaders) ? kScalarReaders[kind] : nullptr;
}

bool has_only_tables(Bytes header, const Pairs* pairs) {
  return pairs == nullptr || std::all_of(pairs->begin(), pairs->end(), [&](const auto* pair) {
           return scalar_reader(*pair) == nullptr || only_field(header, value_at(header, *pair));
         });
}

std::vector<LitertlmItem> items_of(Bytes header, const Pairs* pairs, bool scalars_are_tables) {
  std::vector<LitertlmItem> items;
  if (pairs == nullptr) return items;
  for (const litertlm::KeyValuePair* pair : *pairs) {
    LitertlmItem::Value value;
    if (const litertlm::StringValue* text = pair->value_as_StringValue()) {
      value = flatbuffers::GetStringView(text->value());
    } else if (const auto read = scalar_reader(*pair)) {
      const size_t at = value_at(header, *pair);
      value = read(header, scalars_are_tables ? only_field(header, at).value_or(0) : at);
    }
    items.push_back({pair->key()->string_view(), value});
  }
  return items;
}

const Pairs* system_pairs(Bytes header) {
  const auto* system = litertlm::GetLiteRTLMMetaData(header.data())->system_metadata();
  return system == nullptr ? nullptr : system->entries();
}

}  // namespace

LitertlmHeader::LitertlmHeader(FileRange whole) : file_size_(whole.size()) {
  const Bytes file = whole.first(kHeaderAt).read();
  if (file.size() < kHeaderAt) damaged("it ends before its header");
  if (const auto major = load<uint32_t>(&file[kMajorVersionAt]); major != kMajorVersion) {
    throw ModelError(concat("is a LiteRT-LM container of format version ", major,
                            ", and only version ", kMajorVersion,
                            " is read. Upgrade tflite-analyzer, or copy the file again."));
  }
  // The first files of version 1.0.0 have a byte for each number, and the header's end comes
  // sooner.
  const bool is_first_layout = load<uint64_t>(&file[kHeaderEndAt]) == 0;
  const auto end = load<uint64_t>(&file[is_first_layout ? kFirstHeaderEndAt : kHeaderEndAt]);
  if (end <= kHeaderAt || end > file_size_) damaged("its header lies outside the file");
  if (end - kHeaderAt > kMaxHeaderBytes) damaged("its header is past the limit of 16 MiB");
  const Bytes header = whole.subspan(kHeaderAt, end - kHeaderAt).read();
  header_.assign(header.begin(), header.end());
  flatbuffers::Verifier verifier(header_.data(), header_.size());
  if (!litertlm::VerifyLiteRTLMMetaDataBuffer(verifier)) damaged("its header cannot be read");
  version_ = concat(kMajorVersion, ".", load<uint32_t>(&file[kMinorVersionAt]), ".",
                    is_first_layout ? 0 : load<uint32_t>(&file[kPatchVersionAt]));
  // The format's version does not promise either form of scalars, so the bytes decide.
  scalars_are_tables_ = has_only_tables(header_, system_pairs(header_));
  if (const auto* list = litertlm::GetLiteRTLMMetaData(header_.data())->section_metadata()) {
    for (const litertlm::SectionObject* section : *list->objects()) {
      scalars_are_tables_ = scalars_are_tables_ && has_only_tables(header_, section->items());
    }
  }
}

std::vector<LitertlmItem> LitertlmHeader::items() const {
  return items_of(header_, system_pairs(header_), scalars_are_tables_);
}

std::vector<LitertlmSection> LitertlmHeader::sections() const {
  const auto* list = litertlm::GetLiteRTLMMetaData(header_.data())->section_metadata();
  std::vector<LitertlmSection> sections;
  if (list == nullptr) return sections;
  uint64_t total = 0;
  for (const litertlm::SectionObject* section : *list->objects()) {
    uint64_t begin = section->begin_offset();
    uint64_t end = section->end_offset();
    // A writer seeks to an empty last section and writes nothing, so the file ends before it.
    if (begin == end) begin = end = std::min(end, file_size_);
    if (begin > end || end > file_size_) {
      damaged("section ", sections.size(), " lies outside its ", file_size_, " bytes");
    }
    total += end - begin;
    if (total > file_size_) damaged("its sections add up to more than its size");
    sections.push_back(
        {kind_of(*section), items_of(header_, section->items(), scalars_are_tables_), begin, end});
  }
  return sections;
}

}  // namespace tfa
