// Views of bytes that someone else owns.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <string_view>

namespace tfa {

static_assert(std::endian::native == std::endian::little, "models are little-endian");

using Bytes = std::span<const uint8_t>;

template <typename T>
T load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// Stops at the first other byte, so real weights cost one cache line.
inline bool all_zero(Bytes bytes) {
  return bytes.empty() ||
         (bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

// An array of numbers at any alignment: FlatBuffers' verifier does not check that of elements.
template <typename T>
class Values {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = T;

    Iterator() = default;
    explicit Iterator(const uint8_t* at) : at_(at) {}
    T operator*() const { return load<T>(at_); }
    Iterator& operator++() {
      at_ += sizeof(T);
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const uint8_t* at_ = nullptr;
  };

  Values() = default;
  Values(const uint8_t* data, size_t size) : data_(data), size_(size) {}
  explicit Values(Bytes bytes) : Values(bytes.data(), bytes.size() / sizeof(T)) {}

  // An absent field differs from an empty one in a few reports.
  [[nodiscard]] bool present() const { return data_ != nullptr; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Bytes bytes() const { return {data_, size_ * sizeof(T)}; }
  [[nodiscard]] Values first(size_t most) const { return {data_, most < size_ ? most : size_}; }
  [[nodiscard]] Iterator begin() const { return Iterator(data_); }
  [[nodiscard]] Iterator end() const { return Iterator(data_ + (size_ * sizeof(T))); }
  T operator[](size_t i) const { return load<T>(data_ + (i * sizeof(T))); }
  [[nodiscard]] T at_or(size_t i, T fallback) const { return i < size_ ? (*this)[i] : fallback; }
  [[nodiscard]] T back_or(T fallback) const { return at_or(size_ - 1, fallback); }

  bool operator==(const Values& other) const { return as_text(bytes()) == as_text(other.bytes()); }

 private:
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

using Ints = Values<int32_t>;

}  // namespace tfa
