// A FlexBuffer reader for bytes that may not be one.
//
// FlatBuffers' own verifier accepts keys that run off the end of the buffer and puts no bound on
// the text that shared values expand to, so this reader checks for itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace tfa {

class FlexValue {
 public:
  enum class Kind : uint8_t { kNull, kInt, kUint, kFloat, kBool, kString, kBlob, kVector, kMap };

  // The root, if all that it reaches is in bounds and within the limits of nesting and sharing.
  static std::optional<FlexValue> parse(Bytes buffer);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] uint64_t unsigned_integer() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] bool is_double() const { return width_ == sizeof(double); }
  [[nodiscard]] Bytes bytes() const { return buffer_.subspan(at_, size_); }  // string or blob
  [[nodiscard]] Bytes number_bytes() const { return buffer_.subspan(at_, width_); }

  // Of a vector or map.
  [[nodiscard]] size_t size() const { return size_; }
  FlexValue operator[](size_t i) const { return element(i).value_or(FlexValue()); }
  [[nodiscard]] std::string_view key(size_t i) const;

 private:
  struct Budget {
    uint64_t elements;
    uint64_t text_bytes;
  };

  FlexValue() = default;

  static std::optional<FlexValue> read(Bytes buffer, size_t at, size_t slot_width, uint8_t packed);
  bool open_sized(Kind kind, size_t bytes_per_element);
  [[nodiscard]] std::optional<FlexValue> element(size_t i) const;
  [[nodiscard]] std::optional<FlexValue> keys() const;
  bool verify(int depth, Budget& budget) const;

  Bytes buffer_;
  size_t at_ = 0;
  size_t size_ = 0;
  size_t width_ = 1;
  Kind kind_ = Kind::kNull;
  uint8_t element_type_ = 0;  // 0 where each element has its own
};

}  // namespace tfa
