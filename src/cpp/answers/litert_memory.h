// An estimate of the RAM that a model takes in LiteRT's default interpreter. docs/memory.md states
// the method.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/memory/litert_plan.h"
#include "answers/totals.h"

namespace tfa {

struct LitertMemory {
  struct Arena {
    std::optional<std::string_view> key;  // of the first signature that runs the subgraph
    size_t subgraph;
    LitertPlan plan;
  };

  // Leaving them out spares asking XNNPACK what it packs.
  enum class Weights : uint8_t { kCounted, kLeftOut };

  // For a process that runs every signature, or only the one with this subgraph.
  explicit LitertMemory(const ShapedModel& model, std::optional<size_t> only = std::nullopt,
                        Weights weights = Weights::kCounted);

  // Fills in `scratch_ops` and `cache_bytes`, which the total does not need.
  void itemize(const Model& model);
  // Moves the KV caches among the inputs and outputs from `activation_bytes` to `cache_bytes`.
  void set_caches_apart(const Model& model, const Cost& cost);

  std::optional<uint64_t> ram_bytes;  // the sum of the five parts below
  std::string_view unknown_because;   // set when `ram_bytes` is not
  uint64_t model_bytes = 0;
  uint64_t packed_bytes = 0;
  uint64_t persistent_bytes = 0;
  uint64_t cache_bytes = 0;
  uint64_t activation_bytes = 0;

  uint64_t packed_once_bytes = 0;  // if layers that share weights also share the copy
  std::vector<Arena> arenas;
  NamedCounts scratch_ops;
  size_t unsized_tensors = 0;
  bool rests_on_placeholder = false;

 private:
  std::vector<size_t> planned_;  // subgraphs
};

}  // namespace tfa
