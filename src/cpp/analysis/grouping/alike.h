// Like layers as one row.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/grouping/names.h"
#include "base/checked.h"

namespace tfa {

// Groups positions whose `key_of` is equal. A few alike stay groups of one. The groups with the
// most in all come first, given that each position of a group has the same `amount_of`.
template <typename KeyOf, typename AmountOf>
std::vector<std::vector<size_t>> largest_alike(const std::vector<size_t>& positions, KeyOf key_of,
                                               AmountOf amount_of) {
  std::map<decltype(key_of(0)), std::vector<size_t>> alike;
  for (const size_t i : positions) alike[key_of(i)].push_back(i);
  std::vector<std::vector<size_t>> groups;
  for (auto& [key, group] : alike) {
    if (group.size() >= kFewestFolded) {
      groups.push_back(std::move(group));
      continue;
    }
    for (const size_t i : group) groups.push_back({i});
  }
  std::ranges::sort(groups, {}, [&](const std::vector<size_t>& group) {
    return std::pair(kSaturated - saturating_mul(amount_of(group[0]), group.size()), group[0]);
  });
  return groups;
}

}  // namespace tfa
