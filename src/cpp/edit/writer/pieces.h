// A file that is put together from parts of others, without a copy of them.
#pragma once

#include <vector>

#include "base/file.h"

namespace tfa {

Region region_of(FileRange range);
Region region_of(std::shared_ptr<const std::vector<uint8_t>> bytes);
Region region_of(std::vector<uint8_t> bytes);

inline uint64_t round_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

struct Piece {
  [[nodiscard]] uint64_t end() const { return offset + content.size; }

  uint64_t offset;
  Region content;
};

// `pieces` are in order and do not overlap. Zeros lie between them.
Region joined(std::vector<Piece> pieces);

}  // namespace tfa
