// Single values of a constant, whatever its type.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/file.h"
#include "schema/types.h"

namespace tfa {

// How many whole elements `data` holds, padding of a packed type included.
inline uint64_t stored_elements(Type type, const auto& data) {
  const uint8_t bits = type_facts(type).bits;
  return bits == 0 ? 0 : uint64_t{data.size()} * 8 / bits;
}

// These two take any `i` below stored_elements. UINT64 wraps around in the first.
int64_t integer_at(Type type, Bytes data, size_t i);  // integer types and BOOL
double real_at(Type type, Bytes data, size_t i);      // those and the float types
double real_at(Type type, FileRange data, size_t i);  // fetches that one alone

// A STRING constant: a count, one offset per string and one for the end, then the bytes.
class Strings {
 public:
  // Checks the count alone, so it takes constant time.
  static std::optional<Strings> open(Bytes data);

  [[nodiscard]] size_t size() const { return offsets_.size() - 1; }
  [[nodiscard]] bool is_valid(size_t i) const;
  // Empty unless valid.
  std::string_view operator[](size_t i) const;

 private:
  Strings(Bytes data, Values<uint32_t> offsets) : data_(data), offsets_(offsets) {}

  Bytes data_;
  Values<uint32_t> offsets_;
};

}  // namespace tfa
