#include "answers/diff.h"

#include "answers/memory.h"

namespace tfa {
namespace {

Site tensor_site(const Subgraph& graph, int32_t tensor) {
  return {graph.index(), static_cast<size_t>(tensor), graph.tensor(tensor).name()};
}

}  // namespace

DiffAnswer::Side::Side(const ShapedModel& model)
    : total_bytes(model.stored().bytes().size()),
      ops(model.stored().op_count()),
      totals(model, Cost(model)),
      arena_bytes(plan_for_micro(model).arena_bytes),
      quantization(Precision(model.stored()).verdict) {}

DiffAnswer::DiffAnswer(const ShapedModel& old_model, const ShapedModel& new_model,
                       bool with_weights, const std::function<void()>& poll)
    : diff(old_model.stored(), new_model.stored()),
      before(old_model),
      after(new_model),
      differs(!diff.changes.empty()),
      is_complete(!diff.has_unread_settings) {
  if (!with_weights) return;
  using enum ValueError::Outcome;
  ComparedWeights compared;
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
  differs |= !compared.different.empty();
  is_complete &= compared.not_compared.empty();
  weights = std::move(compared);
}

}  // namespace tfa
