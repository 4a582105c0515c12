// A table that asks one thing about each op.
#pragma once

#include <string_view>
#include <vector>

#include "ops/rule_table.h"
#include "targets/kit/node.h"

namespace tfa {

struct OpCheck {
  std::vector<Op> ops;
  NodeCheck check;
  std::string_view name = {};  // of a custom op or a composite
};

// Nothing if the table has no row for the op.
inline Obstacle ask(const RuleTable<OpCheck>& table, const Node& n) {
  const OpCheck* row = table.find(n.op);
  return row == nullptr ? Obstacle{} : row->check(n);
}

}  // namespace tfa
