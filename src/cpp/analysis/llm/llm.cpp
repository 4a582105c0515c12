#include "analysis/llm/llm.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tfa {
namespace {

using Figure = Llm::Figure;
using CacheShapes = std::set<std::vector<int32_t>>;

std::vector<int32_t> extents_of(const Tensor& tensor) {
  const Ints shape = tensor.shape();
  return {shape.begin(), shape.end()};
}

uint64_t last_extent(const Tensor& tensor) {
  return static_cast<uint64_t>(std::max(tensor.shape().at_or(tensor.rank() - 1, 0), 0));
}

Figure exact_quotient(uint64_t whole, uint64_t part) {
  return part != 0 && whole != 0 && whole % part == 0 ? Figure(whole / part) : std::nullopt;
}

// The value that all agree on.
Figure agreed(const std::set<Figure>& figures) {
  return figures.size() == 1 ? *figures.begin() : std::nullopt;
}

// Empty if the model takes too much work. Real decompositions are a few ops each.
std::vector<Trace> trace_entry_points(const Model& model) {
  std::set<size_t> entries;
  for (const fb::SignatureDef& each : model.signatures()) entries.insert(each.subgraph_index());
  if (entries.empty()) entries.insert(0);
  uint64_t work_left = (64 * model.item_count()) + 4096;
  std::vector<Trace> traces;
  for (const size_t index : entries) {
    if (!model.has_subgraph(index)) continue;
    std::optional<InlinedGraph> graph = InlinedGraph::of(model.subgraphs()[index], work_left);
    if (!graph) return {};
    traces.emplace_back(std::move(*graph));
  }
  return traces;
}

// Spares other models the trace.
bool may_attend_to_cache(const Model& model) {
  const auto has_softmax = [](const OpCode& code) {
    return code.builtin == Op::SOFTMAX || code.builtin == Op::EXP;
  };
  const auto takes_cache = [](const Subgraph& graph) {
    const Ints inputs = graph.inputs();
    return inputs.size() > 1 &&
           std::ranges::any_of(inputs, [&](int32_t i) { return graph.tensor(i).rank() > 2; });
  };
  return std::ranges::any_of(model.op_codes(), has_softmax) &&
         std::ranges::any_of(model.subgraphs(), takes_cache);
}

// The width of the matrices that take attention's result back to the residual stream.
Figure find_hidden_size(const Trace& trace) {
  Figure size;
  for (const Trace::Projection& each : trace.projections) {
    if (each.reads_attention) size = std::max(size, Figure(each.channels));
  }
  return size;
}

// Positions may have a table too. That of tokens is as long as the head, or else the longest.
const Trace::Lookup* token_table(const Trace& trace, uint64_t hidden_size, Figure logits) {
  const Trace::Lookup* best = nullptr;
  const auto rank = [&](const Trace::Lookup& each) {
    return std::pair(each.rows == logits, each.rows);
  };
  for (const Trace::Lookup& each : trace.lookups) {
    if (each.ids == InlinedGraph::kAbsent) continue;
    if (each.width == hidden_size && (best == nullptr || rank(each) > rank(*best))) best = &each;
  }
  return best;
}

// An entry point that takes tokens, or their embeddings, and a cache.
struct Pass {
  static std::optional<Pass> of(const Trace& trace, uint64_t hidden_size, Figure logits,
                                const CacheShapes& cache_shapes) {
    Pass pass{&trace};
    const InlinedGraph& graph = trace.graph;
    for (const Trace::Attention& each : trace.attentions)
      pass.caches.insert({each.keys, each.values});
    // A prefill without logits writes the last layer's cache, and never reads it.
    for (const auto& [state, outputs] : trace.updates) {
      if (cache_shapes.contains(extents_of(graph.tensor(state)))) pass.caches.insert(state);
    }
    const auto embeddings = std::ranges::find_if(graph.inputs, [&](size_t input) {
      const Tensor tensor = graph.tensor(input);
      return tensor.rank() == 3 && last_extent(tensor) == hidden_size &&
             !pass.caches.contains(input);
    });
    pass.table = token_table(trace, hidden_size, logits);
    if (pass.table != nullptr && pass.table->rows != logits && embeddings != graph.inputs.end())
      pass.table = nullptr;
    if (pass.caches.empty() || (pass.table == nullptr && embeddings == graph.inputs.end()))
      return std::nullopt;
    pass.input = pass.table != nullptr ? pass.table->ids : *embeddings;
    const Tensor input = graph.tensor(pass.input);
    const uint64_t rows = input.elements() / (pass.table != nullptr ? 1 : hidden_size);
    if (rows == 0) return std::nullopt;
    if (input.rank() > 1) pass.batch = static_cast<uint64_t>(std::max(input.shape()[0], 1));
    pass.tokens = rows / pass.batch;
    pass.is_dynamic = input.is_dynamic();
    return pass;
  }

