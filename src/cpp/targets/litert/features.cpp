// Quantizers write low op versions for new kinds of weights, so these dates come from running
// small models on old releases. docs/validation.md has the method.
#include "targets/litert/features.h"

#include "schema/type_set.h"
#include "targets/litert/old_ranks.h"

namespace tfa::litert {
namespace {

using Scaling = Quantization::Kind;

constexpr RuntimeVersion two(uint32_t minor) { return {{2, minor, 0}}; }

constexpr std::pair<TypeSet, Feature> kTypeDates[] = {
    {kC128, {"tensor type COMPLEX128", two(4)}},
    {kU32, {"tensor type UINT32", two(5)}},
    {kU64, {"tensor type UINT64", two(5)}},
    {kResource, {"tensor type RESOURCE", two(5)}},
    {TypeSet(Type::VARIANT), {"tensor type VARIANT", two(5)}},
    {kU16, {"tensor type UINT16", two(9)}},
    {kI4, {"tensor type INT4", two(12)}},
    {kBf16, {"tensor type BFLOAT16", two(17)}},
    {kI2, {"tensor type INT2", two(21)}},
    {kU4, {"tensor type UINT4", two(21)}},
    {kF8, {"tensor type FLOAT8", two(23)}},
};
constexpr Feature kMultiAxis{"multi-axis quantization", std::nullopt};

constexpr std::string_view kZeros = "An older runtime that loads it silently returns zeros";
constexpr std::string_view kWrong = "An older runtime that loads it silently returns wrong values";

struct WeightsDate {
  Op op;
  TypeSet output = kAnyType;
  TypeSet weights = kAnyType;
  std::optional<Scaling> scaling = std::nullopt;  // empty for any
  Feature feature;
};

// The first row that fits counts.
// clang-format off
constexpr WeightsDate kWeightsDates[] = {
    {.op = Op::FULLY_CONNECTED, .scaling = Scaling::kBlockwise,
     .feature = {"FULLY_CONNECTED with blockwise scales", two(21),
         "An older runtime that loads it silently returns zeros or wrong values, or crashes"}},
    {.op = Op::FULLY_CONNECTED, .output = kF32, .weights = kI8, .scaling = Scaling::kPerChannel,
     .feature = {"float FULLY_CONNECTED with per-channel INT8 weights", two(16), kZeros}},
    {.op = Op::FULLY_CONNECTED, .output = kF32, .weights = kI4, .scaling = Scaling::kPerChannel,
     .feature = {"float FULLY_CONNECTED with per-channel INT4 weights", two(14), kZeros}},
    {.op = Op::FULLY_CONNECTED, .output = kI8, .weights = kI8, .scaling = Scaling::kPerChannel,
     .feature = {"INT8 FULLY_CONNECTED with per-channel weights", two(10), kZeros}},
    {.op = Op::FULLY_CONNECTED, .output = kI8, .weights = kI4, .scaling = Scaling::kPerChannel,
     .feature = {"INT8 FULLY_CONNECTED with per-channel INT4 weights", two(19)}},
    {.op = Op::FULLY_CONNECTED, .weights = kI4,
     .feature = {"FULLY_CONNECTED with INT4 weights", two(13)}},
    {.op = Op::CONV_2D, .output = kF32, .weights = kI4,
     .feature = {"float CONV_2D with INT4 weights", two(19), kWrong}},
    {.op = Op::EMBEDDING_LOOKUP, .output = kF32, .scaling = Scaling::kBlockwise,
     .feature = {"EMBEDDING_LOOKUP with blockwise scales", two(20),
         "Runtimes 2.18 and 2.19 silently return zeros"}},
    {.op = Op::EMBEDDING_LOOKUP, .output = kF32, .weights = kI4,
     .feature = {"EMBEDDING_LOOKUP of INT4 values", two(18)}},
    {.op = Op::EMBEDDING_LOOKUP, .output = kF32, .weights = kI8, .scaling = Scaling::kPerChannel,
     .feature = {"EMBEDDING_LOOKUP with per-channel scales", two(18), kZeros}},
    {.op = Op::DEQUANTIZE, .weights = kI4, .feature = {"DEQUANTIZE of INT4 values", two(18)}},
    {.op = Op::DEQUANTIZE, .weights = kI8, .scaling = Scaling::kPerChannel,
     .feature = {"DEQUANTIZE with per-channel scales", two(7), kWrong}},
};
// clang-format on

const Feature* feature_of(const Subgraph& graph, const Operator& op) {
  for (const WeightsDate& row : kWeightsDates) {
    if (row.op != op.builtin()) continue;
    const Tensor weights = graph.input(op, row.op == Op::DEQUANTIZE ? 0 : 1);
    if (row.weights.has(weights.type()) && row.output.has(graph.output(op).type()) &&
        (!row.scaling || row.scaling == weights.quantization().kind())) {
      return &row.feature;
    }
  }
  return rank_feature(graph, op);
}

}  // namespace

std::vector<FeatureUse> feature_uses(const Model& model) {
  std::vector<FeatureUse> uses;
  TypeSet seen;
  bool has_multi_axis = false;
  bool has_unknown_type = false;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (!has_multi_axis && tensor.quantization().kind() == Scaling::kMultiAxis) {
        has_multi_axis = true;
        uses.push_back({&kMultiAxis, graph.index(), i, false});
      }
      if (!has_unknown_type && !is_known(tensor.type())) {
        has_unknown_type = true;
        uses.push_back({&kUnknownType, graph.index(), i, false});
      }
      if (seen.has(tensor.type())) continue;
      seen = seen | TypeSet(tensor.type());
      for (const auto& [types, feature] : kTypeDates) {
        if (types.has(tensor.type())) uses.push_back({&feature, graph.index(), i, false});
      }
    }
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Feature* feature = feature_of(graph, graph.op(i));
      if (feature != nullptr) uses.push_back({feature, graph.index(), i, true});
    }
  }
  return uses;
}

std::optional<Op> misread_as(const Model& model, size_t op_code) {
  const auto narrow =
      static_cast<Op>(tables(model.raw().operator_codes())[op_code].deprecated_builtin_code());
  if (narrow == model.op_code(op_code).builtin || !is_known(narrow) ||
      narrow == Op::PLACEHOLDER_FOR_GREATER_OP_CODES) {
    return std::nullopt;
  }
  return narrow;
}

}  // namespace tfa::litert
