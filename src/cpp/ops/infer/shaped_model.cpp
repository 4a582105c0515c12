#include "ops/infer/shaped_model.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tfa {
namespace {

// Inference starts from a scalar at an input of any rank, as LiteRT does until it is resized.
bool has_input_of_any_rank(const Model& model, const InputShapes& given) {
  std::set<size_t> entries{0};
  for (const fb::SignatureDef& signature : model.signatures())
    entries.insert(signature.subgraph_index());
  return std::ranges::any_of(entries, [&](size_t entry) {
    return model.has_subgraph(entry) &&
           std::ranges::any_of(inputs_of_any_rank(model.subgraphs()[entry]),
                               [&](int32_t input) { return !given.contains({entry, input}); });
  });
}

}  // namespace

std::vector<int32_t> inputs_of_any_rank(const Subgraph& graph) {
  std::vector<int32_t> found;
  for (const int32_t input : graph.inputs()) {
    if (graph.has_tensor(input) && !graph.tensor(input).stores_rank()) found.push_back(input);
  }
  for (size_t i = 0; !found.empty() && i < graph.tensor_count(); ++i) {
    if (graph.tensor(i).raw().has_rank()) return found;
  }
  return {};
}

ShapedModel::ShapedModel(const Model& stored, InputShapes inputs)
    : stored_(stored), inputs_(std::move(inputs)), inference_(stored, inputs_) {
  // While any input stands at a placeholder size, so may what follows from it.
  bool has_placeholder = inputs_.empty();
  for (const auto& [place, shape] : inputs_) {
    const Subgraph& graph = stored.subgraphs()[place.first];
    has_placeholder |= std::ranges::any_of(graph.inputs(), [&](int32_t input) {
      return graph.tensor(input).is_dynamic() && !inputs_.contains({graph.index(), input});
    });
  }
  Reshapes reshapes(stored.subgraphs().size());
  Reshapes unshaped(stored.subgraphs().size());
  const bool has_open_rank = has_input_of_any_rank(stored, inputs_);
  bool differs = false;
  for (const Subgraph& graph : stored.subgraphs()) {
    for (int32_t i = 0; graph.has_tensor(i) && inference_.is_reached(graph.index()); ++i) {
      const TensorState& state = inference_.state(graph.index(), i);
      const Tensor tensor = graph.tensor(i);
      const auto put = [&](Reshapes& into, const Reshape& reshape) {
        into[graph.index()].resize(graph.tensor_count());
        into[graph.index()][i] = reshape;
      };
      const bool is_sure =
          state.is_known && (!has_open_rank || inputs_.contains({graph.index(), i}));
      if (!tensor.stores_rank() && !(is_sure && state.shape.empty())) {
        const Reshape unknown{
            .shape = {}, .type = tensor.type(), .is_set = true, .is_unknown = true};
        differs = true;
        // Resources and the like take the same room whatever their shape.
        if (type_facts(tensor.type()).bits != 0) {
          put(unshaped, unknown);
          lacks_shapes_ = true;
        }
        if (!is_sure) {
          put(reshapes, unknown);
          continue;
        }
      }
      if (!state.is_known) continue;
      const bool keeps_signature = has_placeholder && state.shape.size() == tensor.rank() &&
                                   !inputs_.contains({graph.index(), i});
      if (state.shape == tensor.shape() && state.type == tensor.type() &&
          (keeps_signature || !tensor.is_dynamic())) {
        continue;
      }
      put(reshapes, {state.shape, state.type, true, keeps_signature && tensor.is_dynamic()});
      differs = true;
    }
  }
  if (inputs_.empty()) micro_.emplace(stored, std::move(unshaped));
  if (differs) reshaped_ = std::make_unique<Model>(stored, std::move(reshapes));
}

}  // namespace tfa