  [[nodiscard]] size_t subgraph() const { return trace->graph.values[0].graph->index(); }

  const Trace* trace;
  std::set<size_t> caches = {};
  const Trace::Lookup* table = nullptr;
  size_t input = InlinedGraph::kAbsent;
  uint64_t batch = 1;
  uint64_t tokens = 0;
  bool is_dynamic = false;
};

// How many positions the cache holds: those that are weighed, less any that are appended to it.
Figure cache_length(const Pass& pass, const Trace::Attention& attention) {
  const Ints shape = pass.trace->graph.tensor(attention.keys).shape();
  for (const uint64_t length : {attention.length, attention.length - pass.tokens}) {
    if (std::ranges::any_of(shape, [&](int32_t size) { return std::cmp_equal(size, length); }))
      return length;
  }
  return std::nullopt;
}

// The length of the longest cache.
Figure context_of(const Pass& pass) {
  Figure longest;
  for (const Trace::Attention& each : pass.trace->attentions) {
    const Figure length = cache_length(pass, each);
    if (!length || pass.trace->graph.tensor(each.keys).is_dynamic()) return std::nullopt;
    longest = std::max(longest, length);
  }
  return longest;
}

Figure cached_heads(const Pass& pass, const Trace::Attention& attention) {
  const Tensor keys = pass.trace->graph.tensor(attention.keys);
  // One tensor may hold several layers, or both keys and values.
  if (keys.rank() > 4 || attention.keys == attention.values ||
      pass.trace->writes[attention.keys] > 1)
    return std::nullopt;
  const uint64_t head =
      saturating_mul(cache_length(pass, attention).value_or(0), attention.head_size);
  return exact_quotient(keys.elements(), saturating_mul(head, pass.batch));
}

Figure cache_bytes(const Pass& pass) {
  uint64_t bytes = 0;
  for (const size_t cache : pass.caches) {
    const Tensor tensor = pass.trace->graph.tensor(cache);
    if (tensor.is_dynamic()) return std::nullopt;
    bytes = saturating_add(bytes, tensor.dense_bytes());
  }
  return bytes;
}

void measure_attention(const Pass& pass, Llm& llm) {
  const Trace& trace = *pass.trace;
  // A layer's heads may be computed one by one, so each softmax and each cache adds to them.
  struct Layer {
    std::map<size_t, Figure> heads, kv_heads;
  };
  std::map<size_t, Layer> layers;
  std::set<Figure> head_sizes;
  std::set<size_t> attended;
  for (const Trace::Attention& each : trace.attentions) {
    const Tensor weights = trace.graph.tensor(each.weights);
    layers[each.layer].heads[each.weights] = exact_quotient(
        weights.elements(), saturating_mul(last_extent(weights), pass.batch * pass.tokens));
    layers[each.layer].kv_heads[each.keys] = cached_heads(pass, each);
    head_sizes.insert(each.head_size);
    attended.insert({each.keys, each.values});
  }
  const auto of_every_layer = [&](std::map<size_t, Figure> Layer::* parts) {
    std::set<Figure> sums;
    for (const auto& [index, layer] : layers) {
      Figure sum = 0;
      for (const auto& [value, part] : layer.*parts)
        sum = sum && part ? Figure(saturating_add(*sum, *part)) : std::nullopt;
      sums.insert(sum);
    }
    return agreed(sums);
  };
  llm.heads = of_every_layer(&Layer::heads);
  llm.kv_heads = of_every_layer(&Layer::kv_heads);
  llm.head_size = agreed(head_sizes);
  llm.context = context_of(pass);
  // Other state belongs to layers of another kind, which cannot be counted. An input that
  // reaches many outputs is no state, but a rotation of the keys.
  const bool has_pruned_layer = !trace.pruned_layer_outputs().empty();
  const auto is_other_state = [&](const auto& update) {
    const auto& [input, outputs] = update;
    if (has_pruned_layer && pass.caches.contains(input)) return false;
    return outputs.size() == 1 && input != pass.input && !attended.contains(input) &&
           trace.graph.tensor(input).rank() > 2;
  };
  llm.kv_cache_bytes = cache_bytes(pass);
  if (std::ranges::any_of(trace.updates, is_other_state)) return;
  llm.layers = layers.size() + (has_pruned_layer ? 1 : 0);
  // Where the runtime writes the cache, the graph does not use the pruned layer's at all.
  if (has_pruned_layer && pass.caches.size() == attended.size()) llm.kv_cache_bytes.reset();
}

// Each parameter once, but of a table that is only looked up, the rows that are picked, and of
// experts, those that are active.
uint64_t weight_bytes_read(const Trace& trace) {
  const InlinedGraph& graph = trace.graph;
  const Model& model = graph.values[0].graph->model();
  const auto key = [&](size_t value) { return constant_key(model, graph.tensor(value)); };
  const auto whole = [&](size_t value) {
    return constant_bytes(*graph.values[value].graph, graph.tensor(value));
  };
  std::map<ConstantKey, uint64_t> read;
  for (size_t i = 0; i < graph.values.size(); ++i) {
    if (is_parameter(graph.tensor(i))) read[key(i)] = whole(i);
  }
  std::map<ConstantKey, uint64_t> picked;
  for (const Trace::Lookup& each : trace.lookups) {
    uint64_t& rows = picked[key(each.table)];
    rows = std::min(saturating_add(rows, each.picked), each.rows);
    read[key(each.table)] = whole(each.table) / each.rows * rows;
  }
  for (const Trace::Mixture& each : trace.mixtures) {
    const Experts& experts = each.experts;
    const auto read_active = [&](size_t position) {
      const size_t value = graph.steps[each.step].input(position);
      read[key(value)] = whole(value) / experts.count * std::min(experts.routes, experts.count);
    };
    for (const Experts::Matrix& matrix : experts.matrices) {
      read_active(matrix.weights);
      if (matrix.scales) read_active(*matrix.scales);
    }
  }
  for (const Trace::Projection& each : trace.projections)
    read[key(each.weights)] = whole(each.weights);
  uint64_t bytes = 0;
  for (const auto& [constant, part] : read) bytes = saturating_add(bytes, part);
  return bytes;
}

void add_tables(const Trace& trace, uint64_t hidden_size, Figure vocabulary, Recipe& recipe) {
  for (const Trace::Lookup& each : trace.lookups) {
    const InlinedGraph::Value& table = trace.graph.values[each.table];
    if (each.ids == InlinedGraph::kAbsent) {
      if (table.tensor().rank() > 2) recipe.add(WeightRole::kMlp, table);
    } else if (each.width == hidden_size || (each.rows == vocabulary && each.width > 1)) {
      recipe.add(WeightRole::kEmbedding, table);
    }
  }
}

// Adds the matrices to the recipe, and returns the number of logits.
Figure add_projections(const Trace& trace, uint64_t hidden_size, Recipe& recipe) {
  const std::vector<WeightRole> roles = roles_of_projections(trace, hidden_size);
  uint64_t logits = 0;
  for (size_t i = 0; i < roles.size(); ++i) {
    const Trace::Projection& each = trace.projections[i];
    recipe.add(roles[i], trace.graph.values[each.weights]);
    if (roles[i] == WeightRole::kHead) logits = saturating_add(logits, each.channels);
  }
  for (const Trace::Mixture& each : trace.mixtures) recipe.add_experts(trace.graph, each);
  return only_if(logits != 0, logits);
}

void measure_token(const Pass& decode, const GraphCost& cost, Llm& llm) {
  llm.decode_subgraph = decode.subgraph();
  // Behind a branch or a loop, what runs depends on the token.
  const bool is_straight = std::ranges::none_of(decode.trace->graph.steps, [](const auto& step) {
    return step.op.code().calls_subgraphs && step.op.facts().category == OpCategory::kControl;
  });
  if (!is_straight || !llm.kv_cache_bytes || cost.has_uncounted) return;
  llm.macs_per_token = cost.macs / decode.batch;
  llm.bytes_per_token =
      saturating_add(weight_bytes_read(*decode.trace), *llm.kv_cache_bytes) / decode.batch;
}

// The one with the most attentions, of those the fewest tokens, and then the longest cache.
const Trace* fullest(const std::vector<Trace>& traces) {
  const auto rank = [](const Trace& trace) {
    if (trace.attentions.empty()) return std::tuple<size_t, uint64_t, uint64_t>();
    uint64_t longest = 0;
    for (const Trace::Attention& each : trace.attentions) longest = std::max(longest, each.length);
    const Tensor weights = trace.graph.tensor(trace.attentions.back().weights);
    const uint64_t queries = weights.elements() / std::max<uint64_t>(last_extent(weights), 1);
    return std::tuple(trace.attending_layers(), kSaturated - queries, longest);
  };
  const auto best = std::ranges::max_element(traces, {}, rank);
  return best == traces.end() ? nullptr : &*best;
}

}  // namespace

