// What ML Drift asks of each op before it claims it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/rule_table.h"
#include "targets/gpu/common.h"

namespace tfa::mldrift {

using gpu::is_vector;
using gpu::Layout;
using gpu::unless_shapes;

// Of the operands that are not constants.
struct Types {
  TypeSet inputs;
  TypeSet outputs;

  constexpr Types operator|(Types other) const {
    return {inputs | other.inputs, outputs | other.outputs};
  }
};

inline constexpr Types kUsual{kF16Or32 | kQ8 | kBool | kI4 | kI2, kF16Or32 | kQ8};
inline constexpr Types kWithIndices = kUsual | Types{kI32, {}};

struct OpRule {
  std::vector<Op> ops;
  int32_t newest_version = gpu::kNoLimit;
  gpu::Computed computed = {};
  Types types = kUsual;
  NodeCheck check = nullptr;
  std::string_view name = {};
  bool reads_channel_scales = false;  // of its second input, even if that is computed
};

std::vector<OpRule> builtin_rules();
// Composites and custom ops.
std::vector<OpRule> named_rules();

// The classic delegate's check of this op, which ML Drift calls too.
Obstacle classic(const Node& n);
Obstacle one_scale(const Tensor& tensor);
// Whether the delegate can copy the tensor as floats while it builds its graph.
bool is_readable(const Tensor& tensor);

inline bool stands_for_floats(const Tensor& tensor) {
  return is(tensor, kF16Or32) || (is(tensor, kQ8 | kI4) && has_scales(tensor));
}

}  // namespace tfa::mldrift
