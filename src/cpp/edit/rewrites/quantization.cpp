// Rewrites of how a layer's constants are quantized.
#include <algorithm>
#include <cmath>

#include "edit/rewrite.h"
#include "edit/rewrites/equivalent.h"
#include "model/values/values.h"
#include "schema/type_set.h"

namespace tfa {
namespace {

// Empty unless it is a dense constant with scales.
std::vector<float> real_values(const OpSite& s, const Tensor& tensor) {
  if (!tensor.is_constant() || !tensor.is_plain() || !is_scaled(tensor)) return {};
  const RealValues stored(s.pass.graph, tensor);
  if (!stored.problem().empty()) return {};
  std::vector<float> values(stored.size());
  stored.read(0, values);
  const bool is_finite = std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
  return is_finite ? values : std::vector<float>();
}

size_t repair_axes(const ShapedModel& model, Plan& plan) {
  size_t count = 0;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      const Quantization stored = tensor.quantization();
      const size_t scales = stored.scales().size();
      const bool is_idle = scales == 1 || (tensor.rank() == 1 && scales == tensor.elements());
      const bool is_axis =
          stored.axis() >= 0 && (tensor.rank() == 0 || std::cmp_less(stored.axis(), tensor.rank()));
      if (stored.kind() > Quantization::Kind::kPerChannel || scales == 0 || !is_idle || is_axis)
        continue;
      plan.graphs[graph.index()].tensors[i].new_scales =
          Scales{{stored.scales().begin(), stored.scales().end()},
                 {stored.zero_points().begin(), stored.zero_points().end()}};
      ++count;
    }
  }
  return count;
}

bool weights_to_float(OpSite& s) {
  if (s.op.facts().category != OpCategory::kLayer || s.out().type() != Type::FLOAT32 ||
      s.pass.graph.input(s.op, Role::kInput).type() != Type::FLOAT32 ||
      !has_room_for_new_weights(s)) {
    return false;
  }
  std::vector<TensorId> inputs = s.original.inputs;
  for (TensorId& input : inputs) {
    const Tensor weights = s.pass.graph.tensor(input);
    if (!is_scaled(weights)) continue;
    // These kernels ignore zero points, and read UINT8 weights as INT8.
    if (!(kI8 | kI4 | kI2).has(weights.type()) ||
        !all_zero(weights.quantization().zero_points().bytes()) ||
        weights.quantization().blocks().zero_points >= 0) {
      return false;
    }
    if (!s.pass.stand_ins.contains(input)) {
      const std::vector<float> values = real_values(s, weights);
      if (values.empty()) return false;
      s.pass.stand_ins[input] = s.constant(Type::FLOAT32, s.shape(input), bytes_of_values(values));
    }
    input = s.pass.stand_ins[input];
  }
  PlannedOp& op = s.write_original();
  op.inputs = inputs;
  if (op.options.stored.find("asymmetric_quantize_inputs"))
    op.options.set("asymmetric_quantize_inputs", false);
  return inputs != s.original.inputs;
}

// LiteRT's kernel dequantizes these itself, before all else.
bool dequantize_detections(OpSite& s) {
  if (s.op.code().name != "TFLite_Detection_PostProcess") return false;
  std::vector<TensorId> inputs = s.original.inputs;
  for (TensorId& input : inputs) {
    const Tensor stored = s.pass.graph.tensor(input);
    if (stored.type() == Type::FLOAT32) continue;
    if (stored.type() != Type::UINT8 || stored.quantization().scales().size() != 1) return false;
    const std::vector<float> values = real_values(s, stored);
    const TensorId real = s.constant(Type::FLOAT32, s.shape(input), bytes_of_values(values));
    if (values.empty()) {
      s.planned(real).buffer = 0;
      s.planned(real).signature = s.planned(input).signature;
      s.write(Op::DEQUANTIZE, {input}, real);
    }
    input = real;
  }
  s.write_original().inputs = inputs;
  return inputs != s.original.inputs;
}

// A channel keeps its scale, and so its very values, if they fit.
std::optional<TensorId> symmetric_weights(OpSite& s, TensorId id, std::optional<size_t> axis) {
  constexpr float kMost = 127;
  const Tensor weights = s.pass.graph.tensor(id);
  const std::vector<float> values = real_values(s, weights);
  if (values.empty()) return std::nullopt;
  const Sizes shape = s.shape(id);
  const size_t channels = axis ? shape[*axis] : 1;
  size_t run = 1;
  for (size_t i = axis.value_or(0) + 1; i < shape.size(); ++i) run *= shape[i];
  const Values<float> old = weights.quantization().scales();
  std::vector<float> scales(channels, std::ranges::max(std::vector<float>(old.begin(), old.end())));
  for (size_t i = 0; i < values.size(); ++i) {
    float& scale = scales[i / run % channels];
    if (std::abs(values[i]) > scale * (kMost + 0.5F)) scale = std::abs(values[i]) / kMost;
  }
  if (!(scales[0] > 0)) return std::nullopt;
  std::vector<int8_t> steps(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const float step = std::round(values[i] / scales[i / run % channels]);
    steps[i] = static_cast<int8_t>(std::clamp(step, -kMost, kMost));
  }
  return s.constant(
      Type::INT8, shape, bytes_of_values(steps),
      {scales, std::vector<int64_t>(channels), static_cast<int32_t>(axis.value_or(0))});
}

