// Ops that gather values along an axis or by segment, and those that draw random ones.
#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

Obstacle mean_or_sum(const Node& n) {
  return first_of({int16_is_centred(n), assumes_type(n), trusts_scales(n)});
}

Obstacle least_or_most(const Node& n) {
  const Slot input = n.in(0);
  const Slot output = n.out();
  const bool differ =
      sole_scale(input) != sole_scale(output) || sole_zero_point(input) != sole_zero_point(output);
  return first_of(
      {int16_is_centred(n),
       when(is(input, kQuantized) && differ,
            first_of({scaled_alike(input, output), has_one_scale(input), has_one_scale(output)})
                .on_invoke()),
       assumes_type(n)});
}

Obstacle product_along_axes(const Node& n) {
  if (!has_scales(n.in(0))) return least_or_most(n);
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
  return {
      {{MEAN, SUM}, {kNumbers}, kAnyType, mean_or_sum},
      {{REDUCE_PROD}, {kNumbers}, kAnyType, product_along_axes},
      {{REDUCE_MIN, REDUCE_MAX}, {kNumbers}, kAnyType, least_or_most},
      {{REDUCE_ANY, REDUCE_ALL}, {kBool}, kAnyType, assumes_type},
      {{ARG_MIN, ARG_MAX}, {kF32 | kQ8 | kI32 | kBool}},
      {{TOPK_V2}, {kNumbers}, kAnyType, top_k},
      {{UNIQUE}, {kNumbers}, kAnyType, unique},
      {{CUMSUM}, {kF32 | kI32Or64}, kAnyType, assumes_type},
      {{SEGMENT_SUM, UNSORTED_SEGMENT_SUM, UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENT_MIN,
        UNSORTED_SEGMENT_MAX},
       {kF32 | kI32},
       kAnyType,
       assumes_type},
      {{RANDOM_UNIFORM, RANDOM_STANDARD_NORMAL}, {}, kF32},
      {{MULTINOMIAL}, {kF32}, kI32Or64},
  };
}

}  // namespace tfa::litert::math
