#include "analysis/grouping/tree.h"

#include <algorithm>

#include "analysis/diff/match.h"
#include "base/text.h"

namespace tfa::grouping {

Item item_of(const Subgraph& graph, uint32_t op, uint32_t box) {
  const OpCode& code = graph.op(op).code();
  uint64_t likeness = hash_of(code.name);
  for (const int32_t size : graph.output(graph.op(op)).shape()) likeness = mix(likeness, size);
  return {.first_op = op,
          .last_op = op,
          .first_box = box,
          .last_box = box,
          .ops = 1,
          .op_sum = op,
          .likeness = likeness,
          .has_layer = code.facts->category == OpCategory::kLayer};
}

Item total_of(std::span<const Item> items) {
  Item total;
  for (const Item& item : items) {
    total.first_op = std::min(total.first_op, item.first_op);
    total.last_op = std::max(total.last_op, item.last_op);
    total.first_box = std::min(total.first_box, item.first_box);
    total.last_box = std::max(total.last_box, item.last_box);
    total.ops += item.ops;
    total.op_sum += item.op_sum;
    total.likeness = mix(total.likeness, item.likeness);
    total.blocks += item.blocks;
    total.has_layer |= item.has_layer;
  }
  return total;
}

Item Tree::add(Node node) {
  Item item = total_of(node.children);
  item.node = static_cast<uint32_t>(nodes.size());
  nodes.push_back(std::move(node));
  return item;
}

Item Tree::bundle(std::span<const Item> items, std::string_view title) {
  Node node{{}, {items.begin(), items.end()}, {}, {}};
  size_t named_ops = 0;
  for (const Item& item : items) {
    if (item.is_op() || nodes[item.node].first_scope.empty()) continue;
    if (named_ops == 0) node.first_scope = nodes[item.node].first_scope;
    node.last_scope = nodes[item.node].last_scope;
    named_ops += item.ops;
  }
  const Item total = total_of(items);
  if (title.empty() && 3 * named_ops > size_t{2} * total.ops) {
    node.name = concat(node.first_scope, " …");
    if (node.last_scope != node.first_scope) node.name += concat(' ', node.last_scope);
  } else {
    const bool has_holes = total.last_box - total.first_box >= total.ops;
    node.name = concat(has_holes ? "part of Op#" : "Op#", total.first_op, " … Op#", total.last_op);
    if (!title.empty()) node.name = concat(title, " · ", node.name);
    node.first_scope = node.last_scope = {};
  }
  return add(std::move(node));
}

std::vector<Member> Tree::members(std::span<const Item> items) const {
  std::vector<Member> found;
  std::vector<const Item*> pending;
  for (uint32_t i = 0; i < items.size(); ++i) {
    pending.push_back(&items[i]);
    while (!pending.empty()) {
      const Item& item = *pending.back();
      pending.pop_back();
      if (item.is_op()) {
        found.push_back({item.first_op, i});
      } else {
        for (const Item& child : nodes[item.node].children) pending.push_back(&child);
      }
    }
  }
  return found;
}

}  // namespace tfa::grouping
