#include "analysis/llm/recipe.h"

#include <cmath>

namespace tfa {

std::string_view role_name(WeightRole role) {
  constexpr std::string_view kNames[] = {"embedding", "attention", "mlp", "head", "other"};
  return kNames[static_cast<size_t>(role)];
}

std::vector<WeightRole> roles_of_projections(const Trace& trace, uint64_t hidden_size) {
  const InlinedGraph& graph = trace.graph;
  const size_t layers = trace.attending_layers();

  // Walks backwards, to learn what each value goes on to feed.
  constexpr uint8_t kToAttention = 1;
  constexpr uint8_t kToProjection = 2;
  std::vector<uint8_t> feeds(graph.values.size());
  for (const size_t value : trace.attention_operands) feeds[value] = kToAttention;
  // A prefill without logits only stores the last layer's keys and values.
  for (const auto& [input, outputs] : trace.updates) {
    if (graph.tensor(input).rank() < 4) continue;
    for (const size_t output : outputs) feeds[output] = kToAttention;
  }
  for (const size_t output : trace.pruned_layer_outputs()) feeds[output] = kToAttention;
  std::vector<WeightRole> roles(trace.projections.size());
  size_t remaining = roles.size();
  for (size_t i = graph.steps.size(); i-- > 0;) {
    uint8_t fed = 0;
    for (const size_t output : graph.steps[i].outputs) fed |= feeds[output];
    if (remaining > 0 && trace.projections[remaining - 1].step == i) {
      const Trace::Projection& each = trace.projections[--remaining];
      WeightRole role = each.layer == 0 ? WeightRole::kOther : WeightRole::kMlp;
      if (each.reads_attention || (fed & kToAttention) != 0) {
        role = WeightRole::kAttention;
      } else if (fed == 0 && each.layer == layers && each.channels != hidden_size) {
        role = WeightRole::kHead;
      }
      roles[remaining] = role;
      // A matrix may be stored as two of low rank.
      const bool is_second_factor = each.depth != hidden_size && !each.reads_attention;
      fed = kToProjection | (is_second_factor ? fed : 0);
    }
    for (const size_t input : graph.steps[i].inputs) feeds[input] |= fed;
  }
  return roles;
}

std::optional<double> Recipe::Amount::bits_per_weight() const {
  if (weights == 0) return std::nullopt;
  return std::round(800.0 * static_cast<double>(bytes) / static_cast<double>(weights)) / 100;
}

void Recipe::add(WeightRole role, const InlinedGraph::Value& weights) {
  const Tensor tensor = weights.tensor();
  const uint64_t bytes = saturating_add(constant_bytes(*weights.graph, tensor),
                                        tensor.quantization().scales().size() * sizeof(float));
  add(weights, {role, WeightFormat(tensor)}, {tensor.elements(), bytes});
}

void Recipe::add_experts(const InlinedGraph& graph, const Trace::Mixture& mixture) {
  const InlinedGraph::Step& step = graph.steps[mixture.step];
  const Experts& experts = mixture.experts;
  for (const Experts::Matrix& matrix : experts.matrices) {
    const InlinedGraph::Value& weights = graph.values[step.input(matrix.weights)];
    uint64_t bytes = weights.tensor().dense_bytes();
    if (matrix.scales)
      bytes = saturating_add(bytes, graph.tensor(step.input(*matrix.scales)).dense_bytes());
    add(weights, {WeightRole::kMlp, WeightFormat(*step.graph, step.op, experts, matrix)},
        {saturating_mul(experts.count, experts.matrix_size), bytes});
  }
}

void Recipe::add(const InlinedGraph::Value& weights, const Format& format, Amount amount) {
  const Model& model = weights.graph->model();
  std::set<WeightRole>& roles = seen_[{&model, constant_key(model, weights.tensor())}];
  if (!roles.insert(format.first).second) return;
  const auto count_in = [&](Amount& sum) {
    sum = {saturating_add(sum.weights, amount.weights), saturating_add(sum.bytes, amount.bytes)};
  };
  count_in(parts_[format]);
  if (roles.size() == 1) count_in(total_);
}

}  // namespace tfa
