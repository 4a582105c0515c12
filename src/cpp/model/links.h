// Which op writes each tensor of a subgraph, and which ops read it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/model.h"

namespace tfa {

inline constexpr int32_t kNoOp = -1;

// For each tensor, the first op that writes it, or kNoOp.
std::vector<int32_t> find_producers(const Subgraph& graph);

// The outputs that may depend on a resource variable. Any called subgraph is taken to read one.
std::vector<int32_t> outputs_of_variables(const Subgraph& graph);

class Links {
 public:
  explicit Links(const Subgraph& graph);

  // Any index will do: one out of range has no producer and no consumers.
  [[nodiscard]] int32_t producer(int64_t tensor) const {
    return has(tensor) ? producers_[tensor] : kNoOp;
  }
  // In execution order, each op once.
  [[nodiscard]] std::span<const uint32_t> consumers(int64_t tensor) const {
    if (!has(tensor)) return {};
    return std::span(consumers_).subspan(starts_[tensor], starts_[tensor + 1] - starts_[tensor]);
  }

 private:
  [[nodiscard]] bool has(int64_t tensor) const {
    return static_cast<uint64_t>(tensor) < producers_.size();
  }

  std::vector<int32_t> producers_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> consumers_;
};

}  // namespace tfa
