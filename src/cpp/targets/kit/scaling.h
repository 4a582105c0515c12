// What rules ask and demand of scales and zero points.
#pragma once

#include <cstdint>

#include "targets/kit/demands.h"

namespace tfa {

inline constexpr TypeSet kQuantized = kQ8 | kI16;

inline size_t scale_count(const Tensor& tensor) { return tensor.quantization().scales().size(); }
inline bool has_scales(const Tensor& tensor) { return scale_count(tensor) > 0; }
inline bool is_per_channel(const Tensor& tensor) { return scale_count(tensor) > 1; }
// With scales, or in blocks.
inline bool is_quantized(const Tensor& tensor) { return tensor.quantization().is_quantized(); }
// Micro and Vela ignore a scale that comes without a zero point.
inline bool has_scales_and_zero_points(const Tensor& tensor) {
  return has_scales(tensor) && !tensor.quantization().zero_points().empty();
}

// What LiteRT's kernels see: 0 unless the tensor has exactly one scale.
inline float sole_scale(const Tensor& tensor) {
  return scale_count(tensor) == 1 ? scale_of(tensor) : 0;
}
inline int64_t sole_zero_point(const Tensor& tensor) {
  return scale_count(tensor) == 1 ? zero_point_of(tensor) : 0;
}

// Whether an integer type of at most 32 bits, signed or UINT8, holds the value.
bool is_value_of(Type type, int64_t value);

// Of a tensor's zero points, LiteRT reads one only if it is alone, and Micro reads the first.
enum class Reads : uint8_t { kSole, kFirst };

// These pass an absent operand.
Obstacle has_one_scale(const Slot& slot);
Obstacle scale_is(const Slot& slot, float scale, float tolerance = 0);
Obstacle zero_point_is(const Slot& slot, int64_t zero_point);
Obstacle scaled_alike(const Slot& reference, const Slot& slot);
Obstacle needs_scales(const Slot& slot);  // for the tensor or for each channel, and not in blocks
Obstacle has_positive_scale(const Slot& slot);
Obstacle is_centred(const Slot& slot, Reads reads = Reads::kSole);  // its zero point is 0
Obstacle int16_is_centred(const Slot& slot, Reads reads = Reads::kSole);
Obstacle is_centred_throughout(const Slot& slot);  // in every channel

// `zero_point` is the operand's, as the kernel reads it.
Obstacle zero_point_fits(const Slot& slot, int64_t zero_point);
// Whether the output's range alone does all that the activation would, as a converter's mostly
// does.
bool range_applies(fb::ActivationFunctionType activation, const Tensor& output);
// The limits of the fused activation can be expressed in `scale`, the output's.
Obstacle activation_fits(const Slot& output, float scale, fb::ActivationFunctionType activation);

// For a kernel that moves stored integers as they are, times `sign`, between two scales. `mismatch`
// becomes wrong values if most of them then stand for a number that is more than one 8-bit step
// off, and a warning if only some do. Converters leave differences of rounding, which pass.
Obstacle if_values_drift(Obstacle mismatch, const Slot& from, const Slot& to, int sign = 1);
inline Obstacle copy_is_faithful(const Slot& from, const Slot& to) {
  return if_values_drift(scaled_alike(from, to), from, to);
}
// The same from the first input to the output.
inline Obstacle copies_values(const Node& n) { return copy_is_faithful(n.in(0), n.out()); }

}  // namespace tfa
