#include "analysis/llm/trace.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ops/macs.h"

namespace tfa {
namespace {

using InlinedStep = InlinedGraph::Step;
constexpr size_t kNothing = InlinedGraph::kAbsent;

// What is known of a value. Ops other than products pass it on.
struct Flow {
  enum class Stage : uint8_t { kPlain, kScores, kWeights, kAttended };

  size_t constant = kNothing;  // the stored constant, if it is made from constants alone
  size_t source = kNothing;    // the largest input that reaches it without a product
  size_t layer = 0;
  bool is_projected = false;
  Stage stage = Stage::kPlain;
  // From kScores on:
  size_t keys = kNothing;
  uint64_t head_size = 0;
  size_t weights = kNothing;
};

bool is_matrix_product(const Operator& op) {
  const MacRule rule = op.facts().roles.macs;
  return rule == MacRule::kDense || rule == MacRule::kMatMul || rule == MacRule::kHloDot ||
         rule == MacRule::kConv;
}

class Tracer {
 public:
  explicit Tracer(Trace& trace) : trace_(trace), flows_(trace.graph.values.size()) {
    const InlinedGraph& graph = trace.graph;
    trace.writes.resize(flows_.size());
    for (size_t i = 0; i < flows_.size(); ++i) {
      sizes_.push_back(i == kNothing ? 0 : graph.tensor(i).elements());
      if (graph.tensor(i).has_fixed_values()) flows_[i].constant = i;
    }
    for (const size_t input : graph.inputs) flows_[input].source = input;
  }

  void run() {
    const InlinedGraph& graph = trace_.graph;
    for (size_t i = 0; i < graph.steps.size(); ++i) {
      const InlinedStep& step = graph.steps[i];
      if (step.outputs.empty()) continue;
      if (const auto experts = Experts::of(*step.graph, step.op))
        trace_.mixtures.push_back({i, *experts});
      const Flow flow = is_matrix_product(step.op) ? multiply(i) : pass_on(step);
      for (const size_t output : step.outputs) {
        if (output != kNothing) flows_[output] = flow;
      }
    }
    std::erase_if(trace_.attentions, [&](const auto& each) { return !sees_new_tokens(each); });
    for (const size_t output : graph.outputs) {
      const Flow& flow = flows_[output];
      trace_.output_layers.push_back(flow.layer);
      if (!flow.is_projected || flow.source == kNothing || sizes_[output] < sizes_[flow.source])
        continue;
      trace_.updates[flow.source].push_back(output);
    }
  }

 private:
  [[nodiscard]] size_t larger(size_t a, size_t b) const { return sizes_[b] > sizes_[a] ? b : a; }

  // Not so for attention to an encoder's output, which is only read.
  [[nodiscard]] bool sees_new_tokens(const Trace::Attention& attention) const {
    const Ints shape = trace_.graph.tensor(attention.weights).shape();
    return trace_.writes[attention.keys] > 0 ||
           std::cmp_greater(shape.at_or(shape.size() - 1, 0), attention.length);
  }

  Flow pass_on(const InlinedStep& step) {
    Flow result;
    bool is_constant = true;
    for (const size_t input : step.inputs) {
      if (input == kNothing) continue;
      const Flow& flow = flows_[input];
      is_constant &= flow.constant != kNothing;
      result.constant = larger(result.constant, flow.constant);
      result.source = larger(result.source, flow.source);
      result.layer = std::max(result.layer, flow.layer);
      result.is_projected |= flow.is_projected;
      if (std::pair(flow.stage, sizes_[flow.keys]) > std::pair(result.stage, sizes_[result.keys])) {
        result.stage = flow.stage;
        result.keys = flow.keys;
        result.head_size = flow.head_size;
        result.weights = flow.weights;
      }
    }
    if (is_constant) return result;
    result.constant = kNothing;
    if (std::ranges::any_of(step.inputs, [&](size_t input) {
          return flows_[input].is_projected && flows_[input].source != result.source;
        })) {
      ++trace_.writes[result.source];
    }
    const Op code = step.op.builtin();
    if (result.stage == Flow::Stage::kScores && (code == Op::SOFTMAX || code == Op::EXP)) {
      result.stage = Flow::Stage::kWeights;
      result.weights = step.outputs[0];
    }
    if (code == Op::EMBEDDING_LOOKUP) look_up(step, step.input(1), step.input(0));
    if (code == Op::GATHER || code == Op::GATHER_ND || code == Op::STABLEHLO_GATHER)
      look_up(step, step.input(0), step.input(1));
    return result;
  }

