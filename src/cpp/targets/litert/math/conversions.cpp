// Ops that change how values are stored. Released builds leave out the code for FLOAT8.
#include <algorithm>

#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

constexpr TypeSet kPacked = kI2 | kI4 | kU4;
constexpr TypeSet kCastable = kIntegersTo32 | kI64 | kShortFloats | kF64 | kBool | kC64 | kPacked;

// The released kernel, unlike the source, unpacks to any type.
Obstacle cast(const Node& n) {
  return when(is(n.out(), kPacked), type_in(n.in(0), kF32))
      .cured_by("Cast to FLOAT32 first, and from there to the other type.")
      .on_invoke();
}

TypeSet quantized_from(const Slot& input) {
  if (is(input, kF32)) return kQuantized | kI4 | kU4;
  if (is(input, kF16)) return kQuantized;  // in the released kernel, unlike the source
  if (is(input, kI16)) return kI8 | kI16 | kI32;
  return is(input, kI32) ? kI8 | kI16 : kQuantized;
}

Obstacle quantize(const Node& n) {
  const Slot input = n.in(0);
  const Slot output = n.out();
  if (!has_scales(output)) return has_one_scale(output);
  if (Obstacle found = type_in(output, quantized_from(input))) return found;
  if (is(input, kF32)) return when(is(output, kPacked), has_one_scale(output).on_invoke());
  return first_of({when(is(output, kI16), centred_if_int16(n)), trusts_scales(n)});
}

Obstacle dequantize(const Node& n) {
  const Slot input = n.in(0);
  if (is(input, kF16 | kI16) && is_per_channel(input)) return has_one_scale(input).on_invoke();
  if (is(input, kF16)) return {};
  return first_of({when(is(input, kI16), is_centred(input)),
                   when(!is_per_channel(input), has_one_scale(input).wrong_values())});
}

Obstacle densify(const Node& n) {
  return first_of({is_stored_constant(n.in(0)),
                   unless(n.in(0).sparsity() != nullptr, "its input is dense, and must be sparse",
                          "Remove this op, and read the constant directly.")});
}

Obstacle fake_quant(const Node& n) {
  return first_of({unless(!n.options<fb::FakeQuantOptions>().narrow_range(),
                          "its `narrow_range` is set, which the kernel refuses",
                          "Use `narrow_range` only on weights, which the converter folds."),
                   type_in(n.in(0), kF32).wrong_values()});
}

Obstacle bucketize(const Node& n) {
  constexpr std::string_view kSort = "Give the layer a rising list of boundaries.";
  const auto* stored = n.options<fb::BucketizeOptions>().boundaries();
  const Values<float> boundaries = view(stored);
  for (size_t i = 1; i < boundaries.size(); ++i) {
    if (boundaries[i] < boundaries[i - 1]) {
      return {concat("its `boundaries` fall from ", boundaries[i - 1], " to ", boundaries[i],
                     ", and must be sorted"),
              kSort};
    }
  }
  return unless(stored != nullptr || !n.op.has_options_table(), "its `boundaries` are missing",
                kSort);
}

}  // namespace

DemandRows conversion_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {CAST}, .inputs = {kCastable}, .output = kCastable, .check = cast},
      {.ops = {QUANTIZE}, .inputs = {kF16Or32 | kQuantized | kI32}, .check = quantize},
      {.ops = {DEQUANTIZE}, .inputs = {kF16 | kQuantized | kPacked}, .check = dequantize},
      {.ops = {DENSIFY}, .inputs = {kF16Or32 | kI8}, .check = densify},
      {.ops = {FAKE_QUANT}, .check = fake_quant},
      {.ops = {BUCKETIZE}, .inputs = {kF32 | kF64 | kI32Or64}, .check = bucketize},
  };
  // clang-format on
}

}  // namespace tfa::litert::math
