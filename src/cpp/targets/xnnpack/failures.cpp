// Describes Subgraph::Create in xnnpack_delegate.cc, and the checks in XNNPACK's src/subgraph and
// src/operators, as ai-edge-litert 2.4.1 shows them.
#include "targets/xnnpack/failures.h"

#include <array>

#include "targets/kit/op_checks.h"
#include "targets/kit/operands.h"
#include "targets/kit/positions.h"
#include "targets/kit/scaling.h"
#include "targets/xnnpack/rules.h"

namespace tfa::xnnpack {
namespace {

Obstacle holdable(const Node& n, const Slot& slot, Scales& scales) {
  if (!slot.exists() || is(slot, kResource)) return {};
  if (slot.rank() > kMostDimensions) {
    return {concat(slot.name, " has rank ", slot.rank(), ", and the limit is ", kMostDimensions),
            "Reshape around this op in the source model, to at most 6 dimensions."};
  }
  const std::string fault = scales.fault(n.graph, slot);
  return require(fault.empty(), slot.name, ' ', fault).cured_by(kQuantizeAgain);
}

// For an op that moves values without converting them.
Obstacle copyable(const Slot& from, const Slot& to) {
  return first_of({types_match(from, to), when(is(to, kQ8), scaled_alike(from, to))});
}

Obstacle copies(const Node& n) { return copyable(n.in(0), n.out()); }

Obstacle joins(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = copyable(n.out(), n.in(i))) return found;
  }
  return {};
}

Obstacle divides(const Node& n) {
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    if (Obstacle found = copyable(n.in(1), n.out(i))) return found;
  }
  return {};
}

// A window of one value becomes a clamp, which can convert.
Obstacle pools(const Node& n) {
  const auto& options = n.options<fb::Pool2DOptions>();
  if (options.filter_width() == 1 && options.filter_height() == 1) return {};
  return copies(n);
}

// It does not tell INT8 from UINT8.
Obstacle resizes(const Node& n) {
  return when(is(n.out(), kQ8), is(n.in(0), kQ8) ? scaled_alike(n.in(0), n.out()) : copies(n));
}

// XNNPACK reads the permutation as INT32, whatever its type, and takes the rank from its length.
Obstacle transposes(const Node& n) {
  const Ints axes(n.in(1).data().first(kHeadBytes).read());
  const auto rank = static_cast<int64_t>(std::min<uint64_t>(n.in(1).elements(), kMostDimensions));
  uint32_t seen = 0;
  for (const int64_t axis : axes.first(rank)) {
    if (axis >= -rank && axis < rank) seen |= 1U << static_cast<uint32_t>((axis + rank) % rank);
  }
  return first_of({when(!is(n.in(1), kI32) && seen + 1 != 1U << rank, type_in(n.in(1), kI32)),
                   require(std::cmp_equal(n.in(1).elements(), rank) && seen + 1 == 1U << rank,
                           n.in(1).name, " does not name each of the input's ", rank, " axes once")
                       .cured_by("Give the permutation each axis once."),
                   copies(n)});
}

// A FLOAT32 handle can pass for the value itself.
Obstacle uses_variable(const Node& n) {
  return require(is(n.in(0), kResource | kF32), n.in(0).name, " is ", n.in(0).type(),
                 ", and must be RESOURCE");
}

Obstacle attends(const Node& n) {
  const Slot query = n.in(at::kQuery);
  const Slot key = n.in(at::kKey);
  const int32_t heads = query.shape().at_or(2, 0);
  const int32_t groups = key.shape().at_or(2, 0);
  return first_of({require(query.rank() == 4 && key.rank() == 4 && n.in(at::kValue).rank() == 4,
                           "its query, key and value have shapes ", Bracketed{query.shape()}, ", ",
                           Bracketed{key.shape()}, " and ", Bracketed{n.in(at::kValue).shape()},
                           ", and must have rank 4"),
                   require(groups > 0 && heads % groups == 0, "its ", heads,
                           " query heads are no multiple of its ", groups, " key heads")});
}

