#include "analysis/grouping/untangle.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/grouping/tree.h"

namespace tfa::grouping {
namespace {

// Ops moved for each op kept. Beyond this, a scope is no longer what its name says.
constexpr double kMostChange = 0.25;
// Dissolving a scope brings out its children, which may be in cycles too. This bounds that work.
constexpr int kMostRounds = 8;

// The children of one scope. Each is a scope, or a single op with kNone for its scope.
struct Level {
  std::vector<Member> members;  // in execution order
  std::vector<uint32_t> scope;  // by part
};

// Without the parts that come before every cycle or after every cycle.
std::vector<Member> tangled_members(const Level& level, Flow& flow) {
  std::vector<Arc> arcs = flow.arcs(level.members);
  const size_t parts = level.scope.size();
  const std::vector<uint32_t> before = flow_order(parts, arcs);
  if (before.size() == parts) return {};
  for (Arc& arc : arcs) std::swap(arc.from, arc.to);
  std::vector<bool> is_free(parts);
  for (const uint32_t part : before) is_free[part] = true;
  for (const uint32_t part : flow_order(parts, arcs)) is_free[part] = true;
  std::vector<Member> tangled = level.members;
  std::erase_if(tangled, [&](const Member& member) { return is_free[member.part]; });
  return tangled;
}

// By part: the position of its middle member, or kNone for a single op.
std::vector<uint32_t> find_anchors(const Level& level, std::span<const Member> members) {
  std::vector<int64_t> ahead(level.scope.size());
  for (const Member& member : members) ++ahead[member.part];
  std::vector<uint32_t> anchors(level.scope.size(), kNone);
  for (uint32_t i = 0; i < members.size(); ++i) {
    const uint32_t part = members[i].part;
    if (level.scope[part] != kNone && ahead[part] > 0) anchors[part] = i;
    ahead[part] -= 2;
  }
  return anchors;
}

// By member: the part that it goes to, or kNone to stand alone.
// Each op gets a time: that of its scope's middle op if it can wait so long, and never one before
// its sources' times. As no arc leads back in time, sets of ops with one time form no cycle.
std::vector<uint32_t> find_homes(const Level& level, std::span<const Member> members, Flow& flow) {
  const std::vector<uint32_t> anchors = find_anchors(level, members);
  const auto anchor = [&](uint32_t i) { return anchors[members[i].part]; };
  const auto count = static_cast<uint32_t>(members.size());
  std::vector<Member> singles(count);
  std::vector<uint32_t> deadline(count);
  for (uint32_t i = 0; i < count; ++i) {
    singles[i] = {members[i].op, i};
    deadline[i] = std::max(anchor(i), i);
  }
  const std::vector<Arc> arcs = flow.arcs(singles);
  for (const auto [from, to] : std::views::reverse(arcs)) {
    deadline[from] = std::min(deadline[from], deadline[to]);
  }
  std::vector<int64_t> time(count, -1);
  for (uint32_t i = 0; i < count; ++i) {
    if (anchor(i) != kNone && anchor(i) <= deadline[i]) time[i] = anchor(i);
  }
  for (const auto [from, to] : arcs) time[to] = std::max(time[to], time[from]);

  std::vector<uint32_t> homes(count, kNone);
  for (uint32_t i = 0; i < count; ++i) {
    if (time[i] == anchor(i)) homes[i] = members[i].part;
  }
  // Another op of that time joins only if it leads back into the scope.
  for (const auto [from, to] : std::views::reverse(arcs)) {
    if (time[from] == time[to] && homes[to] != kNone) homes[from] = homes[to];
  }
  return homes;
}

// By part: the ops that it would gain or lose for each that it keeps. 0 for a single op.
std::vector<double> find_changes(const Level& level, std::span<const Member> members,
                                 std::span<const uint32_t> homes) {
  std::vector<double> kept(level.scope.size());
  std::vector<double> moved(level.scope.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const uint32_t part = members[i].part;
    ++(homes[i] == part ? kept : moved)[part];
    if (homes[i] != part && homes[i] != kNone) ++moved[homes[i]];
  }
  for (size_t part = 0; part < kept.size(); ++part) {
    moved[part] = level.scope[part] == kNone ? 0 : moved[part] / std::max(kept[part], 1.0);
  }
  return moved;
}

class Untangler {
 public:
  Untangler(const Scopes& scopes, Flow& flow, Nesting& nesting)
      : nodes_(scopes.nodes()), flow_(flow), nesting_(nesting), part_of_(nodes_.size(), kNone) {}

  void run(std::span<const uint32_t> ops) {
    std::vector<std::vector<uint32_t>> held(nodes_.size());
    held[Scopes::kRoot].assign(ops.begin(), ops.end());
    for (uint32_t scope = 0; scope < held.size(); ++scope) {
      const std::vector<uint32_t> inside = std::move(held[scope]);
      Level level = level_of(scope, inside);
      for (int round = 1; mend(scope, level, round >= kMostRounds); ++round) {
        level = level_of(scope, inside);
      }
      for (const auto [op, part] : level.members) {
        if (level.scope[part] != kNone) held[level.scope[part]].push_back(op);
      }
    }
  }

 private:
  Level level_of(uint32_t scope, std::span<const uint32_t> ops) {
    Level level;
    for (const uint32_t op : ops) {
      uint32_t child = kNone;
      for (uint32_t at = nesting_.scope_of[op]; at != scope; at = nodes_[at].parent) {
        if (!nesting_.is_dissolved[at]) child = at;
      }
      uint32_t part = child == kNone ? kNone : part_of_[child];
      if (part == kNone) {
        part = static_cast<uint32_t>(level.scope.size());
        level.scope.push_back(child);
        if (child != kNone) part_of_[child] = part;
      }
      level.members.push_back({op, part});
    }
    for (const uint32_t child : level.scope) {
      if (child != kNone) part_of_[child] = kNone;
    }
    return level;
  }

  // Dissolves scopes, or else moves ops so that no cycle is left. False if there was none.
  bool mend(uint32_t scope, const Level& level, bool is_last_round) {
    if (level.scope.size() == level.members.size()) return false;
    const std::vector<Member> tangled = tangled_members(level, flow_);
    if (tangled.empty()) return false;
    const std::vector<uint32_t> homes = find_homes(level, tangled, flow_);
    const std::vector<double> changes = find_changes(level, tangled, homes);
    const double worst = *std::ranges::max_element(changes);
    if (!is_last_round && worst > kMostChange) {
      // The worst go first, since the others may be whole without them.
      const double limit = std::max(kMostChange, worst / 4);
      for (size_t part = 0; part < changes.size(); ++part) {
        if (changes[part] > limit) nesting_.is_dissolved[level.scope[part]] = true;
      }
      return true;
    }
    for (size_t i = 0; i < tangled.size(); ++i) {
      uint32_t& own = nesting_.scope_of[tangled[i].op];
      if (homes[i] == kNone || changes[homes[i]] > kMostChange) {
        own = scope;
      } else if (homes[i] != tangled[i].part) {
        own = level.scope[homes[i]];
      }
    }
    return true;
  }

  const std::vector<Scopes::Node>& nodes_;
  Flow& flow_;
  Nesting& nesting_;
  std::vector<uint32_t> part_of_;  // by scope; kNone outside level_of
};

}  // namespace

void untangle(const Scopes& scopes, std::span<const uint32_t> ops, Flow& flow, Nesting& nesting) {
  Untangler(scopes, flow, nesting).run(ops);
}

}  // namespace tfa::grouping
