// What a model adds up to when every reference is followed, held to max_referenced_bytes.
//
// A report has at most a few bytes for each byte counted here, so a file that describes a vast
// model is refused as it opens, and not after much has been written.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

#include "base/inlining.h"
#include "base/limits.h"
#include "model/model.h"

namespace tfa {

// The bytes that one reference adds to the total. A reference takes 4 bytes of the file, which
// raise the limit by 32. So a file of nothing but references to one tensor or op passes the limit,
// and a file of real tensors and ops, which take far more bytes each, stays below it.
inline constexpr uint64_t kTableBytes = 32;
inline constexpr uint64_t kOperandBytes = 32;
inline constexpr uint64_t kRowBytes = 128;
inline constexpr uint64_t kSubgraphBytes = 256;

// A table and all that it points to.
TFA_RARELY_CALLED uint64_t referenced_bytes(const Record& record);
// Few options hold a vector or string, so most ops need no reflection.
bool has_variable_size(OptionsTag tag);

// How many bytes a report may print for a tensor.
struct TensorBudget {
  TensorBudget(const Model& model, const fb::Tensor& tensor) {
    const size_t rank = rank_of(tensor);
    const Quantization quantization(tensor.quantization());
    type = rank * sizeof(int32_t);
    whole = type + view(tensor.name()).size() + quantization.scales().bytes().size() +
            quantization.zero_points().bytes().size() + quantization.min().bytes().size() +
            quantization.max().bytes().size();
    if (rank > kMaxRank || tensor.sparsity() != nullptr || tensor.variant_tensors() != nullptr ||
        tensor.external_buffer() != 0 || quantization.kind() > Quantization::Kind::kPerChannel) {
      add_rare_fields(model, tensor, rank);
    }
  }

  static size_t rank_of(const fb::Tensor& tensor) {
    return std::max(view(tensor.shape()).size(), view(tensor.shape_signature()).size());
  }

  uint64_t type;   // at each op that reads it
  uint64_t whole;  // at the op that writes it

 private:
  TFA_RARELY_CALLED void add_rare_fields(const Model& model, const fb::Tensor& tensor, size_t rank);
};

// The total for the tensors and ops that one thread verifies.
struct Tally {
  void add(const Model& model, const fb::Tensor& tensor) {
    const TensorBudget budget(model, tensor);
    bytes += budget.whole;
    tensor_bytes += budget.whole;
    heaviest_type = std::max(heaviest_type, budget.type);
    heaviest_tensor = std::max(heaviest_tensor, budget.whole);
  }

  void add(const Model& model, const Operator& op) {
    const size_t reads = op.inputs().size() + op.intermediates().size();
    const size_t writes = op.outputs().size();
    const size_t custom = model.custom_options_range(op).size();
    operands += reads;
    results += writes;
    for (const int32_t output : op.outputs()) {
      rising_runs += output <= last_output ? 1 : 0;
      last_output = output;
    }
    custom_options_bytes += custom;
    bytes += ((reads + writes) * kOperandBytes) + custom + op.code().name.size() +
             view(op.raw().mutating_variable_inputs()).size();
    if (has_variable_size(op.stored_tag())) bytes += referenced_bytes(op.shown_options());
  }

  uint64_t bytes = 0;
  uint64_t custom_options_bytes = 0;
  uint64_t operands = 0;
  uint64_t results = 0;
  uint64_t heaviest_type = 0;
  uint64_t heaviest_tensor = 0;
  uint64_t tensor_bytes = 0;
  // While the outputs' indices rise, no tensor is written twice.
  uint64_t rising_runs = 0;
  int32_t last_output = INT32_MAX;
};

// Each charge throws ModelError once the total is past the limit.
class Expansion {
 public:
  explicit Expansion(const Model& model)
      : model_(model), limit_(max_referenced_bytes(model.bytes().size())) {}

  [[nodiscard]] uint64_t limit() const { return limit_; }
  [[nodiscard]] uint64_t custom_options_bytes() const { return total_.custom_options_bytes; }

  void charge(uint64_t bytes);
  // Threads may call this one at once.
  void charge(const Tally& tally, const Subgraph& graph);
  // The last charge, since it needs all of the model to be verified.
  void charge_references_by_index();

 private:
  uint64_t charge_inputs_and_outputs(const Subgraph& graph);
  void charge_operands();
  template <typename Visit>
  void for_each_op(Visit visit) const;

  const Model& model_;
  uint64_t limit_;
  std::mutex mutex_;
  Tally total_;
  std::vector<Tally> of_graphs_;  // only their tensor_bytes and rising_runs
};

}  // namespace tfa