std::optional<Llm> Llm::find(const Model& model, const Cost& cost) {
  if (!may_attend_to_cache(model)) return std::nullopt;
  const std::vector<Trace> traces = trace_entry_points(model);
  const Trace* main = fullest(traces);
  if (main == nullptr || main->attentions.empty()) return std::nullopt;
  const uint64_t hidden = find_hidden_size(*main).value_or(0);
  if (hidden == 0) return std::nullopt;

  Llm llm;
  const Figure logits = add_projections(*main, hidden, llm.recipe);
  CacheShapes shapes;
  for (const Trace& trace : traces) {
    for (const Trace::Attention& each : trace.attentions) {
      shapes.insert(extents_of(trace.graph.tensor(each.keys)));
      shapes.insert(extents_of(trace.graph.tensor(each.values)));
    }
  }
  const std::optional<Pass> pass = Pass::of(*main, hidden, logits, shapes);
  if (!pass) return std::nullopt;
  llm.hidden_size = hidden;
  llm.takes_embeddings = pass->table == nullptr;
  llm.vocabulary = logits;
  if (pass->table != nullptr)
    llm.vocabulary = only_if(!logits || logits == pass->table->rows, pass->table->rows);
  add_tables(*main, hidden, llm.vocabulary, llm.recipe);
  measure_attention(*pass, llm);
  if (pass->tokens == 1) measure_token(*pass, cost.graphs[pass->subgraph()], llm);

  for (const Trace& trace : traces) {
    const std::optional<Pass> each = Pass::of(trace, hidden, logits, shapes);
    if (!each) continue;
    for (const size_t cache : each->caches)
      llm.cache_inputs[each->subgraph()].push_back(trace.graph.values[cache].index);
    if (each->tokens > 1 && !each->is_dynamic) llm.prefill_lengths.insert(each->tokens);
    // A prefill that skips the last layer may never attend to the longest cache.
    if (trace.attending_layers() < main->attending_layers()) continue;
    if (const Figure length = context_of(*each)) llm.context_lengths.insert(*length);
  }
  llm.placeholders = find_placeholders(model);
  return llm;
}

bool Llm::add_embedder(const Model& embedder) {
  if (!takes_embeddings || !hidden_size) return false;
  const std::vector<Trace> traces = trace_entry_points(embedder);
  const Trace* decode = nullptr;
  const Trace::Lookup* table = nullptr;
  for (const Trace& trace : traces) {
    const Trace::Lookup* found = token_table(trace, *hidden_size, vocabulary);
    if (found == nullptr || !trace.attentions.empty()) continue;
    if (table != nullptr && table->picked <= found->picked) continue;
    decode = &trace;
    table = found;
  }
  if (table == nullptr) return false;
  if (!vocabulary) vocabulary = table->rows;
  add_tables(*decode, *hidden_size, vocabulary, recipe);
  if (bytes_per_token) {
    const uint64_t read = weight_bytes_read(*decode) / std::max<uint64_t>(table->picked, 1);
    bytes_per_token = saturating_add(*bytes_per_token, read);
  }
  return true;
}

}  // namespace tfa
