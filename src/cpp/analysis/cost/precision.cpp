#include "analysis/cost/precision.h"

#include <algorithm>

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

struct Survey {
  void add(const Subgraph& graph) {
    const Conversions conversions(graph);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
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
}

}  // namespace tfa
