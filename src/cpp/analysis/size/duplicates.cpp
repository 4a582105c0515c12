#include "analysis/size/duplicates.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include "base/checked.h"
#include "model/tensor.h"

namespace tfa {
namespace {

class DuplicateFinder {
 public:
  explicit DuplicateFinder(std::span<const FileRange> ranges)
      : ranges_(ranges), matches_(ranges.size(), Match::kNo) {}

  std::vector<Match> find() && {
    constexpr size_t kPrefixBytes = 64;
    const auto start = [&](size_t i) {
      return std::pair(ranges_[i].size(), as_text(ranges_[i].first(kPrefixBytes).read()));
    };
    std::vector<size_t> order(ranges_.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::stable_sort(order, {}, start);
    for (auto first = order.begin(); first != order.end();) {
      const auto end =
          std::find_if(first + 1, order.end(), [&](size_t i) { return start(i) != start(*first); });
      if (end - first > 1) compare_samples({first, end});
      first = end;
    }
    return std::move(matches_);
  }

 private:
  [[nodiscard]] std::string_view text(size_t i) const { return as_text(ranges_[i].read()); }

  void compare_samples(std::span<const size_t> alike) {
    const size_t size = ranges_[alike[0]].size();
    if (size <= kHeadBytes) return compare_whole(alike);
    std::vector<FileRange> samples;
    for (const size_t i : alike)
      std::ranges::copy(samples_of(ranges_[i]), std::back_inserter(samples));
    samples[0].file()->fetch(samples);
    std::map<std::string, std::vector<size_t>> groups;
    for (const size_t i : alike) {
      std::string key;
      for (const FileRange sample : samples_of(ranges_[i])) key += as_text(sample.read());
      groups[key].push_back(i);
    }
    for (const auto& [key, group] : groups) {
      if (group.size() == 1) continue;
      if (skimmer_.may_read(saturating_mul(size, group.size()))) {
        std::vector<FileRange> copies;
        copies.reserve(group.size());
        for (const size_t i : group) copies.push_back(ranges_[i]);
        fetch_if_far(copies);
        compare_whole(group);
      } else {
        for (size_t i = 1; i < group.size(); ++i) matches_[group[i]] = Match::kBySamples;
      }
    }
  }

  // They are nearly always copies of the first, which one pass confirms.
  void compare_whole(std::span<const size_t> alike) {
    std::vector<size_t> others;
    for (const size_t i : alike.subspan(1)) {
      if (same_bytes(ranges_[i], ranges_[alike[0]])) {
        matches_[i] = Match::kYes;
      } else {
        others.push_back(i);
      }
    }
    std::ranges::sort(others, {}, [&](size_t i) { return std::pair(text(i), i); });
    for (size_t i = 1; i < others.size(); ++i) {
      if (text(others[i]) == text(others[i - 1])) matches_[others[i]] = Match::kYes;
    }
  }

  std::span<const FileRange> ranges_;
  std::vector<Match> matches_;
  Skimmer skimmer_;
};

}  // namespace

std::vector<Match> find_duplicates(std::span<const FileRange> ranges) {
  return DuplicateFinder(ranges).find();
}

}  // namespace tfa
