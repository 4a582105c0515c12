#include "answers/extraction.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tfa {
namespace {

bool has_values(const Tensor& tensor) {
  return tensor.compression() != nullptr || (tensor.is_constant() && !tensor.is_decode_input());
}

template <typename T>
std::string_view key_of(Values<T> values) {
  return as_text(values.bytes());
}

// Equal for tensors whose stored values stand for the same real ones.
auto scaling_of(const Subgraph& graph, const Quantization& q) {
  const Quantization::Blocks blocks = q.blocks();
  const size_t home_of_scales = graph.has_tensor(blocks.scales) ? graph.index() : 0;
  return std::tuple(q.kind(), key_of(q.scales()), key_of(q.zero_points()), q.axis(),
                    key_of(q.min()), key_of(q.max()), blocks.size, key_of(blocks.shape),
                    key_of(blocks.axes), home_of_scales, blocks.scales, blocks.zero_points);
}

auto identity_of(const Subgraph& graph, const Tensor& tensor, bool dequantize) {
  return std::tuple(tensor.buffer().owner, tensor.type(), key_of(tensor.shape()),
                    scaling_of(graph, dequantize ? tensor.quantization() : Quantization(nullptr)));
}

}  // namespace

Extraction::Extraction(const Model& source, bool dequantize) : model(source) {
  using Identity = std::invoke_result_t<decltype(identity_of), Subgraph, Tensor, bool>;
  std::map<Identity, size_t> firsts;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (!has_values(tensor)) continue;
      size_t first = constants.size();
      if (tensor.is_plain()) {
        first = firsts.try_emplace(identity_of(graph, tensor, dequantize), first).first->second;
      }
      constants.push_back({.subgraph = graph.index(), .index = i, .first = first});
    }
  }
}

uint64_t Extraction::value_count(uint64_t most_expanded) const {
  constexpr uint64_t kMostValuesInAByte = 4;  // of INT2
  const uint64_t most_dense = saturating_mul(kMostValuesInAByte, model.input_bytes());
  uint64_t count = 0;
  for (size_t i = 0; i < constants.size(); ++i) {
    if (constants[i].first != i) continue;
    const Tensor tensor = model.subgraphs()[constants[i].subgraph].tensor(constants[i].index);
    if (tensor.elements() <= (tensor.is_plain() ? most_dense : most_expanded)) {
      count = saturating_add(count, tensor.elements());
    }
    if (tensor.type() == Type::STRING) count = saturating_add(count, tensor.data().size());
  }
  return count;
}

}  // namespace tfa