// Kernels take a bias to be in steps of the input's scale times the weights', whatever it says.
template <typename Step>
std::optional<TensorId> rescaled_bias(OpSite& s, const Tensor& bias, const Scales& now) {
  const Values<float> before = s.pass.graph.input(s.op, Role::kWeights).quantization().scales();
  const Values<float> input = s.pass.graph.input(s.op, Role::kInput).quantization().scales();
  const StoredValues stored(s.pass.model.stored(), bias);
  const auto fits = [&](size_t count) { return count == 1 || count == stored.size(); };
  if (!bias.is_constant() || !stored.problem().empty() || input.size() != 1 ||
      !fits(before.size()) || !fits(now.scales.size())) {
    return std::nullopt;
  }
  const Integers values(bias.type(), stored.bytes(), stored.size());
  std::vector<Step> steps;
  for (size_t i = 0; i < values.size(); ++i) {
    // No scale has become finer, so this cannot overflow.
    const double ratio = double{before[i % before.size()]} / now.scales[i % now.scales.size()];
    if (!(ratio >= 0)) return std::nullopt;
    steps.push_back(static_cast<Step>(
        ratio < 1 ? std::llround(static_cast<double>(values[i]) * ratio) : values[i]));
  }
  Scales scales{now.scales, now.zero_points};
  for (float& scale : scales.scales) scale *= input[0];
  return s.constant(bias.type(), sizes_of(bias.shape()), bytes_of_values(steps), scales);
}

bool one_scale(OpSite& s) {
  const Tensor weights = s.pass.graph.input(s.op, Role::kWeights);
  std::vector<TensorId> inputs = s.original.inputs;
  if (weights.type() != Type::INT8 ||
      weights.quantization().kind() != Quantization::Kind::kPerChannel ||
      !all_zero(weights.quantization().zero_points().bytes()) ||
      !requantize_layer(s, false, inputs)) {
    return false;
  }
  s.write_original().inputs = std::move(inputs);
  return true;
}

constexpr Rewrite kQuantizationRewrites[] = {
    {.name = "quantization-axis",
     .removes = "a quantized_dimension that the tensor does not have",
     .does = "sets it to 0 where it can mean nothing else",
     .on_model = repair_axes},
    {.name = "float-detections",
     .removes = "UINT8 inputs of TFLite_Detection_PostProcess",
     .does = "dequantizes them first",
     .at_op = dequantize_detections},
    {.name = "signed-integers",
     .removes = "UINT8 layers",
     .does = "computes in INT8 with symmetric weights; inputs and outputs stay UINT8",
     .on_model = unsigned_to_signed,
     .rounding = Rewrite::Rounding::kChanged},
    {.name = "float-weights",
     .removes = "a dynamic-range layer",
     .does = "stores its weights as FLOAT32, at 4 bytes each",
     .at_op = weights_to_float,
     .rounding = Rewrite::Rounding::kChanged},
    {.name = "one-scale",
     .removes = "weights with a scale for each channel",
     .does = "rounds them to the coarsest of their scales",
     .at_op = one_scale,
     .rounding = Rewrite::Rounding::kChanged},
};

}  // namespace

bool requantize_layer(OpSite& s, bool by_channel, std::vector<TensorId>& inputs) {
  constexpr Op kLayers[] = {Op::CONV_2D, Op::DEPTHWISE_CONV_2D, Op::TRANSPOSE_CONV,
                            Op::FULLY_CONNECTED};
  const Roles& roles = s.op.facts().roles;
  const Tensor weights = s.pass.graph.input(s.op, Role::kWeights);
  if (std::ranges::count(kLayers, s.op.builtin()) == 0 || weights.rank() != roles.weights_rank ||
      weights.quantization().scales().empty() || !has_room_for_new_weights(s) ||
      (weights.quantization().scales().size() > 1 &&
       weights.quantization().axis() != roles.output_axis) ||
      s.op.options<fb::FullyConnectedOptions>().weights_format() !=
          fb::FullyConnectedOptionsWeightsFormat::DEFAULT) {
    return false;
  }
  const int32_t axis = by_channel ? roles.output_axis : 0;
  const TensorId id = s.op.input(Role::kWeights);
  if (!s.pass.stand_ins.contains(id)) {
    const std::optional<TensorId> made =
        symmetric_weights(s, id, by_channel ? std::optional<size_t>(axis) : std::nullopt);
    if (!made) return false;
    s.pass.stand_ins[id] = *made;
  }
  const TensorId symmetric = s.pass.stand_ins[id];
  const Scales scales = s.planned(symmetric).new_scales.value_or(Scales{});
  if (scales.axis != axis) return false;  // a layer of another kind shares them
  inputs[roles.position(Role::kWeights)] = symmetric;

  const Tensor bias = s.pass.graph.input(s.op, Role::kBias);
  if (!bias.exists() || bias.type() == Type::FLOAT32) return true;
  if (!kI32Or64.has(bias.type())) return false;
  const std::optional<TensorId> rescaled = bias.type() == Type::INT32
                                               ? rescaled_bias<int32_t>(s, bias, scales)
                                               : rescaled_bias<int64_t>(s, bias, scales);
  if (rescaled) inputs[roles.position(Role::kBias)] = *rescaled;
  return rescaled.has_value();
}

std::span<const Rewrite> quantization_rewrites() { return kQuantizationRewrites; }

}  // namespace tfa
