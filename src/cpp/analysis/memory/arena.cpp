#include "analysis/memory/arena.h"

#include <algorithm>
#include <bit>
#include <new>
#include <numeric>
#include <span>

#include "base/os_tuning.h"

namespace tfa {

namespace {

constexpr uint64_t kBaseSteps = 50'000'000;
constexpr uint64_t kStepsPerBlock = 200;
constexpr uint64_t kMovesPerStep = 32;
constexpr uint64_t kLitertAlignment = 64;

uint64_t litert_aligned(uint64_t offset) {
  return (offset + kLitertAlignment - 1) / kLitertAlignment * kLitertAlignment;
}

struct AddressRange {
  uint64_t begin;
  uint64_t end;
};

// Lists of ranges, each sorted and with a gap between any two. There are several lists for each op,
// nearly all short, so they share one allocation.
class RangeLists {
 public:
  struct List {
    uint32_t start = 0;
    uint32_t size = 0;
    uint32_t capacity = 0;
  };

  explicit RangeLists(size_t expected) {
    pool_.reserve(expected);
    use_huge_pages(reinterpret_cast<char*>(pool_.data()), expected * sizeof(AddressRange));
  }

  // Valid until the next `insert`.
  std::span<AddressRange> operator[](const List& list) {
    return {pool_.data() + list.start, list.size};
  }

  void insert(List& list, size_t position, AddressRange range) {
    if (list.size == list.capacity) {
      const size_t start = pool_.size();
      const uint32_t capacity = std::max(2 * list.capacity, 1U);
      if (start + capacity > INT32_MAX) throw std::bad_alloc();
      pool_.resize(start + capacity);
      std::ranges::copy((*this)[list], pool_.data() + start);
      list = {static_cast<uint32_t>(start), list.size, capacity};
    }
    AddressRange* first = pool_.data() + list.start;
    std::copy_backward(first + position, first + list.size, first + list.size + 1);
    first[position] = range;
    ++list.size;
  }

 private:
  std::vector<AddressRange> pool_;
};

using List = RangeLists::List;
using Ranges = std::span<AddressRange>;

// A segment tree over time, which knows the addresses that are taken in any span of it.
class Occupancy {
 public:
  // A gap of up to `padding` bytes is of no use, and counts as taken.
  explicit Occupancy(std::span<const ArenaBlock> blocks, uint64_t padding = 0)
      : lists_(4 * blocks.size()),
        padding_(padding),
        most_steps_(kBaseSteps + (kStepsPerBlock * blocks.size())) {
    uint32_t end = 0;
    uint32_t longest = 0;
    for (const ArenaBlock& block : blocks) {
      end = std::max(end, block.last + 1);
      longest = std::max(longest, block.last - block.first + 1);
    }
    // No block covers a node longer than itself, so a chain of ops needs only two levels.
    for (size_t level = 0; (longest >> level) != 0; ++level) {
      const size_t nodes = (end >> level) + 1;
      levels_.push_back({std::vector<List>(nodes), std::vector<List>(level == 0 ? 0 : nodes)});
    }
  }

  [[nodiscard]] bool is_too_slow() const { return steps_ > most_steps_; }

  uint64_t lowest_free(const ArenaBlock& block) {
    find_rivals(block);
    uint64_t offset = 0;
    for (size_t i = 0, agreed = 0; agreed < rivals_.size(); ++agreed, ++steps_) {
      const Ranges ranges = rivals_[i];
      auto next = std::ranges::upper_bound(ranges, offset, {}, &AddressRange::end);
      for (; next != ranges.end() && next->begin < offset + block.bytes; ++next, ++steps_) {
        offset = next->end;
        agreed = 0;
      }
      if (++i == rivals_.size()) i = 0;
    }
    return offset;
  }

  // The start of the smallest gap above `floor` that holds the block, or else the top.
  uint64_t best_fit(const ArenaBlock& block, uint64_t floor) {
    find_rivals(block);
    taken_.clear();
    for (const Ranges ranges : rivals_) {
      for (const AddressRange& range : ranges) taken_.push_back(range);
    }
    std::ranges::sort(taken_, {}, &AddressRange::begin);
    steps_ += taken_.size() * std::bit_width(taken_.size());

    std::optional<uint64_t> best;
    uint64_t best_gap = UINT64_MAX;
    for (const AddressRange& range : taken_) {
      const uint64_t offset = litert_aligned(floor);
      if (offset + block.bytes <= range.begin && range.begin - offset < best_gap) {
        best = offset;
        best_gap = range.begin - floor;  // LiteRT counts the padding here, which decides ties
      }
      floor = std::max(floor, range.end);
    }
    return best.value_or(litert_aligned(floor));
  }

