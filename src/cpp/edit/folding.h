// What the rewrites share that put a constant in an op's place.
#pragma once

#include <algorithm>
#include <vector>

#include "edit/plan.h"

namespace tfa {

// Whether all that the op does is to compute its outputs from its inputs.
inline bool is_pure(const Subgraph& graph, const Operator& op) {
  constexpr Op kRandom[] = {Op::RANDOM_UNIFORM, Op::RANDOM_STANDARD_NORMAL, Op::MULTINOMIAL,
                            Op::STABLEHLO_RNG_BIT_GENERATOR};
  const auto is_state = [&](TensorId id) {
    return graph.tensor(id).is_variable() || graph.tensor(id).type() == Type::RESOURCE;
  };
  const OpCategory category = op.facts().category;
  return category != OpCategory::kControl && category != OpCategory::kOpaque &&
         !op.code().calls_subgraphs && std::ranges::count(kRandom, op.builtin()) == 0 &&
         !op.outputs().empty() && std::ranges::none_of(op.inputs(), is_state) &&
         std::ranges::none_of(op.outputs(), is_state);
}

// By tensor: whether it is an input or output of the subgraph. Callers bind memory of their own to
// those, so none may become a constant or be taken for one.
inline std::vector<bool> find_ports(const Subgraph& graph) {
  std::vector<bool> is_port(graph.tensor_count());
  for (const Ints ports : {graph.inputs(), graph.outputs()}) {
    for (const TensorId id : ports) {
      if (graph.has_tensor(id)) is_port[id] = true;
    }
  }
  return is_port;
}

inline void make_constant(PlannedTensor& tensor, Ints shape, uint32_t buffer) {
  tensor.shape = sizes_of(shape);
  tensor.signature.clear();
  tensor.sparsity = nullptr;
  tensor.buffer = buffer;
}

// Returns their number.
inline size_t drop_ops(PlannedGraph& graph, const std::vector<bool>& is_dropped) {
  std::vector<PlannedOp> kept;
  for (size_t i = 0; i < graph.ops.size(); ++i) {
    if (!is_dropped[i]) kept.push_back(std::move(graph.ops[i]));
  }
  graph.ops = std::move(kept);
  return is_dropped.size() - graph.ops.size();
}

}  // namespace tfa
