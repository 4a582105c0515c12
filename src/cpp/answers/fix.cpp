#include "answers/fix.h"

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "edit/shapes.h"

namespace tfa {
namespace {

// Changes that are made before the search.
constexpr Rewrite kGivenShapes{.name = "input-shape",
                               .removes = "an input of another or no fixed size",
                               .does = "stores the shapes that follow from the one given"};
constexpr Rewrite kWrittenAgain{.name = "written-again",
                                .removes = "data that is misaligned or in other files",
                                .does = "writes it into the model, aligned"};

// What `check` has against a model.
struct Troubles {
  explicit Troubles(const CheckAnswer& check) {
    const auto add = [&](const Finding& finding) {
      if (!is_error(finding)) return;
      ++errors;
      if (finding.place.subgraph && finding.place.op)
        ops.emplace(*finding.place.subgraph, *finding.place.op);
    };
    std::ranges::for_each(check.findings, add);
    for (const TargetAnswer& target : check.targets) {
      std::ranges::for_each(target.result.findings, add);
      for (const FallbackCause& cause : target.causes) {
        refusals += cause.ops.size();
        ops.insert(cause.ops.begin(), cause.ops.end());
      }
    }
  }

  // No number of delegated ops is worth an error.
  [[nodiscard]] bool are_fewer_than(const Troubles& other) const {
    return std::pair(errors, refusals) < std::pair(other.errors, other.refusals);
  }

  size_t errors = 0;
  size_t refusals = 0;
  std::set<std::pair<size_t, size_t>> ops;  // by subgraph
};

struct Stage {
  std::shared_ptr<const Revision> revision;
  Troubles troubles;
  std::vector<FixAnswer::Change> changes;
};

// Detours ask the same question many times, and each answer may take a process.
Evaluate remembering(const Evaluate& evaluate) {
  if (!evaluate) return {};
  return [evaluate, asked = std::vector<uint8_t>(),
          answer = Evaluate::result_type()](Bytes model) mutable {
    if (!std::ranges::equal(model, asked)) {
      answer = evaluate(model);
      asked.assign(model.begin(), model.end());
    }
    return answer;
  };
}

// An op that was at fault before is not the shapes' doing.
void require_fitting_shapes(const ShapedModel& model) {
  if (model.inference().faults.empty()) return;
  const ShapedModel stored(model.stored());
  for (const auto& [place, fault] : model.inference().faults) {
    if (stored.inference().faults.contains(place)) continue;
    refuse(concat("cannot take those input shapes, at Op#", place.second, " of Subgraph#",
                  place.first, ". `check` with the same --input-shape says why."));
  }
}

class Search {
 public:
  Search(std::span<const TargetRequest> requests, const FixOptions& options)
      : requests_(requests), options_(options), evaluate_(remembering(options.evaluate)) {}

  [[nodiscard]] CheckAnswer check(const ShapedModel& model) const { return {model, requests_}; }

  // Until no rewrite helps. One that does not help by itself may open the way for `detours` more.
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than `detours`
  [[nodiscard]] Stage improved(Stage stage, size_t detours) const {
    for (bool has_improved = true; has_improved;) {
      has_improved = false;
      for (size_t depth = 0; depth <= detours && !has_improved; ++depth) {
        for (const Rewrite& rewrite : all_rewrites()) {
          std::optional<Stage> next = rewritten(stage, rewrite);
          if (next && depth > 0) next = improved(std::move(*next), depth - 1);
          if (!next || !next->troubles.are_fewer_than(stage.troubles)) continue;
          stage = std::move(*next);
          has_improved = true;
          if (depth > 0) break;
        }
      }
    }
    return stage;
  }

  mutable std::map<std::string_view, std::string> declined;

 private:
  [[nodiscard]] std::optional<Stage> rewritten(const Stage& stage, const Rewrite& rewrite) const {
    if (stage.troubles.errors + stage.troubles.refusals == 0) return std::nullopt;
    if (rewrite.rounding != Rewrite::Rounding::kSame && !options_.allows_inexact)
      return std::nullopt;
    options_.poll();
    if (!options_.may_try()) return std::nullopt;
    Plan plan(stage.revision->model);
    const auto is_wanted = [&](size_t graph, size_t op) {
      return stage.troubles.ops.contains({graph, op});
    };
    const size_t places =
        apply_rewrite(rewrite, stage.revision->shaped, plan, {is_wanted, evaluate_});
    if (places == 0) return std::nullopt;
    drop_unused(plan);
    std::shared_ptr<const Revision> revision;
    try {
      revision = std::make_shared<const Revision>(plan);
    } catch (const ModelError& refusal) {
      declined.emplace(rewrite.name, refusal.what());
      return std::nullopt;
    }
    Stage next{revision, Troubles(check(revision->shaped)), stage.changes};
    const auto known = std::ranges::find(next.changes, &rewrite, &FixAnswer::Change::rewrite);
    (known == next.changes.end() ? next.changes.emplace_back(FixAnswer::Change{&rewrite, 0})
                                 : *known)
        .places += places;
    return next;
  }

  std::span<const TargetRequest> requests_;
  const FixOptions& options_;
  Evaluate evaluate_;
};

}  // namespace

bool is_better(const CheckAnswer& one, const CheckAnswer& other) {
  return Troubles(one).are_fewer_than(Troubles(other));
}

FixAnswer::FixAnswer(const ShapedModel& model, std::span<const TargetRequest> requests,
                     const FixOptions& options) {
  constexpr size_t kMostDetours = 2;
  require_writable(model.stored());
  const Search search(requests, options);
  before = search.check(model);
  Plan plan(model.stored());
  if (!model.given_inputs().empty()) {
    require_fitting_shapes(model);
    if (const size_t places = store_shapes(model, plan)) changes.push_back({&kGivenShapes, places});
  }
  const auto copy = std::make_shared<const Revision>(plan);
  const Troubles troubles(search.check(copy->shaped));
  if (changes.empty() &&
      (model.stored().external_bytes() > 0 || troubles.are_fewer_than(Troubles(before)))) {
    changes.push_back({&kWrittenAgain, 1});
  }
  Stage best = search.improved({copy, troubles, changes}, kMostDetours);
  if (best.troubles.errors + best.troubles.refusals > 0) declined = search.declined;
  changes = std::move(best.changes);
  result = std::move(best.revision);
  after = search.check(result->shaped);
}

}  // namespace tfa
