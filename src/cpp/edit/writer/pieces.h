// A file that is put together from parts of others, without a copy of them.
#pragma once

#include <vector>

#include "base/file.h"

namespace tfa {

Region region_of(FileRange range);
Region region_of(std::shared_ptr<const std::vector<uint8_t>> bytes);

struct Piece {
  uint64_t offset;
  Region content;
};

// `pieces` are in order and do not overlap. Zeros lie between them.
Region joined(std::vector<Piece> pieces);

}  // namespace tfa
