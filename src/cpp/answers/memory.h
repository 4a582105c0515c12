// The answer of `memory`.
#pragma once

#include <optional>

#include "analysis/memory/memory.h"
#include "answers/litert_memory.h"
#include "targets/target.h"

namespace tfa {

struct MemoryAnswer {
  // The target is LiteRT, or takes an arena. `only` is one of the model's signatures.
  MemoryAnswer(const ShapedModel& source, const Target& chosen,
               const fb::SignatureDef* only = nullptr);

  const Model& model;
  const Model& inferred;
  const Target& target;  // of the Micro arena
  const fb::SignatureDef* signature;
  std::optional<LitertMemory> litert;  // if it was chosen, or the model outgrows microcontrollers
  MemoryPlan plan;
  Firmware firmware{};
  std::optional<Finding> blocker;  // the first reason why the target cannot run the model
};

// The activations by TFLite Micro's rules. Unknown for a model compiled for another runtime, whose
// accelerator has its own memory.
MemoryPlan plan_for_micro(const ShapedModel& model, std::optional<size_t> only = std::nullopt);

// Whether LiteRT's RAM says more about the model than an arena does.
bool outgrows_microcontrollers(const Model& model, uint64_t arena_bytes);

// Empty unless TFLite Micro's reference kernels can run the model.
std::optional<uint64_t> total_arena_bytes(const ShapedModel& model);

}  // namespace tfa
