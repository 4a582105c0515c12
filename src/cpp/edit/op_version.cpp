// Describes tflite/converter/tools/versioning/op_version.cc at LiteRT f674577.
#include "edit/op_version.h"

#include <algorithm>
#include <array>

#include "schema/type_set.h"

namespace tfa {
namespace {

std::vector<float> scales_of(const PlannedTensor& tensor) {
  if (tensor.new_scales) return tensor.new_scales->scales;
  const Values<float> stored = Quantization(tensor.quantization).scales();
  return {stored.begin(), stored.end()};
}

struct Use {
  [[nodiscard]] const PlannedTensor& in(size_t i) const { return at(op.inputs, i); }
  [[nodiscard]] const PlannedTensor& out(size_t i = 0) const { return at(op.outputs, i); }
  [[nodiscard]] const PlannedTensor& at(const std::vector<TensorId>& ids, size_t i) const {
    static const PlannedTensor absent{.name = {}, .type = Type::VARIANT};
    return i < ids.size() && ids[i] >= 0 ? graph.tensors[ids[i]] : absent;
  }
  [[nodiscard]] double option(std::string_view name, double otherwise = 0) const {
    const FieldInfo* field =
        op.options.stored.known() ? op.options.stored.info()->find(name) : nullptr;
    return field == nullptr ? otherwise : op.options.get(*field).at(0);
  }
  [[nodiscard]] bool has(std::string_view name) const { return option(name) != 0; }

