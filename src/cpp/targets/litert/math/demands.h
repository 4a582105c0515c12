// The parts of the math family, and what their demands share. They describe LiteRT f674577.
#pragma once

#include <cmath>
#include <optional>

#include "targets/kit/operands.h"
#include "targets/kit/scaling.h"

namespace tfa::litert::math {

DemandRows arithmetic_demands();
DemandRows activation_demands();
DemandRows conversion_demands();
DemandRows reduction_demands();
DemandRows stablehlo_demands();

inline constexpr TypeSet kNumbers = kF32 | kQuantized | kI32Or64;
inline constexpr TypeSet kShortFloats = kF16 | kBf16 | kF32;
inline constexpr TypeSet kIntegersTo32 = kQ8 | kI16 | kU16 | kI32 | kU32;
// What a kernel can move without computing: 8 to 64 bits.
inline constexpr TypeSet kWholeBytes =
    kIntegersTo32 | kI64 | kU64 | kShortFloats | kF64 | kF8 | kBool | kC64;

// For a kernel that computes with scales and does not check that they are there.
inline Obstacle trusts_scales(const Node& n) {
  if (!is(n.in(0), kQuantized)) return {};
  return first_of({has_positive_scale(n.in(0)), has_positive_scale(n.out())}).wrong_values();
}

inline Obstacle centred_if_int16(const Node& n) {
  return is(n.in(0), kI16) ? first_of({is_centred(n.in(0)), is_centred(n.out())}) : Obstacle{};
}

// The exponent, if the kernels take the scale for a power of two.
inline std::optional<float> power_of_two(float scale) {
  const float exponent = std::log2(scale);
  return only_if(std::abs(exponent - std::round(exponent)) < 1e-3F, std::round(exponent));
}

}  // namespace tfa::litert::math
