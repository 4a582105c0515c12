#include "analysis/compiled/programs.h"

#include <charconv>

#include "schema/flexbuffer.h"

namespace tfa {
namespace {

FileRange range_in(const Model& model, Extent extent) {
  if (!extent.is_set() || !fits(extent.offset, extent.size, model.bytes().size())) return {};
  return model.bytes().subspan(extent.offset, extent.size);
}

uint64_t number_of(Bytes digits) {
  const std::string_view text = as_text(digits);
  uint64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? number : 0;
}

}  // namespace

ProgramReference program_in_metadata(const Model& model, Bytes entry) {
  constexpr std::string_view kMarker = "<npu_byte_code>";
  constexpr size_t kFieldWidth = 11;  // digits, padded with NULs
  if (!as_text(entry).starts_with(kMarker) || entry.size() < kMarker.size() + (2 * kFieldWidth))
    return {};
  const Bytes offset = entry.subspan(kMarker.size(), kFieldWidth);
  const Bytes size = entry.subspan(kMarker.size() + kFieldWidth, kFieldWidth);
  return {range_in(model, {number_of(offset), number_of(size)}), offset};
}

ProgramReference program_in_options(const Model& model, Bytes options) {
  const auto map = FlexValue::parse(options);
  if (!map || map->kind() != FlexValue::Kind::kMap) return {};
  Extent code{};
  Bytes offset_field;
  for (size_t i = 0; i < map->size(); ++i) {
    const FlexValue value = (*map)[i];
    if (value.kind() != FlexValue::Kind::kUint && value.kind() != FlexValue::Kind::kInt) continue;
    if (map->key(i) == "bytecode_size") code.size = value.unsigned_integer();
    if (map->key(i) != "bytecode_offset") continue;
    code.offset = value.unsigned_integer();
    offset_field = value.number_bytes();
  }
  return {range_in(model, code), offset_field};
}

}  // namespace tfa
