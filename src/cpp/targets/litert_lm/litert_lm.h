// LiteRT-LM's engine. It loads a bundle, so it judges a model by what is packed with it.
#pragma once

#include <string_view>
#include <vector>

#include "targets/target.h"

namespace tfa::litert_lm {

// What a model's bundle means for it. The defaults are those of a bundle that lacks nothing.
struct Packing {
  std::vector<Finding> faults = {};  // of the bundle, on the models that answer for it
  bool is_main = true;               // the engine prefills and decodes with it
  bool is_for_cpu = true;
  bool is_for_npu = false;  // whose executor has other demands
  bool has_embedder = true;
  bool has_per_layer_embedder = true;
  bool names_its_caches = false;  // in an ExecutorMetadata section
};

// An error whose message ends in the start of the engine's own.
Finding refusal(const FindingKind& kind, std::string place, std::string_view what,
                std::string_view error);

// What the engine misses in the signatures of the main model.
std::vector<Finding> check_signatures(const Model& model, const Packing& packing);

TargetResult check(const ShapedModel& shaped, const TargetRequest& request);

}  // namespace tfa::litert_lm
