// What the demands of kernels that move values share. They describe LiteRT f674577, built
// as its wheels are: without the extra kernels for FLOAT8.
#pragma once

#include <algorithm>

#include "targets/kit/operands.h"
#include "targets/kit/scaling.h"
#include "targets/litert/demands.h"

namespace tfa::litert::movement {

DemandRows copying_demands();
DemandRows indexing_demands();
DemandRows resource_demands();

inline constexpr std::string_view kExportAgain =
    "Export the model again, or fix the script that edited it.";

// For kernels that look at nothing but the width of a value.
inline constexpr TypeSet kUpTo32Bits =
    kBool | kQ8 | kF8 | kI16 | kU16 | kF16 | kBf16 | kI32 | kU32 | kF32;
inline constexpr TypeSet kUpTo64Bits = kUpTo32Bits | kI64 | kU64 | kF64 | kC64;

// For ops whose further inputs XNNPACK ignores.
inline Obstacle input_count_is(const Node& n, size_t count) {
  return require(n.op.inputs().size() == count, "it takes ", count, " inputs, and has ",
                 n.op.inputs().size())
      .cured_by(kExportAgain);
}

// These kernels see a scale and zero point of 0 in a tensor that has several.
inline Obstacle same_parameters(const Slot& reference, const Slot& slot) {
  const size_t expected = scale_count(reference);
  const size_t found = scale_count(slot);
  if (expected == 1) return found > 1 ? has_one_scale(slot) : scaled_alike(reference, slot);
  return when(found == 1, expected > 1 ? has_one_scale(reference) : scaled_alike(reference, slot));
}

// For an operand that the kernel reads as INT32 without a look at its type.
inline Obstacle read_as_int32(const Slot& slot) {
  const FileRange data = slot.data();
  const bool is_single = slot.elements() <= 1;
  const bool is_wide = is(slot, kI64 | kU64);
  const bool is_zero = !data.empty() && data.size() <= 256 && all_zero(data.read());
  if (is(slot, kU32) || (is_wide && (is_single || is_zero))) return {};
  Obstacle misread = type_in(slot, kI32).wrong_values();
  // The bytes after a narrower value decide, and are often zeros.
  misread.is_conditional = is_zero || (is_single && !is_float(slot.type()));
  return misread;
}

}  // namespace tfa::litert::movement
