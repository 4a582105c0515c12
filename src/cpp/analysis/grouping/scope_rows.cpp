#include "analysis/grouping/scope_rows.h"

#include <array>
#include <charconv>
#include <numeric>
#include <unordered_map>

#include "analysis/grouping/alike.h"

namespace tfa {
namespace {

constexpr size_t kWidestName = 70;  // that a screen prints

// The three digits that a screen prints, and their power of 1000.
std::pair<std::string, int> as_printed(uint64_t amount) {
  auto value = static_cast<double>(amount);
  int power = 0;
  for (; value >= 999.5; ++power) value /= 1000;
  std::array<char, 16> text{};
  char* end = text.data() + text.size();
  end = std::to_chars(text.data(), end, value, std::chars_format::general, 3).ptr;
  return {std::string(text.data(), end), power};
}

std::vector<ScopeRow> one_for_each_label(std::span<const ScopeRow> given) {
  std::vector<ScopeRow> rows;
  std::unordered_map<std::string, size_t> by_label;
  for (const ScopeRow& row : given) {
    const auto [at, is_new] = by_label.try_emplace(short_name(row.name, kWidestName), rows.size());
    if (is_new) rows.push_back({.name = row.name.empty() ? "(no scope)" : row.name});
    rows[at->second].amount = saturating_add(rows[at->second].amount, row.amount);
  }
  return rows;
}

}  // namespace

std::vector<ScopeRow> fold_scopes(std::span<const ScopeRow> given) {
  const std::vector<ScopeRow> rows = one_for_each_label(given);
  std::vector<size_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  const auto key_of = [&](size_t i) {
    return std::pair(name_pattern(rows[i].name), as_printed(rows[i].amount));
  };
  std::vector<ScopeRow> folded;
  for (const Alike& group : largest_alike(all, key_of, [&](size_t i) { return rows[i].amount; })) {
    std::vector<std::string_view> names;
    names.reserve(group.members.size());
    for (const size_t i : group.members) names.emplace_back(rows[i].name);
    folded.push_back({.name = common_name(names), .amount = group.amount, .scopes = names.size()});
  }
  return folded;
}

}  // namespace tfa
