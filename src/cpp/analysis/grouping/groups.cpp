#include "analysis/grouping/groups.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "analysis/diff/match.h"
#include "analysis/grouping/flow.h"
#include "analysis/grouping/scopes.h"
#include "analysis/grouping/structure.h"
#include "analysis/grouping/tree.h"
#include "analysis/grouping/untangle.h"
#include "base/text.h"

namespace tfa {
namespace grouping {
namespace {

constexpr size_t kMostFlatItems = 24;
constexpr size_t kScreenful = 10;
constexpr size_t kMostChildren = 40;
constexpr size_t kBundle = 10;  // of numbered siblings

// "Layer_" for "Layer_12".
std::string_view stem(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

class Grouper {
 public:
  Grouper(const Subgraph& graph, const Links& links, const Folding& folding)
      : graph_(graph),
        links_(links),
        folding_(folding),
        flow_(graph, links, folding),
        structure_(graph, links, folding, tree_) {
    for (uint32_t op = 0; op < graph.op_count(); ++op) {
      if (!folding.is_folded(op)) drawn_.push_back(op);
    }
  }

  Groups run() {
    Groups groups;
    groups.of_op.resize(graph_.op_count());
    if (drawn_.size() <= kMostFlatItems) return groups;
    Nesting nesting = nest(assign_scopes());
    untangle(scopes_, drawn_, flow_, nesting);
    number(gather_scopes(nesting), groups);
    for (size_t op = 0; op < groups.of_op.size(); ++op) {
      groups.of_op[op] = groups.of_op[folding_.host[op]];
    }
    count_repeats(groups);
    return groups;
  }

 private:
  // By op; kNone where the name has no scope, or one that hardly any other op shares.
  std::vector<uint32_t> own_scopes() {
    std::vector<uint32_t> scope(graph_.op_count(), kNone);
    for (const uint32_t op : drawn_) scope[op] = scopes_.of(graph_, graph_.op(op));
    const auto& nodes = scopes_.nodes();
    std::vector<uint32_t> outermost(nodes.size());
    for (uint32_t i = 1; i < nodes.size(); ++i) {
      outermost[i] = nodes[i].parent == Scopes::kRoot ? i : outermost[nodes[i].parent];
    }
    std::vector<size_t> ops(nodes.size());
    for (const uint32_t op : drawn_) ++ops[outermost[scope[op]]];
    size_t named = 0;
    for (const uint32_t op : drawn_) {
      if (scope[op] == Scopes::kRoot || ops[outermost[scope[op]]] < kFewestChildren) {
        scope[op] = kNone;
      } else {
        ++named;
      }
    }
    // A few names would otherwise be spread over ops that they say nothing about.
    if (named < drawn_.size() / 4) std::ranges::fill(scope, kNone);
    return scope;
  }

  [[nodiscard]] uint32_t common_scope(std::set<uint32_t> scopes) const {
    while (scopes.size() > 1) {
      const uint32_t innermost = *scopes.rbegin();
      scopes.erase(innermost);
      scopes.insert(scopes_.nodes()[innermost].parent);
    }
    return *scopes.begin();
  }

  // An op with no scope goes beside the op that feeds it, or else the one that reads it.
  std::vector<uint32_t> assign_scopes() {
    const std::vector<uint32_t> own = own_scopes();
    std::vector<uint32_t> scope = own;
    std::vector<bool> has_children(scopes_.nodes().size());
    for (const Scopes::Node& node : scopes_.nodes()) has_children[node.parent] = true;
    const auto follow = [&](uint32_t op, uint32_t neighbour) {
      const uint32_t theirs = scope[neighbour];
      if (scope[op] != kNone || theirs == kNone) return;
      // An innermost scope is one layer, which the op is next to rather than part of.
      const uint32_t parent = scopes_.nodes()[theirs].parent;
      scope[op] = has_children[theirs] || parent == Scopes::kRoot ? theirs : parent;
    };
    for (const uint32_t op : drawn_) {
      int32_t latest = kNoOp;
      std::set<uint32_t> sources;
      for (const int32_t tensor : graph_.op(op).inputs()) {
        const int32_t producer = links_.producer(tensor);
        if (producer == kNoOp || scope[producer] == kNone) continue;
        latest = std::max(latest, producer);
        sources.insert(scope[producer]);
      }
      // What gathers from many scopes, such as a detector's heads, is part of none of them.
      if (scope[op] == kNone && sources.size() >= kFewestChildren) {
        scope[op] = common_scope(std::move(sources));
      }
      if (latest != kNoOp) follow(op, latest);
    }
    for (size_t i = drawn_.size(); i-- > 0;) {
      for (const int32_t tensor : graph_.op(drawn_[i]).outputs()) {
        const auto readers = links_.consumers(tensor);
        if (!readers.empty()) follow(drawn_[i], readers[0]);
      }
    }
    std::ranges::replace(scope, kNone, Scopes::kRoot);
    return scope;
  }

  // A scope with nearly every op is dissolved, or the first view would be a single box.
  [[nodiscard]] Nesting nest(std::vector<uint32_t> scope_of) const {
    const auto& nodes = scopes_.nodes();
    std::vector<size_t> ops(nodes.size());
    for (const uint32_t op : drawn_) ++ops[scope_of[op]];
    std::vector<bool> is_dissolved(nodes.size());
    for (size_t scope = nodes.size() - 1; scope != Scopes::kRoot; --scope) {
      is_dissolved[scope] = ops[scope] < kFewestChildren || ops[scope] >= drawn_.size() * 4 / 5;
      ops[nodes[scope].parent] += ops[scope];
    }
    return {std::move(scope_of), std::move(is_dissolved)};
  }

  // Makes a node of each scope that is worth one, innermost first. Returns the root's children.
  Items gather_scopes(const Nesting& nesting) {
    std::vector<Items> held(scopes_.nodes().size());
    for (uint32_t box = 0; box < drawn_.size(); ++box) {
      held[nesting.scope_of[drawn_[box]]].push_back(item_of(graph_, drawn_[box], box));
    }
    for (size_t scope = held.size() - 1; scope != Scopes::kRoot; --scope) {
      const auto [parent, name] = scopes_.nodes()[scope];
      Items items = std::move(held[scope]);
      if (nesting.is_dissolved[scope] || total_of(items).ops < kFewestChildren) {
        held[parent].insert(held[parent].end(), items.begin(), items.end());
      } else if (items.size() == 1) {
        Node& only = tree_.nodes[items[0].node];
        only.name = concat(name, '/', std::string_view(only.name).substr(only.name.rfind('/') + 1));
        only.first_scope = only.last_scope = name;
        held[parent].push_back(items[0]);
      } else {
        held[parent].push_back(tree_.add({std::string(name), std::move(items), name, name}));
      }
    }
    return std::move(held[Scopes::kRoot]);
  }

  // Each sibling comes after those that feed it, so no run of them can be in a cycle.
  Items in_flow_order(Items items) {
    std::ranges::sort(items, {}, &Item::order);
    Items result;
    for (const uint32_t i : flow_order(items.size(), flow_.arcs(tree_.members(items)))) {
      result.push_back(items[i]);
    }
    return result;
  }

  // Long runs such as Layer_0 to Layer_29 go in tens, with the loose ops between them.
  Items bundle_runs(std::span<const Item> items) {
    Items result;
    std::vector<size_t> run;
    size_t done = 0;
    const auto copy_up_to = [&](size_t end) {
      const auto rest = items.subspan(done, end - done);
      result.insert(result.end(), rest.begin(), rest.end());
    };
    const auto end_run = [&] {
      if (run.size() >= 2 * kBundle) {
        copy_up_to(run[0]);
        for (size_t i = 0; i + kFewestChildren <= run.size(); i += kBundle) {
          done = i + kBundle + kFewestChildren <= run.size() ? run[i + kBundle] : run.back() + 1;
          result.push_back(tree_.bundle(items.subspan(run[i], done - run[i])));
        }
      }
      run.clear();
    };
    std::string_view run_stem;
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i].is_op()) continue;
      const std::string_view item_stem = stem(tree_.nodes[items[i].node].first_scope);
      if (item_stem != run_stem) end_run();
      run_stem = item_stem;
      run.push_back(i);
    }
    end_run();
    copy_up_to(items.size());
    return result;
  }