  void take(const ArenaBlock& block, AddressRange range) {
    const auto touch = [&](size_t level, size_t node) {
      // A node has all that those below it have.
      return add(levels_[level].sometime[node], range);
    };
    const auto cover = [&](size_t level, size_t node) {
      touch(level, node);
      if (level != 0) add(levels_[level].throughout[node], range);
    };
    visit(block, cover, touch);
  }

 private:
  // Node i of level k spans the times from i << k up to (i + 1) << k.
  struct Level {
    std::vector<List> sometime;    // taken by blocks that cover this node or one below it
    std::vector<List> throughout;  // taken by blocks that cover this node
  };

  void find_rivals(const ArenaBlock& block) {
    rivals_.clear();
    const auto consider = [&](const List& list) {
      if (list.size != 0) rivals_.push_back(lists_[list]);
    };
    visit(
        block, [&](size_t level, size_t node) { consider(levels_[level].sometime[node]); },
        [&](size_t level, size_t node) {
          consider(levels_[level].throughout[node]);
          return true;
        });
  }

  // Calls `covered` for the fewest nodes that make up the lifetime, and `above` for their
  // ancestors, until that returns false for one that spans the whole lifetime.
  template <typename Covered, typename Above>
  void visit(const ArenaBlock& block, Covered covered, Above above) const {
    const size_t first = block.first;
    const size_t end = size_t{block.last} + 1;
    for (size_t level = 0, low = first, high = end; low < high; ++level, low /= 2, high /= 2) {
      if (low % 2 != 0) covered(level, low++);
      if (low < high && high % 2 != 0) covered(level, --high);
    }
    for (size_t level = 1; level < levels_.size(); ++level) {
      const size_t left = first >> level;
      const size_t right = (end - 1) >> level;
      const bool cuts_left = (left << level) != first;
      const bool cuts_right = ((right + 1) << level) != end;
      if (left != right) {
        if (cuts_left) above(level, left);
        if (cuts_right) above(level, right);
      } else if ((cuts_left || cuts_right) && !above(level, left)) {
        return;
      }
    }
  }

  // False if the list had all of it already.
  bool add(List& list, AddressRange range) {
    const Ranges ranges = lists_[list];
    const uint64_t reach = range.begin - std::min(range.begin, padding_);
    const auto from = std::ranges::lower_bound(ranges, reach, {}, &AddressRange::end);
    if (from != ranges.end() && from->begin <= range.begin && range.end <= from->end) return false;
    const auto to = std::ranges::upper_bound(from, ranges.end(), range.end + padding_, {},
                                             &AddressRange::begin);
    if (to - from != 1) steps_ += static_cast<uint64_t>(ranges.end() - to) / kMovesPerStep;
    if (from == to) {
      lists_.insert(list, static_cast<size_t>(from - ranges.begin()), range);
    } else {
      *from = {std::min(range.begin, from->begin), std::max(range.end, (to - 1)->end)};
      if (to == from + 1) return true;
      list.size = static_cast<uint32_t>(std::copy(to, ranges.end(), from + 1) - ranges.begin());
    }
    return true;
  }

  RangeLists lists_;
  std::vector<Level> levels_;
  std::vector<Ranges> rivals_;
  std::vector<AddressRange> taken_;
  uint64_t padding_;
  uint64_t most_steps_;
  uint64_t steps_ = 0;
};

}  // namespace

std::optional<uint64_t> arena_size(const std::vector<ArenaBlock>& blocks) {
  std::vector<uint32_t> order(blocks.size());
  std::iota(order.rbegin(), order.rend(), 0);
  sort_largest_first(
      order, [&](uint32_t i) { return blocks[i].fixed_offset ? UINT64_MAX : blocks[i].bytes; });

  Occupancy occupancy(blocks);
  uint64_t size = 0;
  for (const uint32_t i : order) {
    const ArenaBlock& block = blocks[i];
    const uint64_t offset = block.fixed_offset ? *block.fixed_offset : occupancy.lowest_free(block);
    occupancy.take(block, {offset, offset + block.bytes});
    size = std::max(size, offset + block.bytes);
    if (occupancy.is_too_slow()) return std::nullopt;
  }
  return size;
}

std::optional<uint64_t> best_fit_arena_size(const std::vector<ArenaBlock>& blocks, uint32_t end) {
  uint64_t floor = 0;
  std::span<const ArenaBlock> rest(blocks);
  for (; !rest.empty() && rest[0].first == 0 && rest[0].last == end; rest = rest.subspan(1)) {
    floor = litert_aligned(floor) + rest[0].bytes;
  }
  Occupancy occupancy(rest, kLitertAlignment - 1);
  uint64_t size = floor;
  for (const ArenaBlock& block : rest) {
    const uint64_t offset = occupancy.best_fit(block, floor);
    occupancy.take(block, {offset, offset + block.bytes});
    size = std::max(size, offset + block.bytes);
    if (occupancy.is_too_slow()) return std::nullopt;
  }
  return size;
}

}  // namespace tfa
