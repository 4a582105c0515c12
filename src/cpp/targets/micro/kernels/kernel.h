// What one of TFLite Micro's kernels demands, and the words that the rows share.
//
// The rows describe a build with NDEBUG, as the Python package is. What only an assertion would
// catch runs on there, so it is `wrong_values()`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/infer/shape_rule.h"
#include "targets/kit/operands.h"
#include "targets/kit/positions.h"
#include "targets/kit/scaling.h"

namespace tfa::micro {

// What becomes of a fault that the op's shape rule finds, or of a wrong stored output.
enum class Shapes : uint8_t {
  kTrusted,           // the kernel runs on, with room for 6 dimensions
  kTrustedAtAnyRank,  // likewise, without that limit
  kChecked,           // the row's `operands` covers all that the kernel reads
};

struct Kernel {
  std::vector<Op> ops = {};
  Count inputs = 1;
  Count outputs = 1;
  std::vector<TypeSet> input_types = {};  // by position
  TypeSet output_type = kAnyType;
  // These run in this order, until one stops the op. Each has a finding code of its own.
  NodeCheck types = nullptr;
  NodeCheck operands = nullptr;
  NodeCheck quantization = nullptr;
  Shapes shapes = Shapes::kTrusted;
  // The inputs that must be present, if those are not all of the first `inputs.least`.
  std::vector<std::string_view> required = {};
  std::string_view name = {};  // of a custom op
};

using KernelRows = std::vector<Kernel>;
using KernelTable = RuleTable<Kernel>;

const KernelTable& reference_kernels();

KernelRows activation_kernels();
KernelRows arithmetic_kernels();
KernelRows control_kernels();
KernelRows indexing_kernels();
KernelRows layer_kernels();
KernelRows layout_kernels();
KernelRows sequence_kernels();
KernelRows signal_kernels();

inline constexpr std::string_view kDetectionPostProcess = "TFLite_Detection_PostProcess";
inline constexpr std::string_view kFixShapes =
    "Convert again with fixed input shapes, so that every stored shape is the real one.";

inline constexpr size_t kLstmGates = 4;

inline constexpr TypeSet kScaled = kI8 | kI16;
inline constexpr TypeSet kUsual = kF32 | kScaled;

// For a kernel that does not count its operands.
constexpr Count at_least(size_t count) { return {count, kMany}; }

// The output must have the type of the input at `kPosition`.
template <size_t kPosition>
Obstacle keeps_type_of(const Node& n) {
  return types_match(n.in(kPosition), n.out());
}

// The kernel takes it for granted that it has the type of each of these.
template <size_t... kPositions>
Obstacle assumes_type_of(const Node& n) {
  return first_of({taken_as_one_type(n.in(kPositions), n.out())...});
}

inline Obstacle all_of_one_type(const Node& n) {
  return first_of({all_inputs_match(n), keeps_type(n)});
}
inline Obstacle keeps_type_of_both(const Node& n) {
  return first_of({keeps_type(n), keeps_type_of<1>(n)});
}

// "its output is stored with shape [2]", or that it has none.
std::string as_stored(const Slot& slot);
Obstacle shape_is(const Slot& slot, const Shape& shape);  // passes an absent operand
Obstacle holds_values(const Slot& slot, uint64_t count);
Obstacle same_shape(const Node& n);  // of the first input and the output
// Any axis from -rank up.
Obstacle is_axis(int64_t axis, size_t rank);
// A constant's bytes as most kernels read them, whatever its type.
Integers as_int32(const Tensor& tensor);
// For a kernel that rewrites its output's shape: empty if its operands give none.
std::optional<Shape> rewritten_shape(const Node& n);

// Micro ignores a scale without a zero point, and takes 0 for a missing one.
double scale_in_use(const Tensor& tensor);
Obstacle needs_scale_and_zero_point(const Slot& slot);
Obstacle has_no_scale(const Slot& slot);
// Wrong values unless the first input and the output, where they are INT8 or INT16, have scales.
Obstacle rescales(const Node& n);
// Wrong values if the channels' scales differ: the kernel applies the first to all.
Obstacle uses_first_scale(const Slot& slot);
// Wrong values if it has another type, unless it is zeros enough for that one.
Obstacle bias_is_read_as(const Slot& bias, Type type);
// Aborts unless the multiplier, which `formula` names, is above 0 and below 1.
Obstacle below_one(double multiplier, std::string_view formula);
Obstacle can_fuse(const Node& n, fb::ActivationFunctionType activation);

}  // namespace tfa::micro
