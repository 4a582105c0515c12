#include "analysis/cost/precision.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/conversions.h"

namespace tfa {
namespace {

bool computes_in_integers(Scheme scheme) {
  return scheme == Scheme::kFullInt8 || scheme == Scheme::kFullUint8 || scheme == Scheme::k16x8;
}

// Unknown for types that say nothing, such as indices.
Scheme scheme_of_activation(const Tensor& tensor) {
  using enum Scheme;
  if (!tensor.exists()) return kUnknown;
  if (is_float(tensor.type())) return type_facts(tensor.type()).bits == 16 ? kFloat16 : kFloat32;
  if (!tensor.quantization().is_quantized()) return kUnknown;
  switch (tensor.type()) {
    case Type::INT8: return kFullInt8;
    case Type::UINT8: return kFullUint8;
    case Type::INT16: return k16x8;
    default: return kUnknown;
  }
}

Scheme scheme_of_float_layer(Type weights, bool is_dequantized) {
  using enum Scheme;
  const uint8_t bits = type_facts(weights).bits;
  if (is_float(weights) && bits != 8) return bits == 16 ? kFloat16 : kFloat32;
  if (is_float(weights)) return kWeightOnlyFloat8;
  if (!is_dequantized) return kDynamicRange;
  if (bits < 8) return bits == 4 ? kWeightOnlyInt4 : kWeightOnlyInt2;
  return bits == 8 ? kWeightOnlyInt8 : kWeightOnlyInt16;
}

enum class Storage : uint8_t { kFloat32, kFloat16, kQuantized };

Storage storage_kind(Scheme scheme) {
  if (scheme == Scheme::kFloat32) return Storage::kFloat32;
  return scheme == Scheme::kFloat16 ? Storage::kFloat16 : Storage::kQuantized;
}

// None for what is no matrix, filter or table of weights: a bias, indices or text.
std::optional<Storage> storage_kind(const Tensor& tensor) {
  if (!tensor.has_fixed_values() || tensor.rank() < 2) return std::nullopt;
  const uint8_t bits = type_facts(tensor.type()).bits;
  const bool is_index_or_text = bits > 16 || bits == 0 || tensor.type() == Type::BOOL;
  if (is_index_or_text && !is_float(tensor.type())) return std::nullopt;
  return storage_kind(scheme_of_float_layer(tensor.type(), /*is_dequantized=*/true));
}

using Amounts = std::map<Storage, uint64_t>;

// The weights by their storage. Shared ones count once.
struct WeightsByStorage {
  void add(const Subgraph& graph, const Conversions& conversions, const Operator& op) {
    // What is added or multiplied elementwise is a mask or a table of positions.
    const OpCategory category = op.facts().category;
    if (category == OpCategory::kMath || category == OpCategory::kConversion) return;
    for (const int32_t operand : op.inputs()) {
      const Tensor tensor = graph.tensor(conversions.source(operand));
      const std::optional<Storage> storage = storage_kind(tensor);
      if (!storage) continue;
      if (storage == Storage::kFloat32 && !op.facts().roles.has(Role::kWeights)) {
        ++float_tables[op.code().name];
      }
      if (!seen.emplace(tensor.buffer().owner, tensor.raw().external_buffer()).second) continue;
      bytes[*storage] = saturating_add(bytes[*storage], tensor.dense_bytes());
      values[*storage] = saturating_add(values[*storage], tensor.elements());
    }
  }

  Amounts bytes, values;
  std::set<std::pair<uint32_t, uint32_t>> seen;
  std::map<std::string_view, size_t> float_tables;  // by the name of an op that is no layer
};

// The largest of the other kinds, if `expected` has under half.
std::optional<Precision::Share> outweighing(Amounts amounts, Storage expected,
                                            std::string_view unit) {
  constexpr std::string_view kNames[] = {"float32", "float16", "quantized"};
  uint64_t total = 0;
  for (const auto& each : amounts) total = saturating_add(total, each.second);
  if (total - amounts[expected] <= amounts[expected]) return std::nullopt;
  amounts.erase(expected);
  const auto& [storage, most] =
      *std::ranges::max_element(amounts, {}, [](const auto& each) { return each.second; });
  const double share = static_cast<double>(most) / static_cast<double>(total);
  return {{kNames[static_cast<size_t>(storage)], static_cast<int>(100 * share), unit}};
}

struct Survey {
  void add(const Subgraph& graph) {
    const Conversions conversions(graph);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      weights.add(graph, conversions, op);
      if (const auto experts = Experts::of(graph, op)) add_experts(graph, op, *experts);
      const OpCategory category = op.facts().category;
      if (category >= OpCategory::kConversion || graph.output(op).compression() != nullptr)
        continue;
      Scheme scheme = scheme_of_activation(graph.output(op));
      if (scheme == Scheme::kUnknown) continue;
      ++activations[scheme];
      if (!computes_in_integers(scheme)) ++float_ops[op.code().name];
      if (!op.facts().roles.has(Role::kWeights)) continue;
      const Tensor stored = graph.tensor(conversions.source(op.input(Role::kWeights)));
      if (stored.has_fixed_values()) ++formats[WeightFormat(stored)];

      if (computes_in_integers(scheme)) {
        // An 8-bit layer may widen its output.
        const Scheme of_input = scheme_of_activation(graph.input(op, Role::kInput));
        if (computes_in_integers(of_input)) scheme = of_input;
      } else {
        if (!stored.has_fixed_values()) continue;
        const bool is_dequantized = graph.input(op, Role::kWeights).type() != stored.type();
        scheme = scheme_of_float_layer(stored.type(), is_dequantized);
      }
      ++(category == OpCategory::kLayer ? layers : lookups)[scheme];
      if (scheme == Scheme::kFloat32) ++float_layers[op.code().name];
    }
  }

