// Which of inference's results hold in every run, and writing those into a plan.
#pragma once

#include <vector>

#include "edit/plan.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

// Inference works at one size of each input, and for the first call of each subgraph.
class Variation {
 public:
  explicit Variation(const ShapedModel& model);

  // Whether another run may give the tensor another shape, or other values than inference has.
  [[nodiscard]] bool may_vary(size_t subgraph, TensorId tensor) const {
    return static_cast<size_t>(tensor) < tensors_[subgraph].size() && tensors_[subgraph][tensor];
  }

 private:
  std::vector<std::vector<bool>> tensors_;
};

// Stores the inferred shapes, and drops the -1 of whatever follows only from inputs that are fixed
// or were given a shape. `plan` is of `model.stored()`. Returns the number of tensors changed.
size_t store_shapes(const ShapedModel& model, Plan& plan);

}  // namespace tfa
