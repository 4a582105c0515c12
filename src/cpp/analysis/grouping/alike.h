// Like layers as one row.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/grouping/names.h"
#include "base/checked.h"

namespace tfa {

struct Alike {
  std::vector<size_t> members;
  uint64_t amount = 0;  // of all together
};

// Groups the positions whose `key_of` is equal, largest first. A few alike stay groups of one.
template <typename KeyOf, typename AmountOf>
std::vector<Alike> largest_alike(const std::vector<size_t>& positions, KeyOf key_of,
                                 AmountOf amount_of) {
  std::map<decltype(key_of(0)), Alike> by_key;
  for (const size_t i : positions) {
    Alike& group = by_key[key_of(i)];
    group.members.push_back(i);
    group.amount = saturating_add(group.amount, amount_of(i));
  }
  std::vector<Alike> groups;
  for (auto& [key, group] : by_key) {
    if (group.members.size() >= kFewestFolded) {
      groups.push_back(std::move(group));
      continue;
    }
    for (const size_t i : group.members) groups.push_back({.members = {i}, .amount = amount_of(i)});
  }
  std::ranges::sort(groups, {}, [](const Alike& group) {
    return std::pair(kSaturated - group.amount, group.members[0]);
  });
  return groups;
}

}  // namespace tfa
