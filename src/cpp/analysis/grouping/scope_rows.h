// A screen's table of scopes, with like layers as one row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tfa {

struct ScopeRow {
  std::string name;
  uint64_t amount = 0;  // of all its scopes together
  size_t scopes = 1;
};

// Scopes that would print alike, such as one layer in two signatures, count as one. Those whose
// names differ only in numbers, and whose amounts print alike, are folded. Largest first.
std::vector<ScopeRow> fold_scopes(std::span<const ScopeRow> given);

}  // namespace tfa
