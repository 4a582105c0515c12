#include "model/links.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>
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

std::vector<int32_t> outputs_of_variables(const Subgraph& graph) {
  std::set<int32_t> reached;
  const auto is_reached = [&](int32_t tensor) { return reached.contains(tensor); };
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    if (op.builtin() == Op::READ_VARIABLE || op.code().calls_subgraphs ||
        std::ranges::any_of(op.inputs(), is_reached)) {
      reached.insert(op.outputs().begin(), op.outputs().end());
    }
  }
  std::vector<int32_t> outputs;
  std::ranges::copy_if(graph.outputs(), std::back_inserter(outputs), is_reached);
  return outputs;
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
