#include "schema/flexbuffer.h"

#include <algorithm>
#include <bit>

#include "base/checked.h"
#include "base/limits.h"

namespace tfa {
namespace {

// The format's type codes.
enum Code : uint8_t {
  kNullCode = 0,
  kIntCode = 1,
  kFloatCode = 3,
  kKeyCode = 4,
  kStringCode = 5,
  kIndirectIntCode = 6,
  kIndirectFloatCode = 8,
  kMapCode = 9,
  kVectorCode = 10,
  kIntVectorCode = 11,
  kKeyVectorCode = 14,
  kStringVectorCode = 15,
  kIntPairCode = 16,
  kFloatQuadCode = 24,
  kBlobCode = 25,
  kBoolCode = 26,
  kBoolVectorCode = 36,
};

bool is_width(uint64_t width) { return width <= 8 && std::has_single_bit(width); }

uint64_t read_unsigned(Bytes buffer, size_t at, size_t width) {
  uint64_t value = 0;
  std::memcpy(&value, buffer.data() + at, width);
  return value;
}

uint8_t pack(uint8_t code, uint64_t width) {
  return static_cast<uint8_t>((code << 2) | std::countr_zero(width));
}

}  // namespace

std::optional<FlexValue> FlexValue::parse(Bytes buffer) {
  if (buffer.size() < 3) return std::nullopt;
  const size_t width = buffer.back();
  if (!is_width(width) || width + 2 > buffer.size()) return std::nullopt;
  auto root = read(buffer, buffer.size() - 2 - width, width, buffer[buffer.size() - 2]);
  // An element takes at least a byte. Writers share keys and strings, so those may expand more.
  Budget budget{2 * uint64_t{buffer.size()}, 32 * uint64_t{buffer.size()}};
  if (!root || !root->verify(0, budget)) return std::nullopt;
  return root;
}

// The value in the slot at `at`, which the caller has found to be in bounds.
std::optional<FlexValue> FlexValue::read(Bytes buffer, size_t at, size_t slot_width,
                                         uint8_t packed) {
  const auto code = static_cast<uint8_t>(packed >> 2);
  FlexValue value;
  value.buffer_ = buffer;
  value.at_ = at;
  value.width_ = slot_width;
  if (code > kFloatCode && code != kBoolCode) {
    const uint64_t offset = read_unsigned(buffer, at, slot_width);
    if (offset > at) return std::nullopt;
    value.at_ = at - offset;
    value.width_ = size_t{1} << (packed & 3);
  }

  bool ok = false;
  if (code == kBoolCode) {
    value.kind_ = Kind::kBool;
    ok = true;
  } else if (code <= kFloatCode || (code >= kIndirectIntCode && code <= kIndirectFloatCode)) {
    value.kind_ = static_cast<Kind>(code <= kFloatCode ? code : code - kIndirectIntCode + kIntCode);
    ok = fits(value.at_, value.width_, buffer.size()) &&
         (value.kind_ != Kind::kFloat || value.width_ >= sizeof(float));
  } else if (code == kKeyCode) {
    value.kind_ = Kind::kString;
    value.size_ = as_text(buffer.subspan(value.at_)).find('\0');
    ok = value.size_ != std::string_view::npos;
  } else if (code == kStringCode || code == kBlobCode) {
    ok = value.open_sized(code == kBlobCode ? Kind::kBlob : Kind::kString, 1);
  } else if (code == kMapCode || code == kVectorCode) {
    ok = value.open_sized(code == kMapCode ? Kind::kMap : Kind::kVector, value.width_ + 1);
  } else if (code <= kStringVectorCode) {
    // The old vector of strings does not record their widths, so they are read as keys.
    value.element_type_ = std::min<uint8_t>(code - kIntVectorCode + kIntCode, kKeyCode);
    ok = value.open_sized(Kind::kVector, value.width_);
  } else if (code == kBoolVectorCode) {
    value.element_type_ = kBoolCode;
    ok = value.open_sized(Kind::kVector, value.width_);
  } else if (code <= kFloatQuadCode) {
    value.kind_ = Kind::kVector;
    value.element_type_ = static_cast<uint8_t>(kIntCode + ((code - kIntPairCode) % 3));
    value.size_ = 2 + (static_cast<size_t>(code - kIntPairCode) / 3);
    ok = fits(value.at_, value.size_ * value.width_, buffer.size());
  }
  return ok ? std::optional(value) : std::nullopt;
}

bool FlexValue::open_sized(Kind kind, size_t bytes_per_element) {
  if (at_ < width_) return false;
  kind_ = kind;
  size_ = read_unsigned(buffer_, at_ - width_, width_);
  return fits(at_, saturating_mul(size_, bytes_per_element), buffer_.size());
}

std::optional<FlexValue> FlexValue::element(size_t i) const {
  const uint8_t packed =
      element_type_ != kNullCode ? pack(element_type_, 1) : buffer_[at_ + (size_ * width_) + i];
  return read(buffer_, at_ + (i * width_), width_, packed);
}

std::optional<FlexValue> FlexValue::keys() const {
  if (at_ < 3 * width_) return std::nullopt;
  const uint64_t key_width = read_unsigned(buffer_, at_ - (2 * width_), width_);
  if (!is_width(key_width)) return std::nullopt;
  auto names = read(buffer_, at_ - (3 * width_), width_, pack(kKeyVectorCode, key_width));
  return names && names->size_ == size_ ? names : std::nullopt;
}

std::string_view FlexValue::key(size_t i) const {
  const auto names = keys();
  return names ? as_text((*names)[i].bytes()) : "";
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kMaxNesting
bool FlexValue::verify(int depth, Budget& budget) const {
  const bool has_elements = kind_ == Kind::kMap || kind_ == Kind::kVector;
  uint64_t& left = has_elements ? budget.elements : budget.text_bytes;
  if (depth > kMaxNesting || size_ > left) return false;
  left -= size_;
  if (!has_elements) return true;
  if (kind_ == Kind::kMap) {
    const auto names = keys();
    if (!names || !names->verify(depth, budget)) return false;
  }
  for (size_t i = 0; i < size_; ++i) {
    const auto child = element(i);
    if (!child || !child->verify(depth + 1, budget)) return false;
  }
  return true;
}

uint64_t FlexValue::unsigned_integer() const { return read_unsigned(buffer_, at_, width_); }

int64_t FlexValue::integer() const {
  const size_t unused_bits = 64 - (8 * width_);
  return static_cast<int64_t>(unsigned_integer() << unused_bits) >> unused_bits;
}

double FlexValue::real() const {
  return is_double() ? load<double>(&buffer_[at_]) : load<float>(&buffer_[at_]);
}

}  // namespace tfa
