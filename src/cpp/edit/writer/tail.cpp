#include "edit/writer/tail.h"

#include <bit>
#include <charconv>
#include <map>

#include "base/limits.h"
#include "edit/writer/trailer.h"
#include "model/table_fetcher.h"

namespace tfa {
namespace {

constexpr uint64_t kWeightsAlignment = 64;  // what LiteRT gives its own tensors
constexpr uint64_t kLargestPage = 1 << 16;

void store(std::span<uint8_t> field, Tail::Form form, uint64_t value) {
  std::ranges::fill(field, 0);
  bool has_room = std::cmp_less_equal(std::bit_width(value), 8 * field.size());
  if (form == Tail::Form::kDigits) {
    char* text = reinterpret_cast<char*>(field.data());
    has_room = std::to_chars(text, text + field.size() - 1, value).ec == std::errc();
  } else {
    std::memcpy(field.data(), &value, field.size());
  }
  if (!has_room)
    refuse("has no room for the new offset of its compiled program. Compile it again.");
}

}  // namespace

void Tail::add(Pointer pointer, Region content) {
  parts_.push_back({pointer, std::move(content), kWeightsAlignment});
}

void Tail::add_program(Pointer pointer, FileRange program) {
  const uint64_t alignment = uint64_t{1} << std::countr_zero(program.offset() | kLargestPage);
  parts_.push_back(
      {pointer, region_of(program), std::max(alignment, kWeightsAlignment), program.offset()});
}

Region Tail::behind(const Builder& tables, const Plan& plan) && {
  const auto head = std::make_shared<std::vector<uint8_t>>(
      tables.GetBufferPointer(), tables.GetBufferPointer() + tables.GetSize());
  std::vector<Piece> pieces{{0, region_of(head)}};
  std::map<std::tuple<const Reader*, uint64_t, uint64_t, bool>, uint64_t> placed;
  // Ranges of a damaged file may overlap, and each is written whole.
  uint64_t program_budget = max_referenced_bytes(plan.source->bytes().size());
  // Vectors come first, because they must lie in the first 2 GiB.
  std::ranges::stable_partition(
      parts_, [](const Part& part) { return part.pointer.form == Form::kVector; });
  for (const auto& [pointer, content, alignment, old_offset] : parts_) {
    const bool is_program = old_offset != 0;
    const bool is_vector = pointer.form == Form::kVector;
    const uint64_t length_bytes = is_vector ? sizeof(uint32_t) : 0;
    uint64_t place = round_up(pieces.back().end() + length_bytes, alignment);
    // Where it costs little, a program stays put, so that what names it does not change.
    const uint64_t free = pieces.back().end();
    if (old_offset >= free && old_offset - free < kLargestPage) place = old_offset;
    const auto [known, is_new] =
        placed.try_emplace({content.reader.get(), content.offset, content.size, is_vector}, place);
    const uint64_t start = known->second - length_bytes;
    if (is_new) {
      if (is_vector && known->second + content.size > kLargestFlatBuffer) refuse_too_large();
      if (is_program && content.size > program_budget)
        refuse("has compiled programs that overlap. Compile it again.");
      if (is_program) program_budget -= content.size;
      const std::vector length{static_cast<uint32_t>(content.size)};
      if (is_vector) pieces.push_back({start, region_of(bytes_of_values(length))});
      pieces.push_back({known->second, content});
    }
    const size_t field = head->size() - pointer.from_end;
    store(std::span(*head).subspan(field, pointer.width), pointer.form,
          is_vector ? start - field : start);
  }
  append_trailer(plan, pieces);
  return joined(std::move(pieces));
}

}  // namespace tfa
