// Bounds what is read of weights that are all zeros or copies of each other, which nothing short
// of their last byte proves. Past the bound, samples decide, and the answer says so.
#pragma once

#include <cstdint>
#include <vector>

#include "base/file.h"

namespace tfa {

enum class Match : uint8_t { kNo, kYes, kBySamples };

// A few short parts, at places that depend only on the size.
std::vector<FileRange> samples_of(FileRange bytes);

// Fetches in one batch those for which each read is a round trip. It only saves time.
void fetch_if_far(std::span<const FileRange> ranges);

class Skimmer {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{64} << 20;

  // Takes them from what is left, if they fit.
  bool may_read(uint64_t bytes);
  Match is_zero(FileRange bytes);
  // The same for all that `is_zero` would read of these, in this order.
  void look_ahead(std::vector<FileRange> ranges) const;

 private:
  uint64_t left_ = kMostBytes;
};

}  // namespace tfa
