// TFLite Micro uses the stored shapes, but a few of its kernels rewrite their output's.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "model/model.h"
#include "ops/infer/shape.h"

namespace tfa {

// The shape that the op's kernel works out from those of its first two inputs. Empty for a kernel
// that does not, and for operands that give none.
std::optional<Shape> micro_output_shape(const Operator& op, const Shape& first, const Shape& second,
                                        const Shape& stored_output);

class MicroShapes {
 public:
  // `unshaped` marks the tensors whose shapes the file leaves out.
  MicroShapes(const Model& stored, Reshapes unshaped);

  // An output that its kernel refuses to rewrite stays as stored.
  [[nodiscard]] const Model& model() const { return rewritten_ ? *rewritten_ : stored_; }

 private:
  void rewrite(const Subgraph& graph, std::vector<Reshape>& reshapes);

  const Model& stored_;
  std::deque<std::vector<int32_t>> shapes_;
  std::unique_ptr<Model> rewritten_;
};

}  // namespace tfa
