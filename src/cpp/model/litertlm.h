// The sections of a .litertlm container.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace tfa {

struct LitertlmSection {
  std::string kind;
  std::string_view model_type;  // empty if the section has none
  uint64_t begin = 0;           // begin <= end <= the file's size
  uint64_t end = 0;
};

// Verifies the header. Throws ModelError.
class LitertlmHeader {
 public:
  explicit LitertlmHeader(Bytes file);
  [[nodiscard]] std::vector<LitertlmSection> sections() const;

 private:
  uint64_t file_size_;
  std::vector<uint8_t> header_;  // a copy, for its alignment
};

}  // namespace tfa
