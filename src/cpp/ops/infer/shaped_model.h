// A model together with what inference says of it. Answers and targets start from this.
#pragma once

#include <memory>
#include <optional>

#include "ops/infer/inference.h"
#include "ops/infer/micro_shapes.h"

namespace tfa {

class ShapedModel {
 public:
  // `inputs` must name tensors that exist.
  explicit ShapedModel(const Model& stored, InputShapes inputs = {});

  [[nodiscard]] const Model& stored() const { return stored_; }
  // Its tensors have the inferred shapes and types, or the stored ones where those are unknown.
  // Where the file stores none either, a tensor `has_unknown_shape()`.
  [[nodiscard]] const Model& inferred() const { return reshaped_ ? *reshaped_ : stored_; }
  // The stored shapes, but for those that TFLite Micro's kernels rewrite. It cannot resize, so
  // given input shapes stand for a model converted with them. A tensor whose shape the file leaves
  // out `has_unknown_shape()`, unless it is known to be a scalar.
  [[nodiscard]] const Model& for_micro() const { return micro_ ? micro_->model() : inferred(); }
  // The same, unless the file leaves shapes out: Micro would take those tensors for scalars.
  [[nodiscard]] const Model& for_planning() const {
    return lacks_shapes_ ? inferred() : for_micro();
  }
  [[nodiscard]] const Inference& inference() const { return inference_; }
  [[nodiscard]] const InputShapes& given_inputs() const { return inputs_; }

 private:
  const Model& stored_;
  InputShapes inputs_;
  Inference inference_;
  std::unique_ptr<Model> reshaped_;   // null where the file already says the same
  std::optional<MicroShapes> micro_;  // empty if input shapes are given
  bool lacks_shapes_ = false;
};

// The inputs that take any rank. They are stored like scalars: only `has_rank` tells them apart,
// and old converters set it nowhere.
std::vector<int32_t> inputs_of_any_rank(const Subgraph& graph);

}  // namespace tfa
