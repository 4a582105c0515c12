#include "answers/diff.h"

#include "answers/memory.h"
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
  explicit Measured(const ShapedModel& shaped)
      : model(shaped), cost(shaped), memory(shaped, *find_target("micro")) {}

  void plan_for_litert() {
    if (!memory.litert) memory.litert.emplace(model).itemize(model.inferred());
  }

  [[nodiscard]] ModelDiff::Side side(bool is_for_micro) const {
    return {model.stored().bytes().size(),
            model.stored().op_count(),
            ModelDiff::Counts(Totals(model, cost)),
            Precision(model.stored()).verdict,
            arena_figure(model, memory),
            is_for_micro ? std::nullopt : std::optional(litert_arena_figure(model, memory))};
  }

  const ShapedModel& model;
  Cost cost;
  MemoryAnswer memory;
};

void hold_arenas_for_micro(const Measured& old, const Measured& fresh, Growth& growth) {
  growth.hold(arena_figure(old.model, old.memory), arena_figure(fresh.model, fresh.memory));
  const Figure before = total_arena_figure(old.model, old.memory);
  const Figure after = total_arena_figure(fresh.model, fresh.memory);
  // Where the whole arena is unknown, the arena for activations stands for it.
  if (before.value && after.value) growth.hold(before, after);
}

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
                     const DiffOptions& options)
    : diff(before.stored(), after.stored()) {
  if (options.with_weights) weights = compare_weights(diff, options.poll);
  outcome.differs = !diff.changes.empty() || (weights && !weights->different.empty());
  outcome.is_complete = !diff.has_unread_settings && (!weights || weights->not_compared.empty());
  outcome.verdict = verdict_on_models(outcome);

  Measured old(before);
  Measured fresh(after);
  const bool is_for_micro = !old.memory.blocker && !fresh.memory.blocker;
  for (Measured* each : {&old, &fresh}) {
    if (!is_for_micro) each->plan_for_litert();
    sides.push_back(each->side(is_for_micro));
  }
  if (!options.max_growth) return;
  Growth& growth = outcome.growth.emplace(*options.max_growth);
  growth.hold(size_figure(before.stored()), size_figure(after.stored()));
  growth.hold(macs_figure(before, old.cost), macs_figure(after, fresh.cost));
  if (is_for_micro) {
    hold_arenas_for_micro(old, fresh, growth);
  } else {
    growth.hold(litert_arena_figure(before, old.memory), litert_arena_figure(after, fresh.memory));
  }
}

}  // namespace tfa
