// Recognizes a decoder with a KV cache, and reads its dimensions from its structure.
// docs/llm.md states the method.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/cost/cost.h"
#include "analysis/llm/placeholders.h"
#include "analysis/llm/recipe.h"

namespace tfa {

// A figure is empty if it cannot be derived, or differs between layers.
struct Llm {
  using Figure = std::optional<uint64_t>;

  // Empty for any other model. Pass the model with inferred shapes.
  static std::optional<Llm> find(const Model& model, const Cost& cost);

  // Counts in the model that turns tokens into this one's input. False if it is no such model.
  bool add_embedder(const Model& embedder);

  Figure layers;
  Figure hidden_size;
  Figure heads;
  Figure kv_heads;
  Figure head_size;
  Figure vocabulary;
  Figure context;  // the longest, to which the cache and the figures for a token belong
  Figure kv_cache_bytes;
  Figure macs_per_token;
  Figure bytes_per_token;
  std::set<uint64_t> context_lengths;  // of all signatures
  std::set<uint64_t> prefill_lengths;
  std::optional<size_t> decode_subgraph;
  bool takes_embeddings = false;  // rather than tokens
  // For each entry point's subgraph, the tensors among its inputs that are the KV cache.
  std::map<size_t, std::vector<int32_t>> cache_inputs;
  std::vector<Placeholder> placeholders;
  Recipe recipe;
};

}  // namespace tfa
