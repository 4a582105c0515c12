#include "answers/budget.h"

#include "analysis/cost/precision.h"

namespace tfa {
namespace {

constexpr FindingKind kTooLarge{"budget-size", Severity::kError,
                                "`size` shows what could be saved. Or raise the budget."};
constexpr FindingKind kTooCostly{"budget-macs", Severity::kError,
                                 "`cost` shows the costliest ops. Or raise the budget."};
constexpr FindingKind kOtherQuantization{
    "budget-quantization", Severity::kError,
    "Convert the model again. `summary` names the ops that stayed float."};
constexpr FindingKind kUnproven{
    "budget-unproven", Severity::kError,
    "Give dynamic inputs their largest size with --input-shape, and keep weight files beside the "
    "model. What cannot be counted cannot have this budget: check that model without it."};

Budget::Value value_of(std::optional<uint64_t> count) {
  return count ? Budget::Value(*count) : Budget::Value();
}

}  // namespace

Budget Budget::of(const Figure& figure, std::optional<uint64_t> limit,
                  std::optional<Finding> finding) {
  return {.measure = figure.measure,
          .value = value_of(figure.value),
          .limit = value_of(limit),
          .is_lower_bound = figure.is_lower_bound(),
          .caveat = figure.caveat(),
          .finding = std::move(finding)};
}

Budget hold_figure(const Figure& figure, uint64_t limit, Place place) {
  const std::string its = concat("its ", measure_label(figure.measure));
  const std::string budget = "the budget of " + exact_text(figure.measure, limit);
  std::optional<Finding> finding;
  if (figure.value && *figure.value > limit) {
    finding = {figure.measure == Measure::kSize ? kTooLarge : kTooCostly, std::move(place),
               concat(its, " is ", figure.text(), ", over ", budget)};
  } else if (!figure.is_proven()) {
    finding = {kUnproven, std::move(place),
               concat(its, " may be over ", budget, ": it is ", figure.explained())};
  }
  return Budget::of(figure, limit, std::move(finding));
}

Budget hold_quantization(const Model& model, const std::string& wanted) {
  const Precision precision(model);
  const std::string verdict(scheme_name(precision.verdict));
  Budget budget{Measure::kQuantization, verdict, wanted};
  if (verdict != wanted) {
    std::string message = concat("its quantization is ", verdict, ", not ", wanted);
    if (const auto& found = precision.outweighed_by) {
      message += concat(": ", found->percent, "% of the ", found->unit, " of its weights are ",
                        found->storage);
    }
    budget.finding = {kOtherQuantization, {}, std::move(message)};
  }
  return budget;
}

}  // namespace tfa