  void add_experts(const Subgraph& graph, const Operator& op, const Experts& experts) {
    const WeightFormat format(graph, op, experts, experts.matrices[0]);
    const Scheme scheme = scheme_of_float_layer(format.type, /*is_dequantized=*/true);
    ++formats[format];
    ++layers[scheme];
    if (scheme == Scheme::kFloat32) ++float_layers[op.code().name];
  }

  WeightsByStorage weights;
  std::map<Scheme, size_t> layers, lookups, activations;
  std::map<WeightFormat, size_t> formats;
  std::map<std::string_view, size_t> float_layers, float_ops;  // by op name
};

}  // namespace

std::string_view scheme_name(Scheme scheme) {
  constexpr std::string_view kNames[] = {"unknown",
                                         "mixed",
                                         "float32",
                                         "float16",
                                         "weight-only float8",
                                         "weight-only int2",
                                         "weight-only int4",
                                         "weight-only int8",
                                         "weight-only int16",
                                         "dynamic range",
                                         "full int8",
                                         "full uint8",
                                         "16x8"};
  return kNames[static_cast<size_t>(scheme)];
}

WeightFormat::WeightFormat(const Tensor& weights) : type(weights.type()), granularity("none") {
  const Quantization quantization = weights.quantization();
  if (quantization.is_quantized()) granularity = quantization.kind_name();
  if (const int32_t size = quantization.blocks().size; size > 0) block_size = size;
}

WeightFormat::WeightFormat(const Subgraph& graph, const Operator& op, const Experts& experts,
                           const Experts::Matrix& matrix)
    : WeightFormat(graph.input(op, matrix.weights)) {
  if (!matrix.scales) return;
  // The kernel takes the scales from an operand, whatever the tensor says of itself.
  const uint64_t scales = std::max<uint64_t>(graph.input(op, *matrix.scales).elements(), 1);
  const uint64_t each = saturating_mul(experts.count, experts.matrix_size) / scales;
  if (experts.is_packed) type = Type::INT4;
  block_size = only_if(each < matrix.depth, static_cast<int32_t>(each));
  granularity = block_size ? "blockwise" : "per-channel";
}

Precision::Precision(const Model& model) {
  Survey survey;
  for (const Subgraph& graph : model.subgraphs()) survey.add(graph);
  formats = survey.formats;
  layers = survey.layers.empty() ? survey.lookups : survey.layers;
  std::map<Scheme, size_t> schemes = layers.empty() ? survey.activations : layers;
  if (schemes.empty()) return;

  const bool has_integer = std::ranges::any_of(
      schemes, [](const auto& entry) { return computes_in_integers(entry.first); });
  // Converters leave the weights of small layers as they are, and a few float ops that are not
  // layers do not make a model mixed.
  if ((!has_integer || layers.empty()) && schemes.size() > 1) schemes.erase(Scheme::kFloat32);
  verdict = schemes.size() == 1 ? schemes.begin()->first : Scheme::kMixed;
  if (verdict != Scheme::kFloat32) float_ops = has_integer ? survey.float_ops : survey.float_layers;
  if (verdict == Scheme::kMixed) return;

  // Layers that were skipped, and tables, may be few and still be most of the model. Bytes are the
  // stricter measure, and suit the verdicts that promise integers throughout.
  WeightsByStorage& weights = survey.weights;
  outweighed_by = has_integer ? outweighing(weights.bytes, storage_kind(verdict), "bytes")
                              : outweighing(weights.values, storage_kind(verdict), "values");
  if (!outweighed_by) return;
  if (verdict != Scheme::kFloat32) float_ops.merge(weights.float_tables);
  verdict = Scheme::kMixed;
}

}  // namespace tfa
