// Works out each tensor's shape and type from the inputs', as LiteRT does while it prepares.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/finding.h"
#include "model/model.h"
#include "ops/infer/integers.h"

namespace tfa {

// By subgraph and tensor: the shapes that inputs have in place of their stored ones.
using InputShapes = std::map<std::pair<size_t, int32_t>, std::vector<int32_t>>;

// By subgraph and op: how often a WHILE runs its body, if that is known and each pass is alike.
using LoopPasses = std::map<std::pair<size_t, size_t>, uint64_t>;

struct TensorState {
  Ints shape;                                    // the stored one unless `is_known`
  const std::vector<int64_t>* values = nullptr;  // of a small integer tensor that ops compute
  Type type = Type::FLOAT32;
  bool is_known = false;
  bool is_fixed = false;    // LiteRT has its values while it prepares: stored, or folded by then
  bool is_dynamic = false;  // the op that writes it sizes it at run time
};

// An op that sizes its outputs at run time.
struct DynamicOp {
  enum class Cause : uint8_t {
    kComputedOperand,  // `input` sets the size, and is not a constant
    kData,             // the size depends on the values of `input`
    kSubgraph,         // a subgraph that it calls has such an op, or changes a shape
    kKernel,           // its kernel always does
  };

  size_t subgraph;
  size_t op;
  Cause cause;
  size_t input = 0;  // a position
};

// An op that cannot take its operands.
struct Fault {
  FindingKind kind;
  std::string message;
};

// Counts the values of constants that rules read, since many ops can share one long constant.
class ReadingBudget {
 public:
  explicit ReadingBudget(const Model& model);

  // Empty unless the tensor is a dense integer or BOOL constant in this file, and within budget.
  std::optional<Integers> read(const Tensor& tensor);

 private:
  uint64_t left_;
};

class Inference {
 public:
  enum class Mode : uint8_t {
    kPropagate,
    // Each op reads stored shapes and types, as in TFLite Micro, and no op calls a subgraph.
    kEachOpAlone,
  };

  explicit Inference(const Model& model, const InputShapes& inputs = {},
                     Mode mode = Mode::kPropagate);

  // Any tensor index will do. Nothing is known in a subgraph that no entry point runs.
  [[nodiscard]] const TensorState& state(size_t subgraph, int32_t tensor) const {
    static constexpr TensorState kAbsent;
    const std::vector<TensorState>& states = states_[subgraph];
    return static_cast<size_t>(tensor) < states.size() ? states[tensor] : kAbsent;
  }
  [[nodiscard]] bool is_reached(size_t subgraph) const { return is_reached_[subgraph]; }
  // Null if the op has none.
  [[nodiscard]] const Fault* fault(size_t subgraph, size_t op) const {
    const auto found = faults.find({subgraph, op});
    return found == faults.end() ? nullptr : &found->second;
  }
  [[nodiscard]] std::optional<Integers> values(const Subgraph& graph, int32_t tensor,
                                               ReadingBudget& budget) const;

  // By subgraph and op. A faulty op's outputs are unknown, so a fault does not cause more.
  std::map<std::pair<size_t, size_t>, Fault> faults;
  std::vector<DynamicOp> dynamic_ops;
  LoopPasses loop_passes;

 private:
  friend class OpContext;
  friend class Walker;

  std::vector<std::vector<TensorState>> states_;
  std::vector<bool> is_reached_;
  std::deque<std::vector<int32_t>> shapes_;  // what the states point to, where the file lacks it
  std::deque<std::vector<int64_t>> values_;
};

}  // namespace tfa
