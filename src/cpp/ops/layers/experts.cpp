#include "ops/layers/experts.h"

#include <algorithm>

#include "schema/flexbuffer.h"

namespace tfa {
namespace {

// 0 if it is missing or no positive integer.
uint64_t count_option(const FlexValue& map, std::string_view key) {
  for (size_t i = 0; i < map.size(); ++i) {
    if (map.key(i) != key) continue;
    const FlexValue value = map[i];
    if (value.kind() == FlexValue::Kind::kUint) return value.unsigned_integer();
    if (value.kind() == FlexValue::Kind::kInt) return std::max<int64_t>(value.integer(), 0);
  }
  return 0;
}

}  // namespace

// The inputs are the tokens, the weights and the indices of their routes, the three matrices, each
// followed by its scales if it is quantized, and a factor for each expert.
std::optional<Experts> Experts::of(const Subgraph& graph, const Operator& op) {
  constexpr size_t kRouteIndices = 2;
  constexpr size_t kFirstMatrix = 3;
  if (!op.code().is_custom() || op.code().name != kExpertsOp) return std::nullopt;
  const bool has_scales = op.inputs().size() == 10;
  if (!has_scales && op.inputs().size() != 7) return std::nullopt;
  const std::optional<FlexValue> map = FlexValue::parse(graph.model().custom_options(op));
  if (!map || map->kind() != FlexValue::Kind::kMap) return std::nullopt;

  const uint64_t width = count_option(*map, "model_dim");
  const uint64_t hidden = count_option(*map, "hidden_dim");
  Experts experts{.count = count_option(*map, "num_experts"),
                  .routes = graph.input(op, kRouteIndices).elements(),
                  .matrix_size = saturating_mul(width, hidden)};
  const uint64_t expected = saturating_mul(experts.count, experts.matrix_size);
  if (expected == 0) return std::nullopt;
  const Tensor first = graph.input(op, kFirstMatrix);
  experts.is_packed = has_scales && first.type() == Type::INT8 && first.elements() != expected;
  const uint64_t stored = experts.is_packed ? expected - (expected / 2) : expected;
  size_t position = kFirstMatrix;
  for (Matrix& matrix : experts.matrices) {
    matrix.depth = &matrix == &experts.matrices.back() ? hidden : width;
    matrix.weights = position++;
    if (has_scales) matrix.scales = position++;
    const Tensor weights = graph.input(op, matrix.weights);
    if (!weights.has_fixed_values() || weights.elements() != stored) return std::nullopt;
  }
  return experts;
}

}  // namespace tfa
