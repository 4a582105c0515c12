// Cuts a model's tensors and ops into runs that are worth one task each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/model.h"

namespace tfa {

struct Slice {
  enum class Of : uint8_t { kOps, kTensors };

  const Subgraph* graph;
  Of of;
  size_t begin;
  size_t end;

  [[nodiscard]] bool is_first() const { return begin == 0; }
  [[nodiscard]] bool is_last() const {
    return end == (of == Of::kOps ? graph->op_count() : graph->tensor_count());
  }
};

inline constexpr size_t kSliceLength = 256;

// Each subgraph's ops and then its tensors, with at least one slice for each.
inline std::vector<Slice> slices_of(const Model& model) {
  std::vector<Slice> slices;
  const auto cut = [&](const Subgraph& graph, Slice::Of of, size_t count) {
    for (size_t begin = 0; begin == 0 || begin < count; begin += kSliceLength) {
      slices.push_back({&graph, of, begin, std::min(begin + kSliceLength, count)});
    }
  };
  for (const Subgraph& graph : model.subgraphs()) {
    cut(graph, Slice::Of::kOps, graph.op_count());
    cut(graph, Slice::Of::kTensors, graph.tensor_count());
  }
  return slices;
}

}  // namespace tfa
