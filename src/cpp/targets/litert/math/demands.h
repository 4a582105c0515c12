// The parts of the math family, and what their demands share. They describe LiteRT f674577.
#pragma once

#include <cmath>
#include <optional>

#include "targets/kit/demands.h"

namespace tfa::litert::math {

DemandRows arithmetic_demands();
DemandRows activation_demands();
DemandRows conversion_demands();
DemandRows reduction_demands();
DemandRows stablehlo_demands();

inline constexpr TypeSet kQuantized = kQ8 | kI16;
inline constexpr TypeSet kNumbers = kF32 | kQuantized | kI32Or64;
inline constexpr TypeSet kShortFloats = kF16 | kBf16 | kF32;
inline constexpr TypeSet kIntegersTo32 = kQ8 | kI16 | kU16 | kI32 | kU32;
// What a kernel can move without computing: 8 to 64 bits.
inline constexpr TypeSet kWholeBytes =
    kIntegersTo32 | kI64 | kU64 | kShortFloats | kF64 | kF8 | kBool | kC64;

inline bool has_scales(const Tensor& tensor) { return tensor.quantization().is_quantized(); }

// These kernels see a scale and a zero point of 0 unless the tensor has exactly one scale.
inline float sole_scale(const Tensor& tensor) {
  return tensor.quantization().scales().size() == 1 ? scale_of(tensor) : 0;
}
inline int64_t sole_zero_point(const Tensor& tensor) {
  return tensor.quantization().scales().size() == 1 ? zero_point_of(tensor) : 0;
}

inline Obstacle centred(const Slot& slot) {
  return when(sole_zero_point(slot) != 0, zero_point_is(slot, 0));
}

inline Obstacle has_positive_scale(const Slot& slot) {
  if (slot.quantization().has_blocks() && slot.quantization().scales().empty()) {
    return {concat(slot.name, " is quantized in blocks, and must have one scale"), kQuantizeAgain};
  }
  return first_of(
      {has_one_scale(slot), require(!slot.exists() || scale_of(slot) > 0, slot.name, " has scale ",
                                    scale_of(slot), ", and must have a positive one")
                                .cured_by(kQuantizeAgain)});
}

// For a kernel that computes with scales and does not check that they are there.
inline Obstacle trusts_scales(const Node& n) {
  if (!is(n.in(0), kQuantized)) return {};
  return first_of({has_positive_scale(n.in(0)), has_positive_scale(n.out())}).wrong_values();
}

inline Obstacle keeps_type(const Node& n) { return types_match(n.in(0), n.out()); }

// For a kernel that writes its input's type without a look at its output's.
inline Obstacle assumes_type(const Node& n) { return taken_as_one_type(n.in(0), n.out()); }

inline Obstacle int16_is_centred(const Node& n) {
  return is(n.in(0), kI16) ? first_of({centred(n.in(0)), centred(n.out())}) : Obstacle{};
}

// The exponent, if the kernels take the scale for a power of two.
inline std::optional<float> power_of_two(float scale) {
  const float exponent = std::log2(scale);
  return only_if(std::abs(exponent - std::round(exponent)) < 1e-3F, std::round(exponent));
}

}  // namespace tfa::litert::math
