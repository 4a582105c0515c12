// What we refuse, and the error that we refuse it with. docs/limits.md states these figures.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace tfa {

// Bytes that cannot be read. The message is the rest of a sentence that starts with their name.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr uint64_t kMiB = 1 << 20;
inline constexpr size_t kMaxRank = 64;
inline constexpr int kMaxNesting = 64;
inline constexpr size_t kMaxFindingsPerCode = 1000;

// A FlatBuffer may point at one table or string any number of times. This caps what a file of
// `size` bytes adds up to when every reference is followed, and with it all our linear work.
constexpr uint64_t max_referenced_bytes(uint64_t size) { return (8 * kMiB) + (8 * size); }

constexpr uint64_t max_report_bytes(uint64_t size) { return (64 * kMiB) + (64 * size); }

// Sparse tensors, and tensors that read one buffer in many ways, have more values than bytes.
constexpr uint64_t max_values_read(uint64_t size) { return (64 * kMiB) + (64 * size); }

}  // namespace tfa
