// What the classic GPU delegate asks of each op.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/rule_table.h"
#include "targets/gpu/common.h"

namespace tfa::gpu {

struct OpRule {
  std::vector<Op> ops;
  int32_t newest_version = kNoLimit;
  Computed computed = {};
  NodeCheck check = nullptr;
  std::string_view name = {};
};

const RuleTable<OpRule>& rules();

inline bool is_select(Op op) { return op == Op::SELECT || op == Op::SELECT_V2; }

}  // namespace tfa::gpu