  void look_up(const InlinedStep& step, size_t table, size_t ids) {
    const int32_t rows = trace_.graph.tensor(table).shape().at_or(0, 0);
    if (flows_[table].constant == kNothing || rows <= 0 || sizes_[table] == 0) return;
    const uint64_t width = sizes_[table] / static_cast<uint64_t>(rows);
    trace_.lookups.push_back({flows_[table].constant,
                              flows_[ids].is_projected ? kNothing : flows_[ids].source,
                              sizes_[step.outputs[0]] / width, static_cast<uint64_t>(rows), width});
  }

  Flow multiply(size_t index) {
    const InlinedStep& step = trace_.graph.steps[index];
    size_t left = step.input(Role::kInput);
    size_t right = step.input(Role::kWeights);
    const uint64_t macs = own_macs(*step.graph, step.op).value_or(0);
    const uint64_t depth = macs / std::max<uint64_t>(sizes_[step.outputs[0]], 1);
    Flow result{.layer = std::max(flows_[left].layer, flows_[right].layer), .is_projected = true};
    if (depth == 0) return result;
    // Positions times frequencies, for a rotary embedding.
    if (depth == 1 && (flows_[left].constant != kNothing || flows_[right].constant != kNothing))
      return pass_on(step);

    if (flows_[left].constant != kNothing || flows_[right].stage == Flow::Stage::kWeights)
      std::swap(left, right);
    const Flow& first = flows_[left];
    const Flow& second = flows_[right];
    if (second.constant != kNothing) {
      trace_.projections.push_back({index, second.constant, result.layer, depth,
                                    sizes_[right] / depth, first.stage == Flow::Stage::kAttended});
    } else if (first.stage == Flow::Stage::kWeights) {
      trace_.attention_operands.push_back(right);
      if (first.keys == kNothing || second.source == kNothing) return result;
      trace_.attentions.push_back(
          {result.layer, first.keys, second.source, first.weights, first.head_size, depth});
      trace_.attention_operands.push_back(left);
      result.stage = Flow::Stage::kAttended;
      ++result.layer;
    } else {
      result.stage = Flow::Stage::kScores;
      result.keys = larger(second.source, first.source);
      result.head_size = depth;
    }
    return result;
  }

  Trace& trace_;
  std::vector<Flow> flows_;      // by value
  std::vector<uint64_t> sizes_;  // likewise, in elements
};

}  // namespace

Trace::Trace(InlinedGraph inlined) : graph(std::move(inlined)) { Tracer(*this).run(); }

size_t Trace::attending_layers() const {
  size_t layers = 0;
  for (const Attention& each : attentions) layers = std::max(layers, each.layer + 1);
  return layers;
}

std::vector<size_t> Trace::pruned_layer_outputs() const {
  const size_t layers = attending_layers();
  const auto extents = [&](size_t position) {
    const Ints shape = graph.tensor(graph.outputs[position]).shape();
    return std::vector<int32_t>(shape.begin(), shape.end());
  };
  const auto may_be_cache = [&](size_t position) {
    return graph.tensor(graph.outputs[position]).rank() == 4;
  };
  std::set<std::vector<int32_t>> earlier;
  for (size_t i = 0; i < output_layers.size(); ++i) {
    if (output_layers[i] < layers && may_be_cache(i)) earlier.insert(extents(i));
  }
  std::vector<size_t> found;
  for (size_t i = 0; i < output_layers.size(); ++i) {
    if (output_layers[i] == layers && may_be_cache(i) && earlier.contains(extents(i)))
      found.push_back(graph.outputs[i]);
  }
  return found;
}

}  // namespace tfa
