// All that an op's rule sees: its inputs' shapes, types and values, and its outputs to set.
//
//   void transpose(OpContext& c) {
//     const Shape input = c.shape(0);
//     const Integers order = c.sizing_values(1);
//     c.require(order.size() == input.size(), kBadShape, c.name(1), " has ", order.size(), ...);
//     ...
//     c.set(output);
//   }
//
// A call that finds a fault, or needs what is unknown, ends the rule there. So a rule is straight
// code, and an output that it has not set by then is unknown.
#pragma once

#include <cstdint>
#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "model/places.h"
#include "ops/infer/inference.h"
#include "ops/infer/shape.h"

namespace tfa {

// The kinds of fault. `kind.with_remedy("...")` gives one a remedy that fits the op better.
inline constexpr FindingKind kBadOperands{
    "op-operands", Severity::kError,
    "Give the op the operands that it takes: export the model again, or fix the script that "
    "edited it."};
inline constexpr FindingKind kBadShape{
    "op-shape", Severity::kError,
    "Make the layer and its input agree in the source model, and convert it again."};
inline constexpr FindingKind kBadType{
    "op-type", Severity::kError,
    "Cast the operand to that type in the source model, and convert it again."};
inline constexpr FindingKind kBadOption{
    "op-option", Severity::kError,
    "Correct this setting of the layer in the source model, and convert it again."};
inline constexpr FindingKind kBadIndex{
    "op-index", Severity::kError,
    "Keep the constant within that range in the source model, and convert it again."};

// How many values of a computed integer tensor are carried on.
inline constexpr size_t kMostCarriedValues = 64;

class OpContext {
 public:
  struct Stop : std::exception {};  // thrown to end a rule

  OpContext(Inference& inference, const Subgraph& subgraph, size_t index, ReadingBudget& budget,
            Inference::Mode mode);

  const Subgraph& graph;
  const Operator op;

  template <typename Options>
  [[nodiscard]] const Options& options() const {
    return op.options<Options>();
  }

  // Inputs, by position. Asking for the shape, type or values of an absent one is a fault.
  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] bool has(size_t i) const { return graph.has_tensor(inputs_.at_or(i, -1)); }
  [[nodiscard]] bool knows_shape(size_t i) const { return has(i) && input(i).is_known; }
  [[nodiscard]] Shape shape(size_t i) const { return Shape(sizes(i)); }
  // Also a fault unless the rank is from `least` to `most`.
  [[nodiscard]] Shape shape(size_t i, size_t least, size_t most) const;
  [[nodiscard]] Shape shape(size_t i, size_t rank) const { return shape(i, rank, rank); }
  [[nodiscard]] Type type(size_t i) const { return input(i).type; }
  [[nodiscard]] bool is_fixed(size_t i) const { return has(i) && input(i).is_fixed; }
  // As the file stores it: for a float constant's data, or quantization.
  [[nodiscard]] Tensor tensor(size_t i) const { return graph.input(op, i); }
  // Empty unless it is an integer or BOOL tensor whose values are known.
  [[nodiscard]] std::optional<Integers> values(size_t i) const;
  // The values of an input that sets the size of the outputs. They are sized at run time unless
  // it is fixed, and the rule ends here if the values are unknown.
  Integers sizing_values(size_t i);
  // For messages: "its `bias`", or "its input 2".
  [[nodiscard]] OperandName name(size_t i) const { return {&op.facts(), i, false}; }

  // Outputs. Each keeps its stored type unless the rule sets another, as the kernel would.
  [[nodiscard]] size_t output_count() const { return outputs_.size(); }
  [[nodiscard]] Tensor stored_output(size_t o = 0) const { return graph.output(op, o); }
  // A fault if a size is negative or past 32 bits.
  void set(const Shape& shape, size_t o = 0);
  void set_like(size_t i, size_t o = 0) { set_sizes(sizes(i), o); }
  void set_type(Type type, size_t o = 0);
  // After `set`. Ignored unless the output is an integer tensor with this many values, they fit
  // its type, and there are at most kMostCarriedValues.
  void set_values(std::vector<int64_t> values, size_t o = 0);
  // For an op that moves its input's values unchanged: passes them on if they are known.
  void carry_values(size_t i, size_t o = 0);
  // LiteRT computes the outputs while it prepares, so later ops take them as constants.
  void fold();
  void size_at_run_time(DynamicOp::Cause cause, size_t input = 0);
  // Does the above, for the first of these inputs that is not fixed.
  void sized_by(std::initializer_list<size_t> positions);

  // The message is a clause about the op that gives the found and the expected values.
  template <typename... Parts>
  void require(bool holds, const FindingKind& kind, const Parts&... message) const {
    if (!holds) [[unlikely]]
      fail(kind, concat(message...));
  }
  [[noreturn]] void fail(const FindingKind& kind, std::string message) const;
  // Ends the rule without a fault: what is not set yet is unknown.
  [[noreturn]] static void give_up() { throw Stop(); }

  // A negative axis counts from the end. A fault unless it is one of `rank` axes.
  [[nodiscard]] size_t axis(int64_t given, size_t rank) const;
  // By numpy's rules. A fault if they do not broadcast.
  [[nodiscard]] Shape broadcast(const Shape& a, const Shape& b) const;

  // For the walker and for control flow.
  [[nodiscard]] bool knows_all_inputs() const;
  [[nodiscard]] TensorState input(size_t i) const;
  [[nodiscard]] TensorState* output(size_t o) const;
  void forget_outputs() const;
  // From here on, a fault only leaves the outputs unknown.
  void mute_faults() { reports_faults_ = false; }
  // Null unless the input is a small integer tensor whose values are known.
  [[nodiscard]] const std::vector<int64_t>* carried_values(size_t i) const;

 private:
  [[nodiscard]] Ints sizes(size_t i) const;
  void set_sizes(Ints sizes, size_t o);

  Inference& inference_;
  ReadingBudget& budget_;
  std::vector<TensorState>& states_;
  size_t index_;
  Ints inputs_;
  Ints outputs_;
  bool reads_stored_;
  bool is_dynamic_ = false;
  bool reports_faults_ = true;
};

// What holds for a tensor before any op has run.
TensorState stored_state(const Tensor& tensor);

}  // namespace tfa
