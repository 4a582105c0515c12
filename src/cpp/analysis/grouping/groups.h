// A tree of a subgraph's ops in which any one group is small enough to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/grouping/folding.h"
#include "model/links.h"
#include "model/model.h"

namespace tfa {

// Group 0 is the subgraph itself, and a parent comes before its children.
struct Groups {
  std::vector<uint32_t> parent{0};
  std::vector<std::string> name{""};  // not escaped
  std::vector<uint32_t> repeats{1};   // how many siblings, itself included, have the same ops
  std::vector<uint32_t> of_op;        // the innermost group
};

// By name scope, and by blocks and stages where names give nothing. Whichever groups are open, the
// boxes form no cycle unless an op reads from a later op.
Groups find_groups(const Subgraph& graph, const Links& links, const Folding& folding);

}  // namespace tfa
