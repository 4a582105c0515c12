// Which bytes of a file have a label already. Any two ranges may overlap, and the first claim wins.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/file.h"

namespace tfa {

// One bit a byte, but only for pages that are partly claimed: weights cost next to nothing.
class Claims {
 public:
  explicit Claims(FileRange file) : file_(file), pages_((file.size() / kPageBytes) + 1, kFree) {}

  // Returns how many of these bytes were still free. Those of another file are ignored.
  uint64_t claim(FileRange part);

  // All that comes after the last claimed byte.
  [[nodiscard]] FileRange tail() const { return file_.subspan(end_); }
  void for_each_gap(const std::function<void(FileRange)>& visit) const;

 private:
  static constexpr uint64_t kWordBits = 64;
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr uint32_t kFull = UINT32_MAX - 1;

  uint64_t claim_in_page(uint32_t& page, uint64_t begin, uint64_t end);
  // The first position from `at` on that is claimed, or free; else the file's size.
  [[nodiscard]] uint64_t next(uint64_t at, bool claimed) const;

  FileRange file_;
  std::vector<uint32_t> pages_;  // kFree, kFull or an index into `bits_`
  std::vector<std::array<uint64_t, kPageBytes / kWordBits>> bits_;
  uint64_t end_ = 0;
};

}  // namespace tfa
