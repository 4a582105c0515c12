// FlatBuffers' nullable pointers as views, so that an absent field needs no test where it is used.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>

#include "base/bytes.h"

namespace tfa {

template <typename T>
Values<T> view(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? Values<T>() : Values<T>(vector->Data(), vector->size());
}

inline std::string_view view(const flatbuffers::String* string) {
  return string == nullptr ? std::string_view() : std::string_view(string->c_str(), string->size());
}

// A table with no fields, so every accessor returns its default.
template <typename Table>
const Table& empty_table() {
  alignas(8) static constexpr uint8_t kEmpty[16] = {4, 0, 4, 0, 4, 0, 0, 0};
  return *reinterpret_cast<const Table*>(kEmpty + 4);
}

template <typename Table>
const Table& or_empty(const Table* table) {
  return table == nullptr ? empty_table<Table>() : *table;
}

template <typename Table>
const flatbuffers::Table& untyped(const Table& table) {
  return *reinterpret_cast<const flatbuffers::Table*>(&table);
}

// Generated accessors need 8-byte fields at 8-byte addresses, but zip members only promise 4.
template <typename T, typename Table>
T wide_field(const Table& table, flatbuffers::voffset_t field) {
  const uint8_t* at = untyped(table).GetAddressOf(field);
  return at == nullptr ? T{} : load<T>(at);
}

// Iterates over anything with `size()` and `operator[]` that makes its items on demand.
template <typename Sequence>
class IndexIterator {
 public:
  IndexIterator(const Sequence& sequence, size_t index) : sequence_(&sequence), index_(index) {}
  decltype(auto) operator*() const { return (*sequence_)[index_]; }
  void operator++() { ++index_; }
  bool operator==(const IndexIterator&) const = default;

 private:
  const Sequence* sequence_;
  size_t index_;
};

template <typename Table>
class Tables {
 public:
  using Vector = flatbuffers::Vector<flatbuffers::Offset<Table>>;

  Tables() = default;
  explicit Tables(const Vector* vector)
      : offsets_(vector == nullptr ? nullptr : vector->Data()),
        size_(vector == nullptr ? 0 : vector->size()) {}

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  const Table& operator[](size_t i) const {
    const uint8_t* at = offsets_ + (i * sizeof(uint32_t));
    return *reinterpret_cast<const Table*>(at + load<uint32_t>(at));
  }
  [[nodiscard]] IndexIterator<Tables> begin() const { return {*this, 0}; }
  [[nodiscard]] IndexIterator<Tables> end() const { return {*this, size_}; }

 private:
  const uint8_t* offsets_ = nullptr;
  size_t size_ = 0;
};

template <typename Table>
Tables<Table> tables(const flatbuffers::Vector<flatbuffers::Offset<Table>>* vector) {
  return Tables<Table>(vector);
}

}  // namespace tfa
