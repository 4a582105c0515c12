#include "analysis/grouping/scopes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <queue>

#include "analysis/grouping/names.h"
#include "analysis/grouping/sources.h"
#include "base/limits.h"

namespace tfa {

uint32_t Scopes::of(const Subgraph& graph, const Operator& op) {
  return of(graph, op, links_.try_emplace(&graph, graph).first->second);
}

uint32_t Scopes::of(const Subgraph& graph, const Operator& op, const Links& links) {
  const std::string_view path = layer_path(graph, op, links);
  const auto is_shared = [&](size_t end) {
    return end <= path.size() && (end == path.size() || path[end] == '/') &&
           path.substr(0, end) == last_path_.substr(0, end);
  };
  while (!last_parts_.empty() && !is_shared(last_parts_.back().first)) last_parts_.pop_back();
  last_path_ = path;

  uint32_t scope = last_parts_.empty() ? kRoot : last_parts_.back().second;
  size_t begin = last_parts_.empty() ? 0 : last_parts_.back().first + 1;
  while (begin < path.size() && last_parts_.size() < static_cast<size_t>(kMaxNesting)) {
    const size_t end = std::min(path.find('/', begin), path.size());
    const std::string_view part = without_module(path.substr(begin, end - begin));
    if (!part.empty()) {
      const auto [entry, is_new] =
          children_.try_emplace({scope, part}, static_cast<uint32_t>(nodes_.size()));
      if (is_new) nodes_.push_back({scope, part});
      scope = entry->second;
    }
    last_parts_.emplace_back(end, scope);
    begin = end + 1;
  }
  return scope;
}

std::string Scopes::path(uint32_t scope) const {
  std::string text(nodes_[scope].name);
  for (scope = nodes_[scope].parent; scope != kRoot; scope = nodes_[scope].parent) {
    text.insert(0, 1, '/').insert(0, nodes_[scope].name);
  }
  return text;
}

std::vector<Scopes::Share> Scopes::roll_up(std::span<const uint64_t> own, size_t rows) const {
  std::vector<uint64_t> totals(own.begin(), own.end());
  totals.resize(nodes_.size());
  std::vector<std::vector<uint32_t>> children(nodes_.size());
  for (auto scope = static_cast<uint32_t>(nodes_.size() - 1); scope != kRoot; --scope) {
    if (totals[scope] == 0) continue;
    const uint32_t parent = nodes_[scope].parent;
    totals[parent] = saturating_add(totals[parent], totals[scope]);
    children[parent].push_back(scope);
  }

  // Like layers are all split or all kept whole, so that a screen can fold them into one row.
  struct Family {
    size_t members = 0;
    size_t children = 0;
    std::optional<bool> is_split;
  };
  std::map<std::pair<uint32_t, std::string>, Family> families;
  const auto family_of = [&](uint32_t scope) -> Family& {
    return families[{nodes_[scope].parent, name_pattern(nodes_[scope].name)}];
  };

  std::vector<Share> shares;
  std::priority_queue<std::pair<uint64_t, uint32_t>> open;
  if (totals[kRoot] != 0) open.emplace(totals[kRoot], kRoot);
  while (!open.empty()) {
    const auto [total, scope] = open.top();
    open.pop();
    const size_t count = shares.size() + open.size();
    bool has_room = count + children[scope].size() <= rows;
    if (Family& family = family_of(scope); family.members >= kFewestFolded) {
      has_room = family.is_split.value_or(count + family.children < rows + family.members);
      family.is_split = has_room;
    }
    // A scope with most of the total is split even if that makes more rows than were asked for.
    if (children[scope].empty() || (!has_room && total <= totals[kRoot] / 2)) {
      shares.push_back({scope, total});
      continue;
    }
    if (scope < own.size() && own[scope] != 0) shares.push_back({scope, own[scope]});
    for (const uint32_t child : children[scope]) {
      open.emplace(totals[child], child);
      Family& family = family_of(child);
      ++family.members;
      family.children += std::max<size_t>(children[child].size(), 1);
    }
  }
  std::ranges::sort(shares, [](const Share& a, const Share& b) {
    return a.amount != b.amount ? a.amount > b.amount : a.scope < b.scope;
  });
  return shares;
}

}  // namespace tfa
