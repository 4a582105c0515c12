#include "answers/fix_report.h"

#include <algorithm>

#include "answers/litert_memory.h"
#include "model/call_graph.h"

namespace tfa {
namespace {

// A batch is taken as 1.
InputShapes dynamic_inputs_at(const Model& model, int32_t size) {
  const CallGraph calls(model);
  InputShapes inputs;
  for (const Subgraph& graph : model.subgraphs()) {
    for (const TensorId id : graph.inputs()) {
      if (calls.is_called[graph.index()] || !graph.tensor(id).is_dynamic()) continue;
      Sizes shape = sizes_of(graph.tensor(id).dynamic_shape());
      if (shape.size() > 1 && shape[0] < 0) shape[0] = 1;
      std::ranges::replace_if(shape, [](int32_t each) { return each < 0; }, size);
      inputs[{graph.index(), id}] = std::move(shape);
    }
  }
  return inputs;
}

bool some_input_shape_helps(const FixAnswer& fix, std::span<const TargetRequest> requests,
                            const FixOptions& options) {
  constexpr int32_t kLikelySizes[] = {64, 224, 256, 1};
  for (const int32_t size : kLikelySizes) {
    const ShapedModel resized(fix.result->model, dynamic_inputs_at(fix.result->model, size));
    if (resized.given_inputs().empty()) break;
    if (!resized.inference().faults.empty()) continue;
    return is_better(FixAnswer(resized, requests, options).after, fix.after);
  }
  return false;
}

}  // namespace

FixReport::Side::Side(const ShapedModel& model, CheckAnswer answer)
    : total_bytes(model.stored().bytes().size() + model.stored().external_bytes()),
      ops(model.stored().op_count()),
      subgraphs(model.stored().subgraphs().size()),
      check(std::move(answer)) {
  const auto is_litert = [](const TargetAnswer& each) {
    return each.request.target->runtime == Runtime::kLitert;
  };
  if (std::ranges::none_of(check.targets, is_litert)) return;
  LitertMemory memory(model, std::nullopt, LitertMemory::Weights::kLeftOut);
  memory.set_caches_apart(model.inferred(), Cost(model));
  litert_arena = litert_arena_figure(model, memory);
}

FixReport FixReport::make(const ShapedModel& model, std::span<const TargetRequest> requests,
                          const FixOptions& options) {
  const FixAnswer fix(model, requests, options);
  const auto stored_side = [&]() -> Side {
    if (model.given_inputs().empty()) return {model, fix.before};
    const ShapedModel stored(model.stored());
    return {stored, CheckAnswer(stored, requests)};
  };
  FixReport report{fix.result->file.region(), fix.changes, fix.declined, stored_side(),
                   Side(fix.result->shaped, fix.after)};
  if (!is_better(CheckAnswer(), fix.after)) return report;
  if (!options.allows_inexact) {
    FixOptions looser = options;
    looser.allows_inexact = true;
    report.inexact_helps = !FixAnswer(fix.result->shaped, requests, looser).changes.empty();
  }
  report.input_shape_helps = some_input_shape_helps(fix, requests, options);
  return report;
}

}  // namespace tfa