Obstacle requantizable(const Slot& input, float weight_scale, const Slot& output) {
  const float ratio = scale_of(input) * weight_scale / scale_of(output);
  return require(!is(input, kQ8) || ratio < 256, "input scale * weight scale / output scale is ",
                 ratio, ", and must be below 256")
      .cured_by(kQuantizeAgain);
}

Obstacle weighted(const Node& n, Scales& scales) {
  const Slot input = n.in(Role::kInput);
  const Slot weights = n.in(Role::kWeights);
  const Slot bias = n.in(Role::kBias);
  const bool is_dense = n.op.builtin() == Op::FULLY_CONNECTED;
  const bool is_signed = is(weights, kI8 | kNarrow);
  const bool is_hybrid = is(input, kF16Or32) && is_signed;
  const bool is_float = is(input, kF16Or32) && is(weights, kF16Or32);
  const bool is_in_blocks = weights.quantization().has_blocks();
  TypeSet biases = is(input, kQ8) ? kI32 : kF32;
  if (is_float) biases = kF16Or32;
  // These read the weights from the file, where a DENSIFY's output has none.
  const bool reads_stored = is_hybrid || (is_dense && is_signed);
  const bool may_have_shift = !is_signed || (is_hybrid && !is_dense) || is_per_channel(weights) ||
                              n.op.builtin() == Op::TRANSPOSE_CONV;
  const bool is_bias_alike = !bias.exists() || !is(input, kQ8) || (is_dense && is_signed) ||
                             is_per_channel(bias) == is_per_channel(weights);
  return first_of(
      {types_match(input, n.out()),
       when(!is_hybrid && !is_float && !(is_dense && is_signed), types_match(input, weights)),
       require(!bias.exists() || is(bias, biases), bias.name, " is ", bias.type(), ", and must be ",
               biases)
           .cured_by(kQuantizeAgain),
       require(!reads_stored || weights.is_constant(), "its quantized weights come from a DENSIFY")
           .cured_by("Convert without the EXPERIMENTAL_SPARSITY optimization."),
       when(!may_have_shift, zero_point_is(weights, 0)),
       require(is_bias_alike, "only one of its weights and its bias has a scale per channel")
           .cured_by(kQuantizeAgain),
       require(!is_in_blocks || is_hybrid, "its weights are in blocks, and its input is ",
               input.type(), " instead of float")
           .cured_by(kQuantizeAgain),
       require(!is_in_blocks || weights.quantization().axis() == 0,
               "its blocks have quantized_dimension ", weights.quantization().axis(), ", not 0")
           .cured_by(kQuantizeAgain),
       requantizable(input, scales.of(weights).largest, n.out())});
}

Obstacle multiplies(const Node& n) {
  const bool is_hybrid = is(n.in(0), kF32) && is(n.in(1), kI8);
  return first_of(
      {require(!is(n.in(0), kU8), "its inputs are UINT8").cured_by(kQuantizeAgain), keeps_type(n),
       when(is_hybrid, zero_point_is(n.in(1), 0)),
       when(n.in(1).is_constant(), requantizable(n.in(0), scale_of(n.in(1)), n.out()))});
}

// A layer reads FLOAT16 weights from before their DEQUANTIZE, and so with the shape they have
// there.
Tensor held_weights(const Node& n) {
  const int32_t unpacker = n.around.unpackers().converter(n.op.input(1));
  if (unpacker == kNoOp || n.graph.op(unpacker).builtin() != Op::DEQUANTIZE) return n.in(1);
  const Tensor packed = n.graph.input(n.graph.op(unpacker), 0);
  return is(packed, kF16) ? packed : Tensor(n.in(1));
}

