// The answer of `check`. It does not refer to the model, so many can be kept.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "answers/budget.h"
#include "answers/cures.h"
#include "answers/fallbacks.h"
#include "answers/verdict.h"
#include "targets/causes.h"
#include "targets/target.h"

namespace tfa {

struct TargetAnswer {
  // The verdict as screens word it, with the signatures that fail if others do not.
  [[nodiscard]] std::string headline() const;

  // A runtime refuses a model aloud, so "all" may pass over that. Nothing reports wrong values.
  [[nodiscard]] bool sets_status() const {
    return !request.is_implied || request.is_strict || verdict == Verdict::kWrongValues ||
           missed_budget;
  }
  [[nodiscard]] bool runs() const { return verdict <= Verdict::kWrongValues; }
  // The keys of those that nothing stops, if the model as a whole fails.
  [[nodiscard]] std::vector<std::string_view> sound_signatures() const;

  // Those of `result`, and then the fallbacks.
  [[nodiscard]] size_t finding_count() const { return result.findings.size() + fallbacks.size(); }
  template <typename Visit>
  void with_finding(size_t position, Visit visit) const {
    const size_t own = result.findings.size();
    if (position < own) return visit(result.findings[position]);
    if (result.delegation) visit(fallbacks.finding(*result.delegation, position - own));
  }
  [[nodiscard]] bool has_errors() const;

  TargetRequest request;
  TargetResult result;
  Verdict verdict = Verdict::kNoKnownBlocker;
  std::optional<std::string> first_cause = std::nullopt;  // of any verdict but the best
  std::vector<SignatureVerdict> signatures = {};
  bool missed_budget = false;  // which fails the check, and does not change the verdict
  Cures cures = {};            // empty unless they were looked for
  // The rest is for a delegate.
  std::optional<Budget> share_budget = std::nullopt;  // its finding is among those of `result`
  size_t partitions = 0;
  std::optional<double> mac_share = std::nullopt;
  std::vector<FallbackCause> causes = {};
  Fallbacks fallbacks = {};
};

// What a verdict rests on besides the target's own result. Only delegates need the last two.
struct VerdictBasis {
  const ShapedModel& model;
  const std::vector<Finding>& verified;
  std::function<const Cost&()> cost;
  std::function<const TargetResult&()> on_cpu;  // of the target "litert"
};

// Fills in all that follows from `answer.result`.
void conclude(TargetAnswer& answer, const VerdictBasis& basis);

struct Bundle;

struct CheckAnswer {
  CheckAnswer() = default;
  // `signature` is the position of the only one to answer for, whose subgraph must exist.
  CheckAnswer(const ShapedModel& shaped, std::span<const TargetRequest> requests,
              std::optional<size_t> signature = std::nullopt, const Limits& limits = {});
  // Empty if there is nothing to check besides its models.
  static std::optional<CheckAnswer> of_bundle(const Bundle& bundle,
                                              std::span<const TargetRequest> requests,
                                              const Limits& limits);

  // Not counting those of a target that does not set the status.
  [[nodiscard]] bool has_errors() const;

  bool is_of_bundle = false;
  uint64_t model_bytes = 0;
  std::vector<Finding> findings;  // of verification
  std::vector<TargetAnswer> targets;
  std::vector<Budget> budgets;  // without those of the targets
};

}  // namespace tfa
