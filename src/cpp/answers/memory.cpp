#include "answers/memory.h"

#include <algorithm>

#include "analysis/compiled/compiled.h"
#include "base/parallel.h"
#include "ops/infer/resize_stop.h"
#include "targets/registry.h"

namespace tfa {
namespace {

constexpr std::string_view kCompiledElsewhere =
    "the model is compiled for an accelerator that does not use TFLite Micro";

bool is_compiled_elsewhere(const Model& model) {
  const std::optional<Compiled> compiled = Compiled::find(model);
  return compiled && !compiled->runs_on_micro;
}

}  // namespace

MemoryPlan plan_for_micro(const ShapedModel& model, std::optional<size_t> only) {
  if (const auto stop = ResizeStop::find(model)) {
    MemoryPlan none;
    none.unknown_because = stop->reason;
    return none;
  }
  MemoryPlan plan = plan_memory(model.for_planning(), only);
  if (is_compiled_elsewhere(model.stored())) {
    plan.arena_bytes.reset();
    plan.unknown_because = kCompiledElsewhere;
  }
  return plan;
}

MemoryAnswer::MemoryAnswer(const ShapedModel& source, const Target& chosen,
                           const fb::SignatureDef* only)
    : model(source.for_planning()),
      inferred(source.inferred()),
      target(chosen.runtime == Runtime::kMicro ? chosen : *find_target("micro")),
      signature(only) {
  const auto subgraph = only_if<size_t>(only != nullptr, or_empty(only).subgraph_index());
  TargetResult result;
  run_tasks({[&] { result = target.check(source, {.target = &target, .wants_arena = true}); },
             [&] {
               if (chosen.runtime != Runtime::kMicro)
                 litert.emplace(source, subgraph).itemize(inferred);
             },
             [&] { plan = plan_for_micro(source, subgraph); }},
            threads_for(model.item_count()));
  if (result.firmware) firmware = std::move(*result.firmware);
  const uint64_t arena = firmware.arena.total_bytes.value_or(plan.arena_bytes.value_or(0));
  if (!litert && outgrows_microcontrollers(model, arena))
    litert.emplace(source, subgraph).itemize(inferred);
  const auto first = std::ranges::find_if(result.findings, stops);
  if (first != result.findings.end()) blocker = *first;
}

bool outgrows_microcontrollers(const Model& model, uint64_t arena_bytes) {
  constexpr uint64_t kMostBytes = 16'000'000;  // about what a large board has, with external memory
  return saturating_add(model.bytes().size(), arena_bytes) > kMostBytes;
}

std::optional<uint64_t> total_arena_bytes(const ShapedModel& model) {
  const Target& micro = *find_target("micro");
  const TargetResult result =
      micro.check(model, {.target = &micro, .wants_arena = true, .stops_at_first_error = true});
  return result.firmware ? result.firmware->arena.total_bytes : std::nullopt;
}

}  // namespace tfa
