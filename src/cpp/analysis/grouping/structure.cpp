#include "analysis/grouping/structure.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"

namespace tfa::grouping {
namespace {

// These three count items. They also bound the search from each one, which keeps it linear.
constexpr int64_t kLongestResidual = 96;
constexpr size_t kLongestPeriod = 32;
constexpr size_t kLongestTransition = 16;

constexpr size_t kFewestInBlock = 3;
constexpr size_t kMostStages = 7;
constexpr double kUsualChildren = 24;

void append(Items& items, std::span<const Item> more) {
  items.insert(items.end(), more.begin(), more.end());
}

struct Repeat {
  size_t period = 1;
  size_t times = 1;
};

// The one that covers the most of the start of `items`.
Repeat leading_repeat(std::span<const Item> items) {
  Repeat best;
  for (size_t period = 1; period <= std::min(kLongestPeriod, items.size() / 2); ++period) {
    const auto differs =
        std::ranges::mismatch(items.subspan(period), items, {}, &Item::likeness, &Item::likeness);
    const size_t times = static_cast<size_t>(differs.in1 - items.begin()) / period;
    if (times > 1 && times * period > best.times * best.period) best = {period, times};
  }
  return best;
}

// The height and width of an op's output, or zeros if it is no image.
std::pair<int32_t, int32_t> map_size(const Subgraph& graph, uint32_t op) {
  const Ints shape = graph.output(graph.op(op)).shape();
  return shape.size() == 4 ? std::pair(shape[1], shape[2]) : std::pair(0, 0);
}

bool is_activation(const Subgraph& graph, const Item& item) {
  return item.is_op() && graph.op(item.first_op).code().facts->category == OpCategory::kActivation;
}

}  // namespace

Structure::Structure(const Subgraph& graph, const Links& links, const Folding& folding, Tree& tree)
    : graph_(graph),
      links_(links),
      folding_(folding),
      tree_(tree),
      crossing_(graph.op_count() + 1),
      sibling_(graph.op_count(), kNone) {
  for (int64_t tensor = 0; graph_.has_tensor(tensor); ++tensor) {
    const int32_t producer = links_.producer(tensor);
    const auto readers = links_.consumers(tensor);
    if (producer == kNoOp || readers.empty() || folding_.from_constant[tensor] ||
        readers.back() <= static_cast<uint32_t>(producer)) {
      continue;
    }
    ++crossing_[producer + 1];
    --crossing_[readers.back() + 1];
  }
  std::partial_sum(crossing_.begin(), crossing_.end(), crossing_.begin());
}

std::vector<Structure::Neighbours> Structure::find_neighbours(std::span<const Item> items) {
  const std::vector<Member> members = tree_.members(items);
  for (const auto [op, part] : members) sibling_[op] = part;
  std::vector<Neighbours> neighbours(items.size());
  for (const auto [op, part] : members) {
    const int64_t reader = part;
    for (const int32_t tensor : graph_.op(op).inputs()) {
      if (!graph_.has_tensor(tensor) || graph_.tensor(tensor).has_fixed_values() ||
          folding_.from_constant[tensor]) {
        continue;
      }
      const int32_t producer = links_.producer(tensor);
      const bool is_outside = producer == kNoOp || sibling_[producer] == kNone;
      const int64_t source = is_outside ? -1 : int64_t{sibling_[producer]};
      if (source >= reader) continue;
      Neighbours& own = neighbours[reader];
      own.first_source = std::min(own.first_source, source);
      own.last_source = std::max(own.last_source, source);
      if (is_outside) continue;
      neighbours[source].last_reader = std::max(neighbours[source].last_reader, reader);
    }
  }
  for (const Member& member : members) sibling_[member.op] = kNone;
  return neighbours;
}

Item Structure::block(std::span<const Item> items, std::string_view title) {
  Item item = items.size() == 1 ? items[0] : tree_.bundle(items, title);
  item.blocks = 1;
  return item;
}

Items Structure::residual_blocks(std::span<const Item> items) {
  const std::vector<Neighbours> neighbours = find_neighbours(items);
  // The first item after the fork that `join` closes, or `join` if there is no such block.
  const auto start_of = [&](int64_t join) {
    int64_t early = neighbours[join].first_source;
    int64_t late = neighbours[join].last_source;
    while (early < late && join - early <= kLongestResidual) {
      late = neighbours[late].last_source;
      if (late < early) std::swap(early, late);
    }
    if (early != late) return join;
    const auto inside = std::span(neighbours).subspan(early + 1, join - early - 1);
    const auto stays = [&](const Neighbours& each) { return each.last_reader <= join; };
    return join - early <= kLongestResidual && std::ranges::all_of(inside, stays) ? early + 1
                                                                                  : join;
  };

  Items result;
  size_t done = 0;
  for (size_t join = 0; join < items.size(); ++join) {
    if (!items[join].is_op() || graph_.op(items[join].first_op).builtin() != Op::ADD) continue;
    const auto start = static_cast<size_t>(start_of(static_cast<int64_t>(join)));
    size_t end = join + 1;
    if (end < items.size() && is_activation(graph_, items[end])) ++end;
    const auto members = items.subspan(start, end - start);
    // A normalization forks and adds too, but has no layer.
    if (start < done || members.size() < kFewestInBlock || !total_of(members).has_layer) continue;
    const auto between = items.subspan(done, start - done);
    if (done > 0 && between.size() >= kFewestInBlock && between.size() <= kLongestTransition) {
      result.push_back(block(between, "Block"));
    } else {
      append(result, between);
    }
    result.push_back(block(members, "Residual block"));
    done = end;
  }
  append(result, items.subspan(done));
  return result;
}

Items Structure::repeats(std::span<const Item> items) {
  Items result;
  while (!items.empty()) {
    const auto [period, times] = leading_repeat(items);
    const auto run = items.first(period * times);
    items = items.subspan(run.size());
    if (times == 1 || (period == 1 && run[0].is_op())) {
      append(result, run);
      continue;
    }
    Items units;
    for (size_t i = 0; i < times; ++i) {
      units.push_back(block(run.subspan(i * period, period), "Block"));
    }
    if (result.empty() && items.empty()) return units;
    result.push_back(tree_.bundle(units, concat(times, " repeated blocks")));
  }
  return result;
}

// How well a stage would end between the two. At most 1.
double Structure::seam_worth(const Item& before, const Item& after) const {
  const int64_t crossing = std::max<int64_t>(crossing_[after.first_op], 1);
  const auto from = map_size(graph_, before.last_op);
  const auto to = map_size(graph_, after.last_op);
  // Squeeze-and-excite shrinks only a side branch.
  const bool is_squeeze = crossing > 1 && (from == std::pair(1, 1) || to == std::pair(1, 1));
  double worth = 1 / std::sqrt(crossing);
  if (from == to || is_squeeze) worth /= 6;
  if (before.is_op() && after.is_op()) worth /= 2;
  if (is_activation(graph_, after)) worth /= 8;
  return worth;
}

Items Structure::stages(std::span<const Item> items) {
  std::vector<uint32_t> ops_before{0};
  for (const Item& item : items) ops_before.push_back(ops_before.back() + item.ops);
  const size_t fewest_ops = std::max(kFewestChildren, ops_before.back() / (2 * kMostStages));
  // Each round takes the best seam, and prefers one that is far from those already taken.
  std::vector<size_t> seams{0, items.size()};
  while (seams.size() <= kMostStages) {
    std::pair<double, size_t> best;
    for (size_t stage = 0; stage + 1 < seams.size(); ++stage) {
      const size_t begin = seams[stage];
      const size_t end = seams[stage + 1];
      for (size_t at = begin + 1; at < end; ++at) {
        const uint32_t room =
            std::min(ops_before[at] - ops_before[begin], ops_before[end] - ops_before[at]);
        if (room < fewest_ops) continue;
        best = std::max(best, {room * seam_worth(items[at - 1], items[at]), at});
      }
    }
    if (best.second == 0) break;
    seams.insert(std::ranges::upper_bound(seams, best.second), best.second);
  }
  if (seams.size() == 2) return {items.begin(), items.end()};

  Items result;
  for (size_t stage = 0; stage + 1 < seams.size(); ++stage) {
    const auto members = items.subspan(seams[stage], seams[stage + 1] - seams[stage]);
    const uint32_t blocks = total_of(members).blocks;
    const std::string title = blocks > 1 ? concat(blocks, " blocks") : "";
    result.push_back(members.size() == 1 ? members[0] : tree_.bundle(members, title));
  }
  return result;
}

Items Structure::cut(std::span<const Item> items) {
  const auto count = static_cast<double>(items.size());
  const double levels = std::ceil(std::log(count) / std::log(kUsualChildren));
  const auto usual = static_cast<size_t>(std::ceil(std::pow(count, 1 / levels)));
  const size_t shortest = std::max(kFewestChildren, usual * 2 / 3);
  const size_t longest = usual * 3 / 2;
  Items result;
  while (items.size() > std::max(longest, 2 * shortest)) {
    const auto badness = [&](size_t length) {
      return std::pair(crossing_[items[length].first_op],
                       std::max(length, usual) - std::min(length, usual));
    };
    size_t best = shortest;
    for (size_t length = best; length <= std::min(longest, items.size() - shortest); ++length) {
      if (badness(length) < badness(best)) best = length;
    }
    result.push_back(tree_.bundle(items.first(best)));
    items = items.subspan(best);
  }
  result.push_back(tree_.bundle(items));
  return result;
}

}  // namespace tfa::grouping
