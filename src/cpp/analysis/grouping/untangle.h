// Makes name scopes fit to be boxes: data that has left a scope never comes back into it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/grouping/flow.h"
#include "analysis/grouping/scopes.h"

namespace tfa::grouping {

struct Nesting {
  std::vector<uint32_t> scope_of;  // by op
  std::vector<bool> is_dissolved;  // by scope: what it holds counts as its parent's
};

// A scope in a cycle takes in the few ops that lie between its own, and gives up the few that lie
// far off. One that would change by more is dissolved. `ops` are in execution order.
void untangle(const Scopes& scopes, std::span<const uint32_t> ops, Flow& flow, Nesting& nesting);

}  // namespace tfa::grouping
