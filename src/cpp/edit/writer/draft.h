// A table of any of our schemas, copied into values that can be changed and written again:
//
//   Draft entry(record);
//   entry["name"].texts = {"image"};
//   entry["content"].table()["content_properties"].become("ImageProperties");
#pragma once

#include <string>
#include <vector>

#include "edit/writer/table_copy.h"

namespace tfa {

// NOLINTBEGIN(misc-no-recursion): no table in our schemas contains itself
class Draft {
 public:
  // A field that is no vector has one element, or none if it is absent. `T` is the schema's type.
  struct Value {
    [[nodiscard]] std::string text() const { return texts.empty() ? "" : texts[0]; }
    template <typename T>
    [[nodiscard]] std::vector<T> numbers() const {
      std::vector<T> values;
      for (size_t at = 0; at < bytes.size(); at += sizeof(T)) values.push_back(load<T>(&bytes[at]));
      return values;
    }
    template <typename T>
    [[nodiscard]] bool is(T number) const {
      return numbers<T>() == std::vector{number};
    }
    template <typename T>
    void set(const std::vector<T>& numbers) {
      bytes = bytes_of_values(numbers);
    }
    template <typename T>
    void set(T number) {
      set(std::vector{number});
    }

    // The first, which is made if there is none.
    Draft& table() { return tables.empty() ? add() : tables[0]; }
    Draft& add() { return tables.emplace_back(*info->table); }
    // Of a union.
    [[nodiscard]] bool holds(std::string_view member) const;
    Draft& become(std::string_view member);

    const FieldInfo* info;
    bool was_stored = false;  // an empty vector stays, since some readers expect it
    std::vector<uint8_t> bytes = {};
    std::vector<std::string> texts = {};
    std::vector<Draft> tables = {};
  };

  explicit Draft(const TableInfo& info);
  explicit Draft(const Record& record);

  Value& operator[](std::string_view field) { return values_[position_of(field)]; }
  const Value& operator[](std::string_view field) const { return values_[position_of(field)]; }
  [[nodiscard]] const TableInfo& info() const { return *info_; }

  // Refuses a table that had parts newer than our schema.
  flatbuffers::Offset<void> write(Builder& builder) const;

 private:
  [[nodiscard]] size_t position_of(std::string_view field) const;

  const TableInfo* info_;
  std::vector<Value> values_;
  bool is_whole_ = true;
};
// NOLINTEND(misc-no-recursion)

}  // namespace tfa
