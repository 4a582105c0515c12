// FULLY_CONNECTED and BATCH_MATMUL.
#include <algorithm>

#include "targets/litert/layers/layers.h"

namespace tfa::litert::layers {
namespace {

constexpr TypeSet kSmallWeights = kQ8 | kI4 | kI2;

Obstacle dense_types(const Node& n, bool is_shuffled) {
  const Slot weights = n.in(Role::kWeights);
  const auto are = [&](TypeSet input, TypeSet bias, TypeSet output) {
    return first_of(
        {type_in(n.in(0), input), type_in(n.in(Role::kBias), bias), type_in(n.out(), output)});
  };
  if (is(weights, kF32)) return are(kF32, kF32, kF32);
  if (is_shuffled) {
    return first_of(
        {type_in(weights, kU8), are(kU8, kI32Or64, kI16), type_in(n.out(1), kU8).on_invoke()});
  }
  if (is(weights, kI16)) return are(kI16, kI32Or64, kI16);
  if (is(n.in(0), kF32)) return are(kF32, kF32, kF32);
  return first_of(
      {are(kQuantized, kI32Or64, kQuantized),
       when(is(n.in(0), kU8) && is(n.out(), kI16), type_in(weights, kU8)),
       when(!is(n.in(0), kU8) || !is(n.out(), kI16), taken_as_one_type(n.in(0), n.out()))});
}

Obstacle dense_integers(const Node& n) {
  if (is(n.in(0), kF32)) return {};
  const auto& options = n.options<fb::FullyConnectedOptions>();
  const Slot weights = n.in(Role::kWeights);
  const Quantization quantization = weights.quantization();
  return first_of(
      {needs_scales(n.in(0)), needs_scales(weights),
       quantization.scales().size() <= 1
           ? scales_multiply(n)
           : first_of({when(is(n.in(0), kU8) || is(weights, kU8), has_one_scale(weights)),
                       scales_run_along_rows(weights)}),
       activation_fits(n.out(), sole_scale(n.out()), options.fused_activation_function()),
       when(is(n.in(0), kI16) && is(n.out(), kI16),
            suits_int16(n, options.quantized_bias_type()))});
}

// Only the fast path for INT4 knows blocks. ai-edge-litert 2.4.1 refuses them anywhere else.
Obstacle dense_hybrid(const Node& n) {
  const Slot weights = n.in(Role::kWeights);
  const int32_t depth = weights.shape().at_or(1, 0);
  const bool is_fast = is(weights, kI4) && weights.is_constant() && depth % 2 == 0 && depth >= 32 &&
                       weights.shape().at_or(0, 0) >= 4;
  if (!weights.is_shape_known) return {};
  if (weights.quantization().has_blocks()) {
    const int32_t block = weights.quantization().blocks().size;
    return first_of(
               {type_in(weights, kI4), is_stored_constant(weights),
                require(is_fast && block > 0 && depth % block == 0, weights.name, " have shape ",
                        Bracketed{weights.shape()}, " in blocks of ", block,
                        ", and must have at least 4 rows of at least 32 values, in whole blocks")})
        .cured_by("Quantize this layer with a scale for each channel instead of blocks.");
  }
  return first_of({scales_run_along_rows(weights), is_fast ? needs_scales(weights).on_invoke()
                                                           : needs_scales(weights).wrong_values()});
}

Obstacle dense_sparsity(const Node& n) {
  const Slot weights = n.in(Role::kWeights);
  if (weights.sparsity() == nullptr) return {};
  const auto levels = tables(weights.sparsity()->dim_metadata());
  const bool is_by_rows = levels.size() >= 2 && levels[0].format() == fb::DimensionType::DENSE &&
                          levels[1].format() == fb::DimensionType::SPARSE_CSR;
  const int32_t block = levels.size() == 3 ? levels[2].dense_size() : 0;
  const auto needs = [&](bool holds, std::string_view layout) {
    return require(is_by_rows && holds, weights.name, " are sparse, and the kernel takes only ",
                   layout)
        .cured_by("Prune in blocks of that size, or convert without sparse weights.")
        .on_invoke();
  };
  if (is(weights, kF32))
    return needs(levels.size() == 2 || block == 4, "rows of 1x1 or 1x4 blocks");
  if (is(n.in(0), kF32) || !(is(n.out(), kI8) || is(weights, kI16))) return {};
  return first_of({needs(is(weights, kQ8) && block == 16, "rows of 1x16 blocks of INT8"),
                   is_centred(weights).on_invoke()});
}

Obstacle fully_connected(const Node& n) {
  const auto& options = n.options<fb::FullyConnectedOptions>();
  const Slot input = n.in(0);
  const Slot weights = n.in(Role::kWeights);
  const bool is_hybrid = is(input, kF32) && is(weights, kSmallWeights);
  const auto activation = options.fused_activation_function();
  const uint64_t depth = weights.shape().at_or(1, 0);
  const bool knows_rows = input.is_shape_known && weights.is_shape_known && depth != 0;
  return first_of(
      {dense_types(n, options.weights_format() != fb::FullyConnectedOptionsWeightsFormat::DEFAULT),
       unless(is_hybrid || !is_tanh_or_sign_bit(activation),
              "its fused activation is TANH or SIGN_BIT, and the kernel fuses only RELUs",
              "Make the activation an op of its own."),
       when(is(weights, kI4 | kI2) || (is_hybrid && is(weights, kI8)),
            is_centred_throughout(weights)),
       is_hybrid ? dense_hybrid(n) : dense_integers(n), dense_sparsity(n),
       require(!knows_rows || input.elements() % depth == 0, input.name, " has shape ",
               Bracketed{input.shape()}, ", which does not divide into rows of ", depth)
           .cured_by("Give the layer an input of the size that it was trained for.")
           .wrong_values()});
}

// The kernel steps along each batch dimension as if it were the only one.
Obstacle has_one_batch_dimension(const Slot& slot) {
  const Ints batch = slot.shape().first(std::max<size_t>(slot.rank(), 2) - 2);
  const auto count = std::ranges::count_if(batch, [](int32_t size) { return size > 1; });
  return require(!slot.is_shape_known || count <= 1, slot.name, " has shape ",
                 Bracketed{slot.shape()},
                 ", and the dynamic-range kernel mixes up several batch dimensions")
      .cured_by("Keep this op in float.")
      .wrong_values();
}

// Only asymmetric inputs need the sums of `rhs`, which the kernel takes once.
Obstacle hybrid_matmul(const Node& n) {
  const bool needs_sums = n.options<fb::BatchMatMulOptions>().asymmetric_quantize_inputs();
  return first_of({has_one_batch_dimension(n.in(0)),
                   when(needs_sums, has_one_batch_dimension(n.in(1))),
                   unless(!needs_sums || n.in(1).is_constant(),
                          "the kernel keeps sums of its INT8 `rhs` from the first invoke",
                          "Keep this op in float.")
                       .wrong_values()
                       .for_some_inputs()});
}

// The kernel takes the scale of such an operand for 0, so every output is the zero point.
Obstacle matmul_scale(const Slot& slot) {
  return when(is_per_channel(slot), has_one_scale(slot)
                                        .cured_by("Quantize this op's weights per tensor: in "
                                                  "ai-edge-quantizer, with granularity TENSORWISE.")
                                        .wrong_values());
}

Obstacle batch_matmul(const Node& n) {
  const Slot lhs = n.in(0);
  const Slot rhs = n.in(1);
  const bool is_hybrid = is(lhs, kF32) && is(rhs, kI8);
  const bool rescales = !is(lhs, kF32) && !is(n.out(), kI32);
  const float product = sole_scale(lhs) * sole_scale(rhs);
  return first_of(
      {require(n.op.inputs().size() == 2, "it takes 2 inputs, and has ", n.op.inputs().size()),
       type_in(rhs, TypeSet(lhs.type()) | kI8), rank_within(lhs, 2, 5), rank_within(rhs, 2, 5),
       require(!rescales || product >= 0, "the scales of its operands multiply to ", product,
               ", which must not be negative")
           .cured_by(kQuantizeAgain),
       when(is(lhs, kI16), first_of({is_centred(lhs), is_centred(rhs), is_centred(n.out())})),
       // ai-edge-litert 2.4.1 has these three checks, which the source lacks.
       when(rhs.quantization().has_blocks(), needs_scales(rhs)),
       when(is_hybrid, is_centred_throughout(rhs)), when(is_hybrid, needs_scales(rhs).on_invoke()),
       type_in(n.out(), is(lhs, kI8) ? kI8 | kI32 : TypeSet(lhs.type())).wrong_values(),
       when(rescales, first_of({matmul_scale(lhs), matmul_scale(rhs)})),
       when(is_hybrid, hybrid_matmul(n))});
}

}  // namespace

DemandRows matrix_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {FULLY_CONNECTED}, .inputs = {kF32 | kQ8 | kI16, kF32 | kI16 | kSmallWeights},
       .check = fully_connected},
      {.ops = {BATCH_MATMUL}, .inputs = {kF32 | kI8 | kI16}, .check = batch_matmul},
      {.ops = {CUSTOM}, .inputs = {kF32 | kI32}, .name = "aeq.hadamard_rotation"},
  };
  // clang-format on
}

}  // namespace tfa::litert::layers