  const PlannedGraph& graph;
  const PlannedOp& op;
};

template <size_t kPosition, const TypeSet& kSet>
bool input(const Use& u) {
  return kSet.has(u.in(kPosition).type);
}
template <const TypeSet& kSet>
bool output(const Use& u) {
  return kSet.has(u.out().type);
}
template <const TypeSet& kSet>
bool either_end(const Use& u) {
  return input<0, kSet>(u) || output<kSet>(u);
}
template <size_t kRank>
bool rank_over(const Use& u) {
  return u.in(0).shape.size() > kRank;
}
template <size_t kPosition>
bool per_channel(const Use& u) {
  return scales_of(u.in(kPosition)).size() > 1;
}
template <size_t kWeights>
bool hybrid(const Use& u) {
  return input<kWeights, kI8>(u) && output<kF32>(u);
}
template <size_t kWeights>
bool asymmetric(const Use& u) {
  return hybrid<kWeights>(u) && u.has("asymmetric_quantize_inputs");
}

bool hybrid_by_channel(const Use& u) {
  const Sizes& shape = u.in(1).shape;
  const bool has_one_channel = !shape.empty() && shape.size() != 4 && shape[0] == 1;
  return hybrid<1>(u) && (per_channel<1>(u) || has_one_channel);
}
bool typed_bias(const Use& u) { return input<1, kI8>(u) && u.has("quantized_bias_type"); }
bool wide_typed_bias(const Use& u) { return output<kI16>(u) && typed_bias(u); }
bool grouped(const Use& u) {
  return u.in(0).shape.size() == 4 && u.in(1).shape.size() == 4 &&
         u.in(0).shape[3] != u.in(1).shape[3];
}
bool dilated(const Use& u) {
  return u.option("dilation_w_factor", 1) != 1 || u.option("dilation_h_factor", 1) != 1;
}
bool sparse_weights(const Use& u) { return u.in(1).sparsity != nullptr; }
bool two_inputs(const Use& u) { return u.op.inputs.size() == 2; }
bool keeps_dimensions(const Use& u) { return u.has("keep_num_dims"); }
bool shuffled(const Use& u) { return u.has("weights_format"); }
bool activated(const Use& u) { return u.has("fused_activation_function"); }
bool fourth_input(const Use& u) { return u.op.inputs.size() == 4 && u.op.inputs[3] >= 0; }
bool basic_kernel(const Use& u) { return u.has("kernel_type"); }
bool diagonal(const Use& u) { return u.has("diagonal_recurrent_tensors"); }
bool narrow(const Use& u) { return u.has("narrow_range"); }
bool batched(const Use& u) { return u.has("batch_dims"); }
bool offset(const Use& u) { return u.has("offset"); }
bool changes_axes(const Use& u) { return u.has("ellipsis_mask") || u.has("new_axis_mask"); }
bool half_pixel(const Use& u) { return u.has("half_pixel_centers"); }
bool aligned(const Use& u) { return u.has("align_corners"); }
bool any_scale(const Use& u) { return u.option("pot_scale_int16", 1) == 0; }
bool unscaled(const Use& u) { return scales_of(u.in(0)).empty(); }
bool scales_by_channel(const Use& u) { return scales_of(u.out()).size() > 1; }
bool not_an_image(const Use& u) { return u.in(0).shape.size() != 4; }
bool wide_indices(const Use& u) { return input<1, kI16>(u) || u.out(1).type == Type::INT16; }
bool five_dimensions(const Use& u) { return u.out().shape.size() == 5; }
bool wide_broadcast(const Use& u) {
  return u.in(0).shape != u.in(1).shape && std::max(u.in(0).shape.size(), u.in(1).shape.size()) > 4;
}
bool scales_up(const Use& u) {
  const auto [a, b, product] =
      std::array{scales_of(u.in(0)), scales_of(u.in(1)), scales_of(u.out())};
  return !a.empty() && !b.empty() && !product.empty() && a[0] * b[0] >= product[0];
}

constexpr TypeSet kI2OrU4 = kI2 | kU4;
constexpr TypeSet kAny4 = kI4 | kU4;
constexpr TypeSet kF16Or64 = kF16 | kF64;

struct Step {
  int32_t version;
  TypeSet types;  // of the rule's `subject`
  bool (*test)(const Use&) = nullptr;
};

struct VersionRule {
  std::vector<Op> ops;
  std::vector<Step> steps;  // the first that holds decides, and without one the version is 1
  size_t subject = 0;       // an input
};

// The converter gives layers with INT16 inputs version 1 by an oversight. These rows give the
// version that brought them.
const VersionRule* rule_for(Op builtin) {
  using enum fb::BuiltinOperator;
  constexpr TypeSet kAny = kAnyType;
  // clang-format off
  static const std::vector<VersionRule> rules({
      {{CONV_2D}, {{8, kI16, typed_bias}, {6, kAny, grouped}, {4, kI16}, {7, kI8, input<1, kI4>},
           {3, kI8}, {5, kF32, hybrid_by_channel}, {2, kF32, hybrid<1>}}},
      {{DEPTHWISE_CONV_2D}, {{5, kI16}, {6, kF32, hybrid_by_channel}, {4, kF32, hybrid<1>},
           {7, kI8, input<1, kI4>}, {3, kI8}, {2, kAny, dilated}}},
      {{FULLY_CONNECTED}, {{14, kAny, input<1, kI2>}, {13, kI16, input<1, kI4>},
           {12, kF32, hybrid_by_channel}, {11, kI16, typed_bias}, {8, kAny, sparse_weights},
           {7, kI16}, {6, kAny, two_inputs}, {5, kAny, keeps_dimensions}, {10, kI8, input<1, kI4>},
           {4, kI8}, {9, kF32, asymmetric<1>}, {3, kF32, hybrid<1>}, {2, kAny, shuffled}}},
      {{TRANSPOSE_CONV}, {{5, kAny, wide_typed_bias}, {4, kAny, activated}, {3, kAny, fourth_input},
           {2, kI8}}, 1},
      {{BATCH_MATMUL}, {{3, kI16}, {2, kI8}, {4, kF32, asymmetric<1>}}},
      {{EMBEDDING_LOOKUP}, {{4, kI4}, {4, kAny, per_channel<1>}, {5, kI2}}, 1},
      {{SVDF}, {{3, kI8}, {4, kF32, asymmetric<1>}, {2, kF32, hybrid<1>}}},
      {{LSTM}, {{5, kI16, input<2, kI8>}, {4, kF32, asymmetric<2>}, {3, kF32, hybrid<2>},
           {2, kAny, basic_kernel}}},
      {{UNIDIRECTIONAL_SEQUENCE_LSTM}, {{5, kI16, input<2, kI8>}, {4, kAny, diagonal},
           {3, kF32, asymmetric<2>}, {2, kF32, hybrid<2>}}},
      {{BIDIRECTIONAL_SEQUENCE_LSTM}, {{3, kAny, asymmetric<2>}, {2, kAny, hybrid<2>}}},
      {{RNN, UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN},
       {{3, kAny, asymmetric<1>}, {2, kAny, hybrid<1>}}},

      {{ADD}, {{6, kF16}, {5, kI16, unscaled}, {4, kI64}, {3, kI16, any_scale}, {2, kI8}}},
      {{SUB}, {{5, kI16, any_scale}, {4, kI64}, {3, kAny, wide_broadcast}, {2, kI8}}},
      {{MUL}, {{8, kF16}, {7, kI16, unscaled}, {7, kU32}, {6, kC64}, {5, kI64}, {4, kI16},
           {3, kAny, scales_up}, {2, kI8}}},
      {{DIV}, {{2, kAny, wide_broadcast}}},
      {{MAXIMUM, MINIMUM}, {{4, kI16}, {3, kAny, wide_broadcast}, {2, kI8}}},
      {{FLOOR_DIV}, {{3, kI8 | kI16}, {2, kF32}}},
      {{FLOOR_MOD, EXP, LOG, REDUCE_PROD, SQRT}, {{2, kI8 | kI16}}},
      {{ABS}, {{5, kI32}, {4, kI16, unscaled}, {3, kI16}, {2, kQ8}}},
      {{SIGN}, {{2, kI32}}},
      {{SIN, COS}, {{2, kF16}}},
      {{RELU}, {{3, kI16}, {2, kQ8}}},
      {{GELU}, {{3, kF16}, {2, kQ8}}},
      {{LEAKY_RELU}, {{2, kI16}}},
      {{SOFTMAX}, {{4, kF16}, {3, kI16}, {2, kI8}}},
      {{EQUAL}, {{5, kI16}, {3, kText}, {2, kI8}}},
      {{NOT_EQUAL}, {{4, kI16}, {3, kText}, {2, kI8}}},
      {{ARG_MAX, ARG_MIN}, {{3, kBool}, {2, kI8}}},
      {{TOPK_V2}, {{3, kI16}, {3, kAny, wide_indices}, {2, kI8}}},
      {{AVERAGE_POOL_2D, MAX_POOL_2D, TANH, LOGISTIC, MEAN, MIRROR_PAD, REDUCE_MAX, REDUCE_MIN,
           RELU6, RSQRT, LESS, GREATER_EQUAL}, {{3, kI16}, {2, kI8}}},
      {{L2_NORMALIZATION, SPACE_TO_DEPTH, DEPTH_TO_SPACE, SUM, LOG_SOFTMAX, GREATER, LESS_EQUAL,
           SQUARED_DIFFERENCE}, {{2, kI8}}},

      {{QUANTIZE}, {{5, kAny, either_end<kU4>}, {4, kAny, either_end<kAny4>},
           {3, kAny, scales_by_channel}, {2, kAny, output<kI16>}}},
      {{DEQUANTIZE}, {{9, kF8}, {8, kU4}, {7, kI2}, {6, kI4}, {3, kI16 | kF16},
           {5, kI8, per_channel<0>}, {2, kI8}}},
      {{FAKE_QUANT}, {{2, kAny, narrow}}},
      {{CAST}, {{9, kAny, either_end<kF8>}, {8, kAny, either_end<kI2OrU4>},
           {7, kAny, either_end<kBf16>}, {6, kI4, output<kF32>}, {5, kAny, either_end<kF16Or64>},
           {4, kAny, either_end<kU16>}, {3, kAny, either_end<kI8>}, {2, kAny, either_end<kU32>}}},

      {{GATHER}, {{8, kF8}, {7, kI4}, {6, kAny, input<1, kI16>}, {5, kAny, batched}, {4, kI16},
           {3, kBool}, {2, kI8}}},
      {{GATHER_ND}, {{6, kF8}, {5, kBool}, {4, kAny, input<1, kI16>}, {3, kI16}, {2, kText}}},
      {{TRANSPOSE}, {{9, kF16}, {8, kAny, rank_over<6>}, {8, kBf16}, {7, kI4},
           {6, kAny, rank_over<5>}, {5, kI16}, {4, kAny, rank_over<4>}, {3, kBool}, {2, kI8}}},
      {{SLICE}, {{8, kF16}, {7, kI4}, {6, kU32}, {5, kAny, rank_over<4>}, {4, kI16}, {3, kText},
           {2, kI8}}},
      {{STRIDED_SLICE}, {{8, kAny, offset}, {7, kU32}, {6, kAny, changes_axes}, {5, kText},
           {4, kAny, rank_over<4>}, {3, kBool}, {2, kI8}}},
      {{DYNAMIC_UPDATE_SLICE}, {{6, kBf16}, {5, kI4}, {4, kI16}, {3, kF16},
           {2, kAny, input<2, kI64>}}},
      {{SPLIT}, {{5, kF8}, {4, kI16}, {3, kI32}, {2, kI8}}, 1},
      {{SPLIT_V}, {{3, kF8}, {2, kI8}}},
      {{PACK}, {{5, kF8}, {4, kU32}, {3, kI16}, {2, kI8}}},
      {{UNPACK}, {{6, kF8}, {5, kF16 | kBf16}, {4, kI16}, {3, kBool}, {2, kQ8}}},
      {{CONCATENATION}, {{7, kF8}, {6, kF16}, {5, kI4}, {4, kU32}, {3, kI16}, {2, kI8}}},
      {{PAD, PADV2}, {{6, kF8}, {5, kBool}, {4, kAny, rank_over<4>}, {3, kI16}, {2, kI8}}},
      {{REVERSE_V2}, {{4, kF8}, {3, kI8}, {2, kBool}}},
      {{RESIZE_BILINEAR}, {{4, kI16}, {3, kAny, half_pixel}, {2, kI8}}},
      {{RESIZE_NEAREST_NEIGHBOR}, {{4, kI16}, {3, kAny, half_pixel}, {3, kAny, aligned}, {2, kI8}}},
      {{SPACE_TO_BATCH_ND, BATCH_TO_SPACE_ND}, {{4, kI16}, {3, kAny, not_an_image}, {2, kI8}}},
      {{TILE}, {{3, kI8}, {2, kText}}},
      {{SQUEEZE}, {{2, kText}}},
      {{BROADCAST_TO}, {{4, kF8}, {3, kI8 | kI16}, {2, kAny}}},
      {{FILL}, {{5, kF8}, {4, kF16}, {3, kI8 | kI16}, {2, kBool | kText}}, 1},
      {{RANGE}, {{2, kI64}}},
      {{SPARSE_TO_DENSE}, {{3, kQ8}, {2, kI64}}, 2},
      {{SELECT}, {{4, kU32}, {3, kAny, five_dimensions}}, 1},
      {{SELECT_V2}, {{2, kU32}}, 1},
      {{WHERE}, {{1, kBool}, {2, kAny}}},
  });
  // clang-format on
  const auto found = std::ranges::find_if(
      rules, [&](const VersionRule& rule) { return std::ranges::count(rule.ops, builtin) > 0; });
  return found == rules.end() ? nullptr : &*found;
}

// Rarer types and kinds of scale came to some kernels without a version of their own, and a rank
// that the file does not store may be a high one.
bool has_usual_operands(const Use& u) {
  const auto is_usual = [&](TensorId id) {
    if (id < 0) return true;
    const PlannedTensor& tensor = u.graph.tensors[id];
    return (kF32 | kQ8 | kI32Or64 | kBool).has(tensor.type) && tensor.block_scales < 0 &&
           (tensor.has_rank || tensor.buffer != 0 || !tensor.shape.empty());
  };
  return std::ranges::all_of(u.op.inputs, is_usual) && std::ranges::all_of(u.op.outputs, is_usual);
}

}  // namespace

int32_t update_version(Plan& plan, const PlannedGraph& graph, PlannedOp& op) {
  PlannedCode code = plan.codes[op.code];
  const VersionRule* rule = rule_for(code.builtin);
  if (rule == nullptr) return code.version;
  const Use use{graph, op};
  const auto step = std::ranges::find_if(rule->steps, [&](const Step& each) {
    return each.types.has(use.in(rule->subject).type) && (each.test == nullptr || each.test(use));
  });
  const int32_t needed = step == rule->steps.end() ? 1 : step->version;
  const bool is_understood =
      code.version <= std::ranges::max(rule->steps, {}, &Step::version).version &&
      has_usual_operands(use);
  code.version = is_understood ? needed : std::max(needed, code.version);
  op.code = plan.code_for(code);
  return code.version;
}

}  // namespace tfa
