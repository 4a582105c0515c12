// Which subgraphs run which.
#pragma once

#include <cstdint>
#include <vector>

#include "model/model.h"

namespace tfa {

struct CallGraph {
  struct Edge {
    size_t op;
    size_t callee;
    // A call back into a subgraph that is still running. Without these edges there is no cycle.
    bool closes_cycle = false;
  };

  explicit CallGraph(const Model& model);

  std::vector<std::vector<Edge>> edges;  // by caller, in op order; only to subgraphs that exist
  std::vector<size_t> callees_first;
  std::vector<bool> is_called;
};

// The body of a composite. Null for any other op, and if the model lacks it.
const Subgraph* decomposition_of(const Model& model, const Operator& op);

}  // namespace tfa
