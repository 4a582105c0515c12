// Follows TFLite Micro's allocator while kernels take memory from it. They have three ways:
//
//   keep             AllocatePersistentBuffer: from the arena's tail, for good
//   borrow           AllocateTempInputTensor and its like: from above the head, until Prepare ends
//   request_scratch  RequestScratchBufferInArena: planned in the head, among the activations
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "analysis/memory/memory.h"
#include "targets/kit/scaling.h"
#include "targets/micro/arena/sizes.h"
#include "targets/micro/arena/total.h"

namespace tfa::micro::arena {

inline constexpr uint64_t kAlignment = 16;

// A count of bytes or things whose arithmetic saturates.
struct Amount {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for an integer in formulas
  constexpr Amount(std::integral auto n) : value(n > 0 ? static_cast<uint64_t>(n) : 0) {}

  friend constexpr Amount operator+(Amount a, Amount b) { return saturating_add(a.value, b.value); }
  friend constexpr Amount operator*(Amount a, Amount b) { return saturating_mul(a.value, b.value); }
  friend constexpr auto operator<=>(Amount, Amount) = default;

  uint64_t value;
};

constexpr Amount round_up(Amount amount, Amount step) {
  if (step == 0 || amount.value % step.value == 0) return amount;
  return amount + (step.value - (amount.value % step.value));
}

// The bytes of a TfLiteIntArray.
inline Amount int_array(Amount length) { return (length + 1) * 4; }
inline Amount dim(const Tensor& tensor, size_t axis) { return tensor.shape().at_or(axis, 0); }
inline Amount last_dim(const Tensor& tensor) { return dim(tensor, tensor.rank() - 1); }

struct Ledger {
  [[nodiscard]] Amount size(Size of) const {
    return is_64_bit ? of.on_64_bit : of.on_32_bit + (has_compression ? of.for_compression : 0);
  }
  // Takes from the tail, which starts at an aligned end and grows downward.
  void keep(Amount bytes, Amount alignment = kAlignment) {
    tail = round_up(tail + bytes, alignment);
  }
  // `count` buffers of `bytes`, each aligned.
  void keep_each(Amount count, Amount bytes) {
    if (count == 0) return;
    keep(bytes);
    keep(round_up(bytes, kAlignment) * (count.value - 1));
  }
  // Takes from above the head, until the op is prepared.
  void borrow(Amount bytes, Amount alignment) { top = round_up(top, alignment) + bytes; }

  Kernels kernels = Kernels::kReference;
  bool is_64_bit = false;
  bool has_compression = false;  // the model needs a build with USE_TFLM_COMPRESSION

  Amount tail = 0;
  Amount top = 0;  // where the borrowed bytes end
  std::vector<ScratchBuffer> scratch;
  // By subgraph and tensor, the resource variable that a prepared VAR_HANDLE names.
  std::map<std::pair<size_t, int32_t>, size_t> handles;
  std::vector<bool> is_variable_allocated;
  std::map<const fb::Tensor*, bool> is_asymmetric;
};

// Calls `take(bytes, alignment)` for the parts of a TfLiteTensor.
void for_tensor_parts(const Ledger& ledger, const Tensor& tensor, auto take) {
  const Amount pointer = ledger.size(kPointer);
  take(ledger.size(kTfLiteTensor), pointer);
  if (!has_scales_and_zero_points(tensor)) return;
  take(ledger.size(kAffineQuantization), pointer);
  take(int_array(scale_count(tensor)), sizeof(int32_t));
}

// An op, while its kernel's Init or Prepare runs.
struct Node {
  [[nodiscard]] Tensor input(size_t position) const { return graph.input(op, position); }
  [[nodiscard]] Tensor input() const { return graph.input(op, Role::kInput); }
  [[nodiscard]] Tensor weights() const { return graph.input(op, Role::kWeights); }
  [[nodiscard]] Tensor bias() const { return graph.input(op, Role::kBias); }
  [[nodiscard]] Tensor output(size_t position = 0) const { return graph.output(op, position); }
  [[nodiscard]] bool takes(Type type) const { return input().type() == type; }
  [[nodiscard]] bool is_cmsis() const { return ledger.kernels != Kernels::kReference; }
  [[nodiscard]] bool is_mve() const { return ledger.kernels == Kernels::kCmsisNnMve; }
  [[nodiscard]] Amount size(Size of) const { return ledger.size(of); }

  void keep(Amount bytes) const { ledger.keep(bytes); }
  void keep(Size structure) const { keep(size(structure)); }
  void keep_each(Amount count, Amount bytes) const { ledger.keep_each(count, bytes); }

  void request_scratch(Amount bytes) const {
    ledger.scratch.push_back({static_cast<uint32_t>(graph.index()), index, bytes.value});
  }
  void request_scratch_if_any(Amount bytes) const {
    if (bytes != 0) request_scratch(bytes);
  }

  // A TfLiteTensor for each that exists. One that a kernel asks for twice takes room twice.
  void borrow(std::initializer_list<Tensor> tensors) const {
    for (const Tensor& tensor : tensors) {
      if (!tensor.exists()) continue;
      for_tensor_parts(ledger, tensor,
                       [&](Amount bytes, Amount alignment) { ledger.borrow(bytes, alignment); });
    }
  }
  void borrow_inputs() const {
    for (const int32_t tensor : op.inputs()) borrow({graph.tensor(tensor)});
  }
  void borrow_outputs() const {
    for (const int32_t tensor : op.outputs()) borrow({graph.tensor(tensor)});
  }

  Ledger& ledger;
  const Subgraph& graph;
  Operator op;
  uint32_t index;
};

}  // namespace tfa::micro::arena
