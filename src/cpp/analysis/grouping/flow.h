// Which way data flows between sets of ops.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/grouping/folding.h"
#include "analysis/grouping/tree.h"
#include "model/links.h"
#include "model/model.h"

namespace tfa::grouping {

struct Arc {
  uint32_t from;
  uint32_t to;
};

class Flow {
 public:
  Flow(const Subgraph& graph, const Links& links, const Folding& folding);

  // One for each tensor that a member reads from an earlier member in another part, in the order of
  // the readers. Only an invalid model has an op that reads from a later one.
  std::vector<Arc> arcs(std::span<const Member> members);

 private:
  std::vector<uint32_t> sources_;  // the earlier ops that each op reads, from starts_[op] on
  std::vector<size_t> starts_{0};
  std::vector<uint32_t> part_;  // by op; kNone outside arcs()
};

// Each part after those that feed it, and otherwise the lowest first. Parts in a cycle, or fed by
// one, are left out.
std::vector<uint32_t> flow_order(size_t parts, std::span<const Arc> arcs);

}  // namespace tfa::grouping
