// Ops that gather values along an axis or by segment, and those that draw random ones.
#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

Obstacle mean_or_sum(const Node& n) {
  return first_of({centred_if_int16(n), assumes_type(n), trusts_scales(n)});
}

Obstacle least_or_most(const Node& n) {
  const Slot input = n.in(0);
  const Slot output = n.out();
  const bool differ =
      sole_scale(input) != sole_scale(output) || sole_zero_point(input) != sole_zero_point(output);
  return first_of(
      {centred_if_int16(n),
       when(is(input, kQuantized) && differ,
            first_of({scaled_alike(input, output), has_one_scale(input), has_one_scale(output)})
                .on_invoke()),
       assumes_type(n)});
}

Obstacle product_along_axes(const Node& n) {
  if (!is_quantized(n.in(0))) return least_or_most(n);
  return first_of({type_in(n.in(0), kI8 | kI16), mean_or_sum(n)});
}

Obstacle top_k(const Node& n) {
  const int32_t row = n.in(0).is_shape_known ? n.in(0).shape().at_or(n.in(0).rank() - 1, 0) : 0;
  return first_of({keeps_type(n),
                   type_in(n.out(1), row > INT16_MAX ? kI32 : kI16 | kI32).on_invoke(),
                   copy_is_faithful(n.in(0), n.out())});
}

Obstacle unique(const Node& n) {
  const bool is_wide = n.options<fb::UniqueOptions>().idx_out_type() == Type::INT64;
  return first_of({unless(n.op.has_options_table(), "it has no options to give its index type",
                          "Give the op UniqueOptions with `idx_out_type`."),
                   keeps_type(n),
                   type_in(n.out(1), is_wide ? kI64 : kI32)
                       .cured_by("Give the indices the type that `idx_out_type` names.")});
}

}  // namespace

DemandRows reduction_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {MEAN, SUM}, .inputs = {kNumbers}, .check = mean_or_sum},
      {.ops = {REDUCE_PROD}, .inputs = {kNumbers}, .check = product_along_axes},
      {.ops = {REDUCE_MIN, REDUCE_MAX}, .inputs = {kNumbers}, .check = least_or_most},
      {.ops = {REDUCE_ANY, REDUCE_ALL}, .inputs = {kBool}, .check = assumes_type},
      {.ops = {ARG_MIN, ARG_MAX}, .inputs = {kF32 | kQ8 | kI32 | kBool}},
      {.ops = {TOPK_V2}, .inputs = {kNumbers}, .check = top_k},
      {.ops = {UNIQUE}, .inputs = {kNumbers}, .check = unique},
      {.ops = {CUMSUM}, .inputs = {kF32 | kI32Or64}, .check = assumes_type},
      {.ops = {SEGMENT_SUM, UNSORTED_SEGMENT_SUM, UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENT_MIN,
           UNSORTED_SEGMENT_MAX},
       .inputs = {kF32 | kI32}, .check = assumes_type},
      {.ops = {RANDOM_UNIFORM, RANDOM_STANDARD_NORMAL}, .output = kF32},
      {.ops = {MULTINOMIAL}, .inputs = {kF32}, .output = kI32Or64},
  };
  // clang-format on
}

}  // namespace tfa::litert::math
