// The header of a .litertlm container.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/file.h"

namespace tfa {

struct LitertlmItem {
  // Empty if it is of an unknown kind or damaged.
  using Value = std::variant<std::monostate, std::string_view, bool, int64_t, uint64_t, double>;
  std::string_view key;
  Value value;
};

struct LitertlmSection {
  std::string kind;
  std::vector<LitertlmItem> items;
  uint64_t begin = 0;  // begin <= end <= the file's size
  uint64_t end = 0;
};

// Verifies the header. Throws ModelError.
class LitertlmHeader {
 public:
  explicit LitertlmHeader(FileRange whole);
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] std::vector<LitertlmItem> items() const;
  [[nodiscard]] std::vector<LitertlmSection> sections() const;

 private:
  uint64_t file_size_;
  std::string version_;
  std::vector<uint8_t> header_;  // a copy, for its alignment
  bool scalars_are_tables_ = true;
};

}  // namespace tfa
