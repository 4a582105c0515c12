// The groups of a subgraph while they are being formed, innermost first.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/model.h"

namespace tfa::grouping {

inline constexpr size_t kFewestChildren = 4;
inline constexpr uint32_t kNone = UINT32_MAX;

// An op or a group, as a child of another.
struct Item {
  uint32_t node = kNone;  // kNone for an op
  uint32_t first_op = kNone;
  uint32_t last_op = 0;
  uint32_t first_box = kNone;  // as first_op and last_op, but counting only the ops that are drawn
  uint32_t last_box = 0;
  uint32_t ops = 0;
  uint64_t op_sum = 0;
  uint64_t likeness = 0;  // a hash of its ops' types and output shapes
  uint32_t blocks = 0;    // the outermost ones that it holds, or 1 if it is a block
  bool has_layer = false;

  [[nodiscard]] bool is_op() const { return node == kNone; }
  // A scope's first op is often hoisted far ahead of the rest, so the mean position orders scopes
  // better.
  [[nodiscard]] auto order() const { return std::pair(op_sum / ops, first_op); }
};
using Items = std::vector<Item>;

// An op, and the number of the set that it is in.
struct Member {
  uint32_t op;
  uint32_t part;
};

struct Node {
  std::string name;
  Items children;
  // The scopes of its first and last ops, which name a bundle that holds it. Empty where there are
  // none.
  std::string_view first_scope;
  std::string_view last_scope;
};

Item item_of(const Subgraph& graph, uint32_t op, uint32_t box);
Item total_of(std::span<const Item> items);

struct Tree {
  Item add(Node node);
  // A group named after the scopes or ops that it spans, behind `title` if there is one.
  Item bundle(std::span<const Item> items, std::string_view title = {});
  // The ops that the items hold, each with its item's position.
  [[nodiscard]] std::vector<Member> members(std::span<const Item> items) const;

  std::vector<Node> nodes;
};

}  // namespace tfa::grouping
