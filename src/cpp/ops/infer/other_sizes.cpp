#include "ops/infer/other_sizes.h"

#include <algorithm>
#include <set>

namespace tfa {
namespace {

// Sizes for the dynamic axes of each input.
struct Trial {
  int32_t batch;
  int32_t others;
};

constexpr int32_t kStored = 0;
constexpr int32_t kDoubled = -1;
// A few sizes that suit most strides and windows.
constexpr Trial kTrials[] = {{kDoubled, kDoubled},
                             {kDoubled, kStored},
                             {kStored, kDoubled},
                             {kStored, 32},
                             {kStored, 224},
                             {kStored, 256},
                             {32, 32},
                             {kStored, 257}};

// The inputs of entry points that have a -1 in their signature, and no given shape.
InputShapes placeholders(const ShapedModel& model) {
  const Model& stored = model.stored();
  std::set<size_t> entries{0};
  for (const fb::SignatureDef& signature : stored.signatures())
    entries.insert(signature.subgraph_index());
  InputShapes found;
  for (const size_t entry : entries) {
    if (!stored.has_subgraph(entry)) continue;
    const Subgraph& graph = stored.subgraphs()[entry];
    for (const int32_t input : graph.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (!tensor.is_dynamic() || tensor.dynamic_shape().size() != tensor.rank() ||
          tensor.is_constant() || model.given_inputs().contains({entry, input})) {
        continue;
      }
      found[{entry, input}].assign(tensor.shape().begin(), tensor.shape().end());
    }
  }
  return found;
}

InputShapes resized(const Model& model, InputShapes inputs, Trial trial) {
  for (auto& [place, shape] : inputs) {
    const Ints signature = model.subgraphs()[place.first].tensor(place.second).dynamic_shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int32_t size = axis == 0 ? trial.batch : trial.others;
      if (signature[axis] >= 0 || size == kStored) continue;
      shape[axis] = size == kDoubled ? 2 * std::clamp(shape[axis], 1, INT32_MAX / 2) : size;
    }
  }
  return inputs;
}

Inference infer_with(const ShapedModel& model, InputShapes inputs) {
  inputs.insert(model.given_inputs().begin(), model.given_inputs().end());
  return Inference(model.stored(), inputs);
}

// An input of unknown rank is stored like a scalar. Only `has_rank` tells them apart, and old
// converters set it nowhere.
bool runs_at_another_rank(const ShapedModel& model) {
  constexpr size_t kMostAxes = 4;
  if (model.inference().faults.empty() || !model.stored().has_subgraph(0)) return false;
  const Subgraph& graph = model.stored().subgraphs()[0];
  bool stores_ranks = false;
  for (size_t i = 0; i < graph.tensor_count(); ++i)
    stores_ranks |= graph.tensor(i).raw().has_rank();
  for (size_t rank = 1; stores_ranks && rank <= kMostAxes; ++rank) {
    InputShapes inputs = model.given_inputs();
    for (const int32_t input : graph.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (tensor.exists() && tensor.rank() == 0 && !tensor.raw().has_rank() &&
          !tensor.is_constant())
        inputs.try_emplace({0, input}, rank, 1);
    }
    if (inputs.size() == model.given_inputs().size()) return false;
    if (Inference(model.stored(), inputs).faults.empty()) return true;
  }
  return false;
}

}  // namespace

OtherSizes::OtherSizes(const ShapedModel& model) {
  const InputShapes resizable = placeholders(model);
  const auto runs = [&](Trial trial) {
    const InputShapes inputs = resized(model.stored(), resizable, trial);
    return inputs != resizable && infer_with(model, inputs).faults.empty();
  };
  one_runs = std::ranges::any_of(kTrials, runs) || runs_at_another_rank(model);
  if (one_runs || resizable.empty() || !model.inference().faults.empty()) return;
  const InputShapes doubled = resized(model.stored(), resizable, {kDoubled, kDoubled});
  const Inference tried = infer_with(model, doubled);
  if (tried.faults.empty()) return;
  const auto& [input, shape] = *doubled.begin();
  const auto& [op, fault] = *tried.faults.begin();
  failure = {input, shape, op, fault.message};
}

}  // namespace tfa
