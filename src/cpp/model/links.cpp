#include "model/links.h"

#include <numeric>
#include <utility>

namespace tfa {
namespace {

template <typename Visit>
void for_each_reader(const Subgraph& graph, Visit visit) {
  std::vector<uint32_t> last_reader(graph.tensor_count(), UINT32_MAX);
  for (uint32_t op = 0; op < graph.op_count(); ++op) {
    for (const int32_t tensor : graph.op(op).inputs()) {
      if (graph.has_tensor(tensor) && std::exchange(last_reader[tensor], op) != op) {
        visit(tensor, op);
      }
    }
  }
}

}  // namespace

std::vector<int32_t> find_producers(const Subgraph& graph) {
  std::vector<int32_t> producers(graph.tensor_count(), kNoOp);
  for (size_t op = graph.op_count(); op-- > 0;) {
    for (const int32_t tensor : graph.op(op).outputs()) {
      if (graph.has_tensor(tensor)) producers[tensor] = static_cast<int32_t>(op);
    }
  }
  return producers;
}

Links::Links(const Subgraph& graph)
    : producers_(find_producers(graph)), starts_(graph.tensor_count() + 1) {
  for_each_reader(graph, [&](size_t tensor, uint32_t) { ++starts_[tensor + 1]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  consumers_.resize(starts_.back());
  std::vector<size_t> next = starts_;
  for_each_reader(graph, [&](size_t tensor, uint32_t op) { consumers_[next[tensor]++] = op; });
}

}  // namespace tfa