// The filter of `conv` is what `n` unpacks.
Obstacle unpacks_to_filter(const Node& n, const Node& conv) {
  const Ints held = held_weights(conv).shape();
  const Ints filter = conv.in(1).shape();
  const auto& options = conv.options<fb::Conv2DOptions>();
  // Such a convolution becomes a matrix product.
  const bool is_pointwise = filter.at_or(1, 0) == 1 && filter.at_or(2, 0) == 1 &&
                            options.stride_h() == 1 && options.stride_w() == 1 &&
                            conv.in(0).shape().back_or(0) == filter.back_or(0);
  return require(held.at_or(0, 0) == filter.at_or(0, 0) &&
                     (!is_pointwise || held.back_or(0) == filter.back_or(0)),
                 n.in(0).name, " has shape ", Bracketed{held}, ", and the filter made from it ",
                 Bracketed{filter})
      .cured_by("Store the same shape on both sides of the DEQUANTIZE.");
}

Obstacle unpacks(const Node& n) {
  if (n.in(0).shape() == n.out().shape() || n.out().rank() != 4) return {};
  const std::span<const uint32_t> readers = n.around.links().consumers(n.op.output());
  if (readers.empty()) return {};
  const Node reader(n.around, readers.front());
  const bool is_filter = reader.op.builtin() == Op::CONV_2D && reader.op.input(1) == n.op.output();
  return is_filter ? unpacks_to_filter(n, reader) : Obstacle{};
}

// Unlike the built-in kernel, it takes the shape from a tensor of any rank.
Obstacle reshapes_whole(const Node& n) {
  const std::optional<Integers> sizes =
      n.in(at::kNewShape).rank() == 0 ? n.values(at::kNewShape) : std::nullopt;
  if (!sizes || (*sizes)[0] <= 0) return {};
  return require(std::cmp_equal((*sizes)[0], n.in(0).elements()), n.in(0).name, " has ",
                 n.in(0).elements(), " values, and its new shape holds ", (*sizes)[0])
      .cured_by("Give the new shape as many values as the input has.");
}

}  // namespace

Obstacle failure(const Node& n, Scales& scales) {
  using enum fb::BuiltinOperator;
  static const RuleTable<OpCheck> table({
      {{DEPTH_TO_SPACE, PAD, RESHAPE, SLICE, SPACE_TO_DEPTH, STRIDED_SLICE}, copies},
      {{RESIZE_BILINEAR}, resizes},
      {{TRANSPOSE}, transposes},
      {{ASSIGN_VARIABLE, READ_VARIABLE}, uses_variable},
      {{CONCATENATION}, joins},
      {{SPLIT}, divides},
      {{MAX_POOL_2D}, pools},
      {{ABS,        CEIL, COS,      ELU,  EXP,    FLOOR, GELU,         HARD_SWISH,
        LEAKY_RELU, LOG,  LOGISTIC, NEG,  RELU,   RELU6, RELU_N1_TO_1, ROUND,
        RSQRT,      SIN,  SOFTMAX,  SQRT, SQUARE, TANH},
       keeps_type},
      {{DIV, MAXIMUM, MINIMUM, PRELU, SQUARED_DIFFERENCE}, has_one_type},
      {{BATCH_MATMUL}, multiplies},
      {{CUSTOM, STABLEHLO_COMPOSITE}, attends, kAttention},
  });
  if (n.unpacks()) return unpacks(n);
  const OpRule* rule = rules().find(n.op);
  // The mixture of experts has a kernel of its own.
  if (rule == nullptr || rule->name == "moe") return {};
  for (size_t i = 0; i < rule->inputs.size(); ++i) {
    const Operand& operand = rule->inputs[i];
    if (operand.source == Source::kStored || operand.types.empty()) continue;
    if (Obstacle found = holdable(n, n.in(i), scales)) return found;
  }
  for (size_t i = 0; i < n.op.outputs().size() && (i == 0 || n.op.builtin() == SPLIT); ++i) {
    if (Obstacle found = holdable(n, n.out(i), scales)) return found;
  }
  switch (n.op.builtin()) {
    case CONV_2D:
    case DEPTHWISE_CONV_2D:
    case FULLY_CONNECTED:
    case TRANSPOSE_CONV: return weighted(n, scales);
    default: break;
  }
  return ask(table, n);
}

