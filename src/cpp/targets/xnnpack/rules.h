// What the XNNPACK delegate asks of each op.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/rule_table.h"
#include "targets/kit/node.h"

namespace tfa::xnnpack {

inline constexpr size_t kMostDimensions = 6;
inline constexpr std::string_view kAttention = "odml.scaled_dot_product_attention";
inline constexpr TypeSet kReal = kF16Or32 | kQ8;
inline constexpr TypeSet kNarrow = kI4 | kI2;

enum class Source : uint8_t {
  kAny,
  kStored,   // a constant in the file
  kWeights,  // that, or what DEQUANTIZE and DENSIFY make of one
};

inline constexpr int kNoAxis = -1;
inline constexpr int kAnyAxis = -2;

struct Operand {
  TypeSet types = {};  // none: anything goes
  size_t min_rank = 0;
  size_t max_rank = SIZE_MAX;  // where there is one, the tensor may not be empty either
  Source source = Source::kAny;
  int channel_axis = kNoAxis;  // the axis that may have a scale per channel
};

struct OpRule {
  std::vector<Op> ops;
  size_t required = 1;  // how many of the inputs
  std::vector<Operand> inputs;
  Operand output = {};
  NodeCheck check = nullptr;
  std::string_view name = {};
};

const RuleTable<OpRule>& rules();

}  // namespace tfa::xnnpack
