// What the classic GPU delegate and ML Drift do alike.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "targets/gpu/layout.h"
#include "targets/kit/op_checks.h"
#include "targets/kit/scaling.h"

namespace tfa::gpu {

inline constexpr int32_t kNoLimit = std::numeric_limits<int32_t>::max();

// How many inputs may be other than constants.
struct Computed {
  size_t least = 0;
  size_t most = kNoLimit;
};

inline constexpr Computed kOne{1, 1};
inline constexpr Computed kOneOrTwo{1, 2};
inline constexpr Computed kTwo{2, 2};

// The reason ends in the shapes, as "([4, 2] and [1, 4, 2])". Like causes fold without them.
template <typename... Tensors>
Obstacle unless_shapes(bool is_fine, std::string_view gist, const Tensor& first,
                       const Tensors&... more) {
  if (is_fine) return {};
  std::string shapes = concat(Bracketed{first.shape()});
  ((shapes += concat(" and ", Bracketed{more.shape()})), ...);
  return {.reason = concat(gist, " (", shapes, ')'), .gist = gist};
}

inline bool is_computed(const Tensor& tensor) { return tensor.exists() && !tensor.is_constant(); }
size_t computed_inputs(const Node& n);

template <size_t kPosition>
Obstacle computed(const Node& n) {
  if (!n.stored(kPosition).is_constant()) return {};
  return {concat(n.in(kPosition).name, " is a constant")};
}

// An op of the delegate's own graph cannot read one tensor twice.
Obstacle distinct(const Node& n, size_t first, size_t second);
Obstacle packed_once(const Node& n);   // of a PACK
Obstacle alpha_fits(const Node& n);    // of a PRELU
Obstacle branches_fit(const Node& n);  // of a SELECT

Obstacle limits_obstacle(const Node& n, int32_t newest_version, Computed limits);
Obstacle too_many_dimensions(const Tensor& tensor);
Obstacle unsupported_type(const Tensor& tensor, bool is_input);

// Each DEQUANTIZE of a float16 constant.
Conversions unpackers(const Subgraph& graph);

// Asks `obstacle_of` about each other op. It sees the constants in place of what they unpack to.
std::vector<Obstacle> judge_ops(const Subgraph& graph, NodeCheck obstacle_of);

}  // namespace tfa::gpu
