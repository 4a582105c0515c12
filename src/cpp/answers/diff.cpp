#include "answers/diff.h"

#include <algorithm>

#include "answers/memory.h"
#include "base/parallel.h"
#include "targets/registry.h"

namespace tfa {
namespace {

Site tensor_site(const Subgraph& graph, int32_t tensor) {
  return {graph.index(), static_cast<size_t>(tensor), graph.tensor(tensor).name()};
}

ModelDiff::ComparedWeights compare_weights(const Diff& diff, const std::function<void()>& poll) {
  using enum ValueError::Outcome;
  ModelDiff::ComparedWeights compared;
  std::vector<ValueError> errors = compare_values(diff.constants, poll);
  for (size_t i = 0; i < errors.size(); ++i) {
    const ConstantPair& pair = diff.constants[i];
    if (errors[i].outcome == kSame) {
      ++compared.same;
      continue;
    }
    auto& list = errors[i].outcome == kDifferent ? compared.different : compared.not_compared;
    list.push_back({tensor_site(*pair.old_graph, pair.old_tensor),
                    tensor_site(*pair.new_graph, pair.new_tensor), std::move(errors[i])});
  }
  return compared;
}

struct Measured {
  Measured(const ShapedModel& shaped, bool has_budget) : model(shaped), cost(shaped) {
    const MemoryPlan plan = plan_for_micro(model);
    const Target& micro = *find_target("micro");
    const TargetResult result = micro.check(
        model, {.target = &micro, .wants_arena = has_budget, .stops_at_first_error = true});
    runs_on_micro = std::ranges::none_of(result.findings, stops);
    arena = arena_figure(model, plan);
    if (result.firmware) total_arena = total_arena_figure(model, plan, result.firmware->arena);
  }

  [[nodiscard]] Figure litert_arena() const {
    LitertMemory memory(model, std::nullopt, LitertMemory::Weights::kLeftOut);
    memory.set_caches_apart(model.inferred(), cost);
    return litert_arena_figure(model, memory);
  }

  [[nodiscard]] ModelDiff::Side side(bool is_for_micro) const {
    return {.total_bytes = model.stored().bytes().size(),
            .ops = model.stored().op_count(),
            .counts = ModelDiff::Counts(Totals(model, cost)),
            .quantization = Precision(model.stored()).verdict,
            .arena = arena,
            .litert_arena = is_for_micro ? std::nullopt : std::optional(litert_arena())};
  }

  const ShapedModel& model;
  Cost cost;
  bool runs_on_micro = false;
  Figure arena{Measure::kArena, std::nullopt};
  Figure total_arena{Measure::kTotalArena, std::nullopt};
};

std::string_view verdict_on_models(const DiffOutcome& outcome) {
  if (outcome.differs) return "The models differ.";
  return outcome.is_complete ? "No differences found."
                             : "The models may differ: some constants could not be compared.";
}

}  // namespace

ModelDiff::Counts::Counts(const Totals& totals)
    : parameters(totals.parameters),
      macs(totals.macs),
      has_more_parameters(totals.has_more_parameters),
      has_more_macs(totals.has_more_macs),
      has_uncounted_ops(!totals.uncounted_ops.empty()) {}

ModelDiff::ModelDiff(const ShapedModel& before, const ShapedModel& after,
                     const DiffOptions& options) {
  const size_t threads = threads_for(before.stored().item_count() + after.stored().item_count());
  const bool has_budget = options.max_growth.has_value();
  std::unique_ptr<Measured> old;
  std::unique_ptr<Measured> fresh;
  run_tasks({[&] { diff = Diff(before.stored(), after.stored()); },
             [&] { old = std::make_unique<Measured>(before, has_budget); },
             [&] { fresh = std::make_unique<Measured>(after, has_budget); }},
            threads);
  const bool is_for_micro = old->runs_on_micro && fresh->runs_on_micro;
  sides.resize(2);
  run_tasks({[&] { sides.front() = old->side(is_for_micro); },
             [&] { sides.back() = fresh->side(is_for_micro); }},
            threads);

  if (options.with_weights) weights = compare_weights(diff, options.poll);
  outcome.differs = !diff.changes.empty() || (weights && !weights->different.empty());
  outcome.is_complete = !diff.has_unread_settings && (!weights || weights->not_compared.empty());
  outcome.verdict = verdict_on_models(outcome);

  if (!options.max_growth) return;
  Growth& growth = outcome.growth.emplace(*options.max_growth);
  growth.hold(size_figure(before.stored()), size_figure(after.stored()));
  growth.hold(macs_figure(before, old->cost), macs_figure(after, fresh->cost));
  growth.hold(sides.front().litert_arena.value_or(old->arena),
              sides.back().litert_arena.value_or(fresh->arena));
  // Where the whole arena is unknown, the arena for activations stands for it.
  if (is_for_micro && old->total_arena.value && fresh->total_arena.value)
    growth.hold(old->total_arena, fresh->total_arena);
}

}  // namespace tfa
