#include "targets/xnnpack/packing.h"

#include <algorithm>

#include "analysis/cost/constants.h"
#include "targets/litert/composites.h"
#include "targets/xnnpack/xnnpack.h"

namespace tfa::xnnpack {

Packing packing(const Model& model) {
  constexpr Op kPacked[] = {Op::BATCH_MATMUL, Op::CONV_2D, Op::DEPTHWISE_CONV_2D,
                            Op::FULLY_CONNECTED, Op::TRANSPOSE_CONV};
  const std::vector<bool> is_replaced = litert::replaced_by_xnnpack(model);
  ConstantIds ids(model);
  std::vector<bool> is_packed;  // by id
  Packing packed;
  for (const Subgraph& graph : model.subgraphs()) {
    if (is_replaced[graph.index()]) continue;
    Surroundings around(graph, unpackers(graph));
    Scales scales(model);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (std::ranges::count(kPacked, op.builtin()) == 0) continue;
      const Tensor stored = around.unpackers().constant_behind(op.input(1));
      if (!stored.exists() || judge(Node(around, i), scales)) continue;
      const Tensor weights = graph.input(op, 1);
      const uint64_t bytes = std::max(weights.dense_bytes(), constant_bytes(graph, weights));
      packed.bytes = saturating_add(packed.bytes, bytes);
      const size_t id = ids.of(stored);
      is_packed.resize(std::max(is_packed.size(), id + 1));
      if (!is_packed[id]) packed.once_bytes = saturating_add(packed.once_bytes, bytes);
      is_packed[id] = true;
    }
  }
  return packed;
}

}  // namespace tfa::xnnpack
