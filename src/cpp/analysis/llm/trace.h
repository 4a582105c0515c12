// Follows values through an entry point, to find where it attends to a cache. It reads no names.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/llm/inlined.h"
#include "ops/layers/experts.h"

namespace tfa {

// Tensors are given as values of the inlined graph.
struct Trace {
  // softmax(query · keys) · values, where the keys and values come from inputs.
  struct Attention {
    size_t layer;    // how many attentions come before it, in series
    size_t keys;     // the input
    size_t values;   // likewise
    size_t weights;  // the softmax's result
    uint64_t head_size;
    uint64_t length;  // of the values that it weighs
  };
  // A product of activations and a constant.
  struct Projection {
    size_t step;
    size_t weights;  // as stored
    size_t layer;
    uint64_t depth;
    uint64_t channels;
    bool reads_attention;
  };
  // Rows of a constant, picked at run time.
  struct Lookup {
    size_t table;  // as stored
    size_t ids;    // the input, or kAbsent if the model itself chooses, as among experts
    uint64_t picked;
    uint64_t rows;
    uint64_t width;
  };
  // An op that holds many MLPs, and runs a few for each token.
  struct Mixture {
    size_t step;
    Experts experts;
  };

  explicit Trace(InlinedGraph inlined);

  // How many attentions are in series.
  [[nodiscard]] size_t attending_layers() const;

  // The outputs that hold the keys and values of a last layer that does not attend, as in a
  // prefill without logits. They come after every attention, and are shaped like earlier ones.
  [[nodiscard]] std::vector<size_t> pruned_layer_outputs() const;

  InlinedGraph graph;
  std::vector<Attention> attentions;
  std::vector<Projection> projections;
  std::vector<Lookup> lookups;
  std::vector<Mixture> mixtures;
  std::vector<size_t> attention_operands;  // queries, keys and values
  std::vector<size_t> output_layers;       // by position: how many attentions come before it
  std::vector<size_t> writes;  // by input: how often something computed is joined with it
  std::map<size_t, std::vector<size_t>> updates;  // by input: the outputs that carry it on
};

}  // namespace tfa
