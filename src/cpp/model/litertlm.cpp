#include "model/litertlm.h"

#include "base/limits.h"
#include "base/text.h"
#include "litertlm_generated.h"

namespace tfa {
namespace {

constexpr size_t kMajorVersionAt = 8;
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

std::string_view model_type_of(const litertlm::SectionObject& section) {
  if (section.items() == nullptr) return {};
  for (const litertlm::KeyValuePair* item : *section.items()) {
    const litertlm::StringValue* text = item->value_as_StringValue();
    if (item->key()->string_view() == "model_type" && text != nullptr && text->value() != nullptr) {
      return text->value()->string_view();
    }
  }
  return {};
}

}  // namespace

LitertlmHeader::LitertlmHeader(Bytes file) : file_size_(file.size()) {
  if (file.size() < kHeaderAt) damaged("it ends before its header");
  if (const auto major = load<uint32_t>(&file[kMajorVersionAt]); major != kMajorVersion) {
    throw ModelError(concat("is a LiteRT-LM container of format version ", major,
                            ", and only version ", kMajorVersion,
                            " is read. Upgrade tflite-analyzer, or copy the file again."));
  }
  const auto end = load<uint64_t>(&file[kHeaderEndAt]);
  if (end <= kHeaderAt || end > file.size()) damaged("its header lies outside the file");
  if (end - kHeaderAt > kMaxHeaderBytes) damaged("its header is past the limit of 16 MiB");
  header_.assign(file.data() + kHeaderAt, file.data() + end);
  flatbuffers::Verifier verifier(header_.data(), header_.size());
  if (!litertlm::VerifyLiteRTLMMetaDataBuffer(verifier)) damaged("its header cannot be read");
}

std::vector<LitertlmSection> LitertlmHeader::sections() const {
  const auto* list = litertlm::GetLiteRTLMMetaData(header_.data())->section_metadata();
  std::vector<LitertlmSection> sections;
  if (list == nullptr) return sections;
  uint64_t total = 0;
  for (const litertlm::SectionObject* section : *list->objects()) {
    const uint64_t begin = section->begin_offset();
    const uint64_t end = section->end_offset();
    if (begin > end || end > file_size_) {
      damaged("section ", sections.size(), " lies outside its ", file_size_, " bytes");
    }
    total += end - begin;
    if (total > file_size_) damaged("its sections add up to more than its size");
    sections.push_back({kind_of(*section), model_type_of(*section), begin, end});
  }
  return sections;
}

}  // namespace tfa
