#include "analysis/grouping/flow.h"

#include <functional>
#include <numeric>
#include <queue>

namespace tfa::grouping {

Flow::Flow(const Subgraph& graph, const Links& links, const Folding& folding)
    : part_(graph.op_count(), kNone) {
  for (uint32_t op = 0; op < graph.op_count(); ++op) {
    for (const int32_t tensor : graph.op(op).inputs()) {
      const auto source = static_cast<uint32_t>(links.producer(tensor));  // kNoOp is never earlier
      if (source < op && !folding.is_folded(source)) sources_.push_back(source);
    }
    starts_.push_back(sources_.size());
  }
}

std::vector<Arc> Flow::arcs(std::span<const Member> members) {
  for (const auto [op, part] : members) part_[op] = part;
  std::vector<Arc> found;
  for (const auto [op, part] : members) {
    for (size_t i = starts_[op]; i < starts_[op + 1]; ++i) {
      const uint32_t from = part_[sources_[i]];
      if (from != kNone && from != part) found.push_back({from, part});
    }
  }
  for (const Member& member : members) part_[member.op] = kNone;
  return found;
}

std::vector<uint32_t> flow_order(size_t parts, std::span<const Arc> arcs) {
  std::vector<uint32_t> waiting(parts);
  std::vector<size_t> starts(parts + 1);
  for (const auto [from, to] : arcs) {
    ++waiting[to];
    ++starts[from];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> readers(arcs.size());
  for (const auto [from, to] : arcs) readers[--starts[from]] = to;

  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (uint32_t part = 0; part < parts; ++part) {
    if (waiting[part] == 0) ready.push(part);
  }
  std::vector<uint32_t> order;
  while (!ready.empty()) {
    const uint32_t part = order.emplace_back(ready.top());
    ready.pop();
    for (size_t i = starts[part]; i < starts[part + 1]; ++i) {
      if (--waiting[readers[i]] == 0) ready.push(readers[i]);
    }
  }
  return order;
}

}  // namespace tfa::grouping
