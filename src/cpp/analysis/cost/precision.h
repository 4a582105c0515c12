// The one-line verdict on how a model is quantized.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "model/model.h"
#include "ops/layers/experts.h"

namespace tfa {

// How a layer, or a whole model, stores its weights and computes.
enum class Scheme : uint8_t {
  kUnknown,
  kMixed,
  kFloat32,
  kFloat16,
  kWeightOnlyFloat8,
  kWeightOnlyInt2,
  kWeightOnlyInt4,
  kWeightOnlyInt8,
  kWeightOnlyInt16,
  kDynamicRange,
  kFullInt8,
  kFullUint8,
  k16x8,
};

std::string_view scheme_name(Scheme scheme);

// How a tensor of weights is stored.
struct WeightFormat {
  explicit WeightFormat(const Tensor& weights);
  WeightFormat(const Subgraph& graph, const Operator& op, const Experts& experts,
               const Experts::Matrix& matrix);

  Type type;
  std::string_view granularity;  // of its scales
  std::optional<int32_t> block_size;

  auto operator<=>(const WeightFormat&) const = default;
};

struct Precision {
  explicit Precision(const Model& model);

  Scheme verdict = Scheme::kUnknown;
  // Set if the verdict is mixed only because most of the weights are not as the layers suggest.
  struct Share {
    std::string_view storage;  // "float32", "float16" or "quantized"
    int percent = 0;
    std::string_view unit;  // "bytes" or "values"
  };
  std::optional<Share> outweighed_by;
  std::map<Scheme, size_t> layers;         // how many there are of each
  std::map<WeightFormat, size_t> formats;  // likewise, of those with constant weights
  // By op name. In an integer model, all that compute in float; where only weights are
  // compressed, the layers whose weights are not.
  std::map<std::string_view, size_t> float_ops;
};

}  // namespace tfa
