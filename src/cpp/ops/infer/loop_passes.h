// How often a WHILE runs its body, where counters and constants decide that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ops/infer/control_flow.h"

namespace tfa {

class LoopCounter {
 public:
  explicit LoopCounter(ReadingBudget& budget) : budget_(budget) {}

  // The condition must compare counters and constants, or be a LOGICAL_AND of such tests. A counter
  // is an integer with a known start, to which the body adds a constant. Empty for any other loop,
  // and for one that never ends or whose counter overflows first.
  std::optional<uint64_t> passes(const OpContext& loop, const CallPlan& plan);

 private:
  class Search;

  // Empty if no op writes the tensor.
  std::optional<Operator> producer(const Subgraph& graph, int32_t tensor);

  ReadingBudget& budget_;
  std::map<size_t, std::vector<int32_t>> producers_;  // by subgraph, since loops can share one
};

}  // namespace tfa
