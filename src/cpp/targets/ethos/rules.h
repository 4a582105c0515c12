// What Vela asks of each op before it gives it to the NPU.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/rule_table.h"
#include "targets/kit/positions.h"
#include "targets/kit/scaling.h"

namespace tfa::ethos {

enum class Npu : uint8_t { kU55, kU85 };  // kU55 stands for the U65 too

// An op, and the NPU that is asked to take it.
struct Candidate : Node {
  Npu npu;
  // How many more values of constants may be read. A rule that would need more passes.
  uint64_t& readable_values;

  [[nodiscard]] bool is_for_u55() const { return npu == Npu::kU55; }
  // Empty unless it is an integer constant.
  [[nodiscard]] Integers constant(const Tensor& tensor) const;
};

// How an op differs from most.
enum Trait : uint8_t {
  kOnlyU85 = 1 << 0,
  kNeedsNoScale = 1 << 1,
  kInt32OnU55 = 1 << 2,
  kAnyZeroPoint = 1 << 3,
  kHasWeights = 1 << 4,  // which may have a scale for each channel
  kFusesActivation = 1 << 5,
  kConstantParameters = 1 << 6,
};

// The inputs that are feature maps, a bit for each position. The last bit stands for all later
// ones too. The other inputs are parameters, weights and biases.
using FeatureMaps = uint8_t;
inline constexpr FeatureMaps kAllInputs = 0xFF;

struct OpRule {
  std::vector<Op> ops;
  FeatureMaps feature_maps = kAllInputs;
  unsigned traits = 0;
  Obstacle (*check)(const Candidate&) = nullptr;
  std::string_view name = {};

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool is_feature_map(size_t position) const {
    return (feature_maps >> std::min<size_t>(position, 7) & 1) != 0;
  }
};

const RuleTable<OpRule>& rules();

// The size of an axis counted from the last, as Vela sees it: a missing axis and a dynamic first
// one are 1.
inline int64_t size_from_end(const Tensor& tensor, size_t axis) {
  const Ints shape = tensor.dynamic_shape();
  return axis < shape.size() ? std::max(shape[shape.size() - 1 - axis], 1) : 1;
}
inline int64_t depth_of(const Tensor& tensor) { return size_from_end(tensor, 0); }
inline int64_t width_of(const Tensor& tensor) { return size_from_end(tensor, 1); }
inline int64_t height_of(const Tensor& tensor) { return size_from_end(tensor, 2); }
inline int64_t batch_of(const Tensor& tensor) { return size_from_end(tensor, 3); }

// Adds these operands' shapes to an obstacle that is about them.
Obstacle with_shapes(std::initializer_list<Slot> operands, Obstacle obstacle);

// The checks of layers.cpp.
Obstacle convolution(const Candidate& n);
Obstacle depthwise_convolution(const Candidate& n);
Obstacle transposed_convolution(const Candidate& n);
Obstacle fully_connected(const Candidate& n);
Obstacle matrix_product(const Candidate& n);
Obstacle pool(const Candidate& n);
Obstacle resize(const Candidate& n);
Obstacle sequence_lstm(const Candidate& n);

}  // namespace tfa::ethos