  // Groups by structure where names leave many ops loose. Only the first view must fit a screen.
  Items thin_out(Items items, bool is_top) {
    const auto loose = static_cast<size_t>(std::ranges::count_if(items, &Item::is_op));
    if (loose <= (is_top ? kScreenful : kMostFlatItems)) return items;
    items = structure_.repeats(structure_.residual_blocks(items));
    return items.size() <= (is_top ? kScreenful : kMostChildren) ? items : structure_.stages(items);
  }

  // Numbers the groups from the top down, and thins out each one's children on the way.
  void number(Items top, Groups& groups) {
    const size_t scope_nodes = tree_.nodes.size();
    std::vector<uint32_t> node_of{tree_.add({{}, std::move(top), {}, {}}).node};
    for (uint32_t group = 0; group < node_of.size(); ++group) {
      Items items = std::move(tree_.nodes[node_of[group]].children);
      if (node_of[group] <= scope_nodes) {  // a bundle's children are in order already
        items = bundle_runs(in_flow_order(std::move(items)));
        items = thin_out(std::move(items), group == 0);
      }
      while (items.size() > kMostChildren) items = structure_.cut(items);
      for (const Item& item : items) {
        if (item.is_op()) {
          groups.of_op[item.first_op] = group;
        } else {
          node_of.push_back(item.node);
          groups.parent.push_back(group);
          groups.name.push_back(std::move(tree_.nodes[item.node].name));
        }
      }
    }
  }

  // The tree's depth is bounded by the scopes' nesting limit and the logarithm of the op count.
  void count_repeats(Groups& groups) const {
    std::vector<uint64_t> hashes(groups.parent.size());
    for (const uint32_t op : drawn_) {
      const uint64_t kind = hash_of(graph_.op(op).code().name);
      for (uint32_t group = groups.of_op[op]; group != 0; group = groups.parent[group]) {
        hashes[group] = mix(hashes[group], kind);
      }
    }
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> counts;
    for (size_t i = 1; i < hashes.size(); ++i) ++counts[{groups.parent[i], hashes[i]}];
    for (size_t i = 1; i < hashes.size(); ++i) {
      groups.repeats.push_back(counts[{groups.parent[i], hashes[i]}]);
    }
  }

  const Subgraph& graph_;
  const Links& links_;
  const Folding& folding_;
  std::vector<uint32_t> drawn_;
  Scopes scopes_;
  Flow flow_;
  Tree tree_;
  Structure structure_;
};

}  // namespace
}  // namespace grouping

Groups find_groups(const Subgraph& graph, const Links& links, const Folding& folding) {
  return grouping::Grouper(graph, links, folding).run();
}

}  // namespace tfa
