// A FlatBuffer kept in another's bytes, which the outer verification has not looked into.
#pragma once

#include <string_view>
#include <vector>

#include "schema/reflect.h"

namespace tfa {

class Nested {
 public:
  // Verifies `bytes`, which may have any alignment. Empty bytes give no root and no problem.
  Nested(Bytes bytes, const TableInfo& root, std::string_view identifier = {});
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() = default;

  // Why it cannot be read, or empty.
  [[nodiscard]] std::string_view problem() const { return problem_; }
  // Not `known()` unless it was verified.
  [[nodiscard]] Record root() const { return {info_, table_}; }
  // The root as its generated type: a table with no fields unless it was verified.
  template <typename Table>
  [[nodiscard]] const Table& as() const {
    return or_empty(static_cast<const Table*>(table_));
  }

 private:
  std::vector<uint8_t> aligned_copy_;
  const TableInfo* info_ = nullptr;
  const void* table_ = nullptr;
  std::string_view problem_;
};

}  // namespace tfa
