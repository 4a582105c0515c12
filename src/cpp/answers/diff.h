// What `diff` says of one pair of models.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/cost/precision.h"
#include "analysis/diff/diff.h"
#include "answers/growth.h"
#include "answers/totals.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

struct DiffOptions {
  bool with_weights = false;
  std::optional<double> max_growth = std::nullopt;
  std::function<void()> poll = [] {};  // as for compare_values
};

// What is true of a pair of models, or of two bundles as a whole.
struct DiffOutcome {
  // What the exit status says. With a budget, differences alone pass.
  [[nodiscard]] bool is_fine() const { return growth ? growth->passes() : !differs && is_complete; }

  bool differs = false;
  bool is_complete = true;  // false if something that was to be compared could not be
  std::string_view verdict;
  std::optional<Growth> growth;
};

struct ModelDiff {
  // Unlike Totals, it does not look into a model, so it can hold those of a bundle.
  struct Counts {
    Counts() = default;
    explicit Counts(const Totals& totals);

    std::optional<uint64_t> parameters;
    std::optional<uint64_t> macs;
    bool has_more_parameters = false;
    bool has_more_macs = false;
    bool has_uncounted_ops = false;
  };
  struct Side {
    uint64_t total_bytes;
    size_t ops;
    Counts counts;
    Scheme quantization;
    Figure arena;
    std::optional<Figure> litert_arena;  // unless TFLite Micro runs both models
  };
  struct ComparedConstant {
    Site before;
    Site after;
    ValueError error;
  };
  struct ComparedWeights {
    size_t same = 0;
    std::vector<ComparedConstant> different;
    std::vector<ComparedConstant> not_compared;
  };

  ModelDiff(const ShapedModel& before, const ShapedModel& after, const DiffOptions& options);

  Diff diff;
  std::vector<Side> sides;  // the old and the new
  std::optional<ComparedWeights> weights;
  DiffOutcome outcome;
};

}  // namespace tfa