Obstacle misfit(const Node& n, const Node& as_stored) {
  const Slot input = n.in(0);
  if (!input.is_shape_known) return {};
  if (n.op.builtin() == Op::RESHAPE) return reshapes_whole(n);
  const bool is_dense = n.op.builtin() == Op::FULLY_CONNECTED;
  const Tensor weights = is_dense ? held_weights(as_stored) : Tensor(as_stored.in(1));
  const int64_t channels = input.shape().back_or(0);
  const int64_t depth = weights.shape().back_or(0);
  if (depth <= 0) return {};
  const auto needs = [&](bool holds, const auto&... rest) {
    return require(holds, input.name, " has shape ", Bracketed{input.shape()}, rest...)
        .cured_by("Give the layer an input of the size that it was trained for.");
  };
  const bool slides = n.op.builtin() == Op::CONV_2D || n.op.builtin() == Op::DEPTHWISE_CONV_2D;
  const Ints output = n.out().shape();
  if (slides && n.out().is_shape_known && (output.at_or(1, 1) == 0 || output.at_or(2, 1) == 0)) {
    return needs(false, ", which is smaller than the filter's window");
  }
  if (n.op.builtin() == Op::DEPTHWISE_CONV_2D) {
    const int32_t multiplier = n.options<fb::DepthwiseConv2DOptions>().depth_multiplier();
    return needs(channels * multiplier == depth,
                 ", and its channels times the depth_multiplier of ", multiplier,
                 " must be the filter's ", depth);
  }
  if (n.op.builtin() == Op::CONV_2D) {
    const Ints stored = as_stored.in(0).shape();
    const int64_t grouped = stored.back_or(0) / depth * depth;
    return first_of({needs(channels % depth == 0, ", and must end in a multiple of ", depth),
                     needs(channels == grouped, ", and the groups are counted from its stored ",
                           Bracketed{stored})
                         .cured_by("Store the tensor's real shape, or convert the model again.")});
  }
  if (!is_dense) return {};
  if (n.options<fb::FullyConnectedOptions>().keep_num_dims()) {
    return needs(channels == depth, ", and must end in ", depth);
  }
  return needs(input.elements() % depth == 0, ", which does not divide into rows of ", depth);
}

namespace {

// With VALID padding, it sizes the output from the input, and never compares the two.
Obstacle other_shape(const Node& n) {
  const auto& options = n.options<fb::TransposeConvOptions>();
  if (options.padding() != fb::Padding::VALID) return {};
  const Ints asked(n.in(0).data().first(kHeadBytes).read());
  const Ints input = n.in(2).shape();
  const auto along = [&](size_t axis, int64_t stride) {
    const int64_t filter = n.in(1).shape().at_or(axis, 0);
    return (stride * (int64_t{input.at_or(axis, 0)} - 1)) + filter +
           ((asked.at_or(axis, 0) - filter) % stride);
  };
  const std::array<int64_t, 4> made = {input.at_or(0, 0), along(1, options.stride_h()),
                                       along(2, options.stride_w()), asked.at_or(3, 0)};
  return require(made[1] == asked.at_or(1, 0) && made[2] == asked.at_or(2, 0),
                 "XNNPACK makes an output of ", Bracketed{made}, " from its input ",
                 Bracketed{input}, ", and the model asks for ", Bracketed{asked})
      .cured_by(
          "Make the layer's padding, strides and output shape agree in the source model, and "
          "convert it again.")
      .wrong_values();
}

Obstacle varying_weights(const Node& n) {
  return unless(!is(n.in(0), kF32) || !is(n.in(1), kI8) || n.in(1).is_constant(),
                "XNNPACK multiplies floats only by constant INT8 values, and its `rhs` is not one",
                "Dequantize `rhs` first, or store it as a constant.")
      .wrong_values();
}

}  // namespace

Obstacle miscomputation(const Node& as_stored) {
  static const RuleTable<OpCheck> table({
      {{Op::TRANSPOSE_CONV}, other_shape},
      {{Op::BATCH_MATMUL}, varying_weights},
  });
  return ask(table, as_stored);
}

}  // namespace tfa::xnnpack
