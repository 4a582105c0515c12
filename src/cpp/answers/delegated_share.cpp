#include "answers/delegated_share.h"

#include <cmath>

#include "model/places.h"
#include "ops/layers/detection.h"

namespace tfa {
namespace {

using Fate = GraphDelegation::Fate;

constexpr FindingKind kTooLittle{
    "budget-delegated", Severity::kError,
    "Change the ops that the delegate leaves, first those that win the most. Or lower the budget."};
constexpr FindingKind kUnprovenShare{
    "budget-unproven", Severity::kError,
    "What cannot be counted cannot have this budget. --strict asks for every op instead."};

// Rounded down, so that a share just short of its budget does not read the same.
std::string percent_text(double share) {
  return concat(std::floor((share * 10'000) + 1e-9) / 100, '%');
}

// Published counts leave out the decoding of boxes too.
std::optional<Place> uncounted_op_left(const Model& model, const Cost& cost,
                                       const Delegation& delegation) {
  for (const Subgraph& graph : model.subgraphs()) {
    const std::vector<Fate>& fates = delegation.graphs[graph.index()].fates;
    for (size_t i = 0; i < fates.size(); ++i) {
      if (fates[i] != Fate::kDelegated && !cost.graphs[graph.index()].ops[i].is_counted &&
          graph.op(i).code().name != kDetectionPostProcess)
        return op_place(graph, i);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> delegated_share(const Cost& cost, const Delegation& delegation) {
  double delegated = 0;
  double all = 0;
  for (size_t index = 0; index < delegation.graphs.size(); ++index) {
    const std::vector<Fate>& fates = delegation.graphs[index].fates;
    for (size_t i = 0; i < fates.size(); ++i) {
      const double macs = macs_of(cost.graphs[index], i);
      all += macs;
      if (fates[i] == Fate::kDelegated) delegated += macs;
    }
  }
  return all == 0 ? std::nullopt : std::optional(delegated / all);
}

std::optional<Finding> hold_share(const Model& model, const Cost& cost,
                                  const Delegation& delegation, double least) {
  if (least == 0 || delegation.is_whole()) return std::nullopt;
  const std::optional<double> share = delegated_share(cost, delegation);
  const std::string budget = concat("the budget of ", percent_text(least));
  const auto unproven = [&](const auto&... why) {
    return Finding{
        kUnprovenShare, {}, concat("its delegated share may be under ", budget, ": ", why...)};
  };
  if (!share) return unproven("ops are left, and it has no MACs that can be counted");
  if (*share < least) {
    return Finding{
        kTooLittle,
        {},
        concat(percent_text(*share), " of its counted MACs are delegated, under ", budget)};
  }
  if (const std::optional<Place> op = uncounted_op_left(model, cost, delegation))
    return unproven(op->text, " is left, and its MACs cannot be counted");
  if (cost.has_loop && *share < 1) return unproven("how often a loop runs is unknown");
  return std::nullopt;
}

}  // namespace tfa
