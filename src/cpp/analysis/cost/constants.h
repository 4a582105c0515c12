// What identifies a constant, and how much there is of it.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "model/model.h"
#include "ops/layers/experts.h"

namespace tfa {

// Equal for the tensors of a model that share their data.
using ConstantKey = std::pair<uint64_t, uint64_t>;

inline ConstantKey constant_key(const Model& model, const Tensor& tensor) {
  if (const Compression* lut = tensor.compression())
    return {model.offset_of(lut->indices), model.offset_of(lut->tables)};
  return {kSaturated, tensor.buffer().owner};
}

// Small numbers in place of those keys.
class ConstantIds {
 public:
  explicit ConstantIds(const Model& model) : model_(model), count_(model.buffers().size()) {}

  size_t of(const Tensor& tensor) {
    if (tensor.compression() == nullptr) return tensor.buffer().owner;
    const auto [entry, is_new] = others_.try_emplace(constant_key(model_, tensor), count_);
    return is_new ? fresh() : entry->second;
  }
  size_t fresh() { return count_++; }
  [[nodiscard]] size_t count() const { return count_; }

 private:
  const Model& model_;
  size_t count_;
  std::map<ConstantKey, size_t> others_;
};

// As stored, with the tensors that hold its blocks' scales and zero points.
inline uint64_t constant_bytes(const Subgraph& graph, const Tensor& tensor) {
  const auto stored = [](const Tensor& part) -> uint64_t {
    if (const Compression* lut = part.compression())
      return lut->indices.size() + lut->tables.size();
    if (!part.is_constant()) return 0;
    return part.data().empty() ? part.dense_bytes() : part.data().size();
  };
  const Quantization::Blocks blocks = tensor.quantization().blocks();
  return saturating_add(stored(tensor), saturating_add(stored(graph.tensor(blocks.scales)),
                                                       stored(graph.tensor(blocks.zero_points))));
}

// Integers without a scale are shapes, axes and indices.
inline bool is_parameter(const Tensor& tensor) {
  return tensor.has_fixed_values() && !tensor.is_decode_input() &&
         (is_float(tensor.type()) ||
          (is_integer(tensor.type()) &&
           (tensor.quantization().is_quantized() || type_facts(tensor.type()).bits <= 8)));
}

// An accelerator's command stream is bytes too, but holds no countable weights.
inline bool is_parameter_of(const Operator& op, const Tensor& tensor) {
  return is_parameter(tensor) &&
         (!op.code().is_custom() || is_float(tensor.type()) ||
          tensor.quantization().is_quantized() || op.code().name == kExpertsOp);
}

}  // namespace tfa
