// Where the parts of a plan were in its source model, for metadata that goes by their indices.
#pragma once

#include <vector>

#include "edit/plan.h"

namespace tfa {

class Origins {
 public:
  static constexpr int32_t kNew = -1;

  explicit Origins(const Plan& plan);

  // Each takes indices of the plan. What was moved from another subgraph, or copied, is kNew.
  [[nodiscard]] int32_t graph(size_t index) const { return graphs_[index]; }
  [[nodiscard]] int32_t tensor(size_t graph, TensorId id) const {
    return id < 0 ? kNew : tensors_[graph][id];
  }
  [[nodiscard]] int32_t op(size_t graph, size_t index) const { return ops_[graph][index]; }

 private:
  std::vector<int32_t> graphs_;
  std::vector<std::vector<int32_t>> tensors_;
  std::vector<std::vector<int32_t>> ops_;
};

}  // namespace tfa
