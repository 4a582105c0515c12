// One op, as a rewrite sees and replaces it.
//
//   bool square_as_mul(OpSite& s) {
//     if (!s.is(Op::SQUARE)) return false;
//     s.write(Op::MUL, {s.op.input(0), s.op.input(0)}, s.op.output());
//     return true;
//   }
//
// A rewrite reads the model as it was before the pass, with inferred shapes, and writes the ops
// that take this one's place. It never changes what a tensor that exists means, so the rewrites of
// one pass cannot disturb each other. What it leaves unused is dropped afterwards, and so is all
// that it wrote if it returns false.
#pragma once

#include <map>
#include <optional>

#include "edit/plan.h"
#include "edit/shapes.h"
#include "model/links.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

// What the sites of one subgraph share.
struct Pass {
  Pass(const ShapedModel& shaped, const Variation& varied, Plan& target, size_t index);

  const ShapedModel& model;
  const Variation& variation;
  Plan& plan;
  const Subgraph& graph;
  PlannedGraph& planned;
  Links links;
  ReadingBudget budget;
  std::map<TensorId, TensorId> stand_ins;  // made once for a constant that ops share
};

class OpSite {
 public:
  OpSite(Pass& shared, size_t index, const PlannedOp& as_planned)
      : pass(shared), op(shared.graph.op(index)), original(as_planned) {}

  // Reading. These take tensors of the model as it was.
  [[nodiscard]] bool is(Op builtin) const { return op.builtin() == builtin; }
  [[nodiscard]] Tensor in(size_t position) const { return pass.graph.input(op, position); }
  [[nodiscard]] Tensor out(size_t position = 0) const { return pass.graph.output(op, position); }
  // Of an integer or BOOL tensor, if they are the same in every run.
  [[nodiscard]] std::optional<Integers> values(TensorId tensor) const;
  [[nodiscard]] std::optional<Operator> producer(TensorId tensor) const;
  [[nodiscard]] bool is_graph_output(TensorId tensor) const;
  // Whether the shape of every operand is known, and the same in every run and call. A rewrite
  // that writes a shape into a constant needs this.
  [[nodiscard]] bool has_fixed_shapes() const;

  // These take new tensors too. A reference lasts until the next one is made.
  [[nodiscard]] PlannedTensor& planned(TensorId tensor) const {
    return pass.planned.tensors[tensor];
  }
  [[nodiscard]] Sizes shape(TensorId tensor) const;

  // Writing. A new tensor is named after the op's output.
  // It has the type and quantization of `like`, which must be per tensor.
  TensorId tensor_like(TensorId like, Sizes shape);
  TensorId constant(Type type, Sizes shape, std::vector<uint8_t> bytes, Scales scales = {});
  TensorId int32s(const Sizes& values);
  // Without `options`, it gets the defaults of its own. The reference lasts until the next op.
  PlannedOp& write(Op builtin, std::vector<TensorId> inputs, TensorId output, Options options = {});
  // The op itself, to be changed.
  PlannedOp& write_original() { return written.emplace_back(original); }
  void write_reshape(TensorId input, TensorId output);
  // `tensor` in another shape: itself, a constant that shares its data, or the result of a RESHAPE.
  TensorId reshaped(TensorId tensor, const Sizes& shape);

  Pass& pass;
  Operator op;
  const PlannedOp& original;
  std::vector<PlannedOp> written;

 private:
  TensorId add(PlannedTensor tensor);

  size_t made_ = 0;
};

}  // namespace tfa
