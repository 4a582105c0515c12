// Runs everything that the core can do with a model.
#pragma once

#include "base/file.h"

namespace tfa {

// Unless it `is_fixed`, it is fetched in tiny parts, and AddressSanitizer guards the others.
inline Region region_of(Bytes bytes, bool is_fixed = true) {
  const Reader::Habits tiny{.block = 8, .chunk = 64};
  return {std::make_shared<MemoryReader>(bytes, is_fixed, tiny), 0, bytes.size()};
}

// Only ModelError is caught: any other exception is a fault.
void drive(Bytes bytes);

}  // namespace tfa
