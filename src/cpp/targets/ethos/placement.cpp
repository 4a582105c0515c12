// The facts are in regor/tflite/tflite_supported_operators*.cpp, tflite_reader.cpp and
// regor/compiler/tflite_graph_optimiser.cpp of Vela 5.2.0.
#include "targets/ethos/placement.h"

#include <algorithm>

#include "base/limits.h"

namespace tfa::ethos {
namespace {

constexpr std::string_view kQuantizeFully =
    "Quantize the whole model to int8: with a representative dataset in the converter, or from the "
    "float .tflite with ai-edge-quantizer's static_wi8_ai8.";

Obstacle feature_map_type(const Candidate& n, unsigned traits, const Tensor& tensor) {
  constexpr TypeSet kOnU85 = kQuantized | kI32Or64 | kBool;
  TypeSet types = n.is_for_u55() ? kQuantized : kOnU85;
  if ((traits & kInt32OnU55) != 0) types = types | kI32;
  if (n.op.builtin() == Op::ARG_MAX) types = types | kI64;
  if (is(tensor, types)) return {};
  if (!is(tensor, kOnU85)) {
    return {concat("the NPU does not compute in ", tensor.type()), kQuantizeFully};
  }
  return {concat("Ethos-U55 and U65 do not take ", tensor.type(), " for this op"),
          "Compute this part in 8 or 16 bits, or use an Ethos-U85."};
}

bool takes_zero_point(Npu npu, const Tensor& tensor, bool is_output) {
  const int64_t zero = zero_point_of(tensor);
  if (npu == Npu::kU55) return is(tensor, kI32) ? zero == 0 : zero >= 0 || !is(tensor, kU8);
  if (is(tensor, kU8)) return zero >= 0 && zero <= 255;
  return is_output || is(tensor, kI8) ? zero >= -128 && zero <= 127 : zero == 0;
}

Obstacle has_usable_scale(const Tensor& tensor) {
  if (is(tensor, kI32Or64 | kBool) || has_scales_and_zero_points(tensor)) {
    return unless(scale_of(tensor) < 0x1p31F, "a scale is 2^31 or more", kQuantizeFully);
  }
  return {concat("its ", tensor.type(), " operand has no scale and zero point"), kQuantizeFully};
}

Obstacle feature_map(const Candidate& n, unsigned traits, const Tensor& tensor, bool is_output) {
  if (Obstacle found = feature_map_type(n, traits, tensor)) return found;
  if ((traits & kNeedsNoScale) == 0) {
    if (Obstacle found = has_usable_scale(tensor)) return found;
  }
  if ((traits & kAnyZeroPoint) != 0 || takes_zero_point(n.npu, tensor, is_output)) return {};
  return {concat("the NPU does not take this zero point for ", tensor.type()),
          "Quantize 16 and 32-bit tensors symmetrically, with a zero point of 0."};
}

Obstacle any_operand(const Candidate& n, const OpRule& rule, const Tensor& tensor) {
  const Ints shape = tensor.dynamic_shape();
  for (size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    return {concat("a dimension other than the first is dynamic in ", Bracketed{shape}),
            "Fix the inputs' sizes with `edit --input-shape`."};
  }
  const bool is_variable =
      n.op.builtin() == Op::READ_VARIABLE || n.op.builtin() == Op::ASSIGN_VARIABLE;
  if (shape.empty() && !tensor.is_constant() && !is_variable) {
    return {"a computed operand is a scalar, or has no stored shape",
            "Keep one dimension of size 1 in the source model, for example with keepdims."};
  }
  return unless(rule.has(kHasWeights) || !is_per_channel(tensor),
                "an operand has a scale for each channel", "Quantize this op per tensor.");
}

using Activation = fb::ActivationFunctionType;

Activation activation_of(const Operator& op) {
  const auto field = op.options().find("fused_activation_function");
  return field ? static_cast<Activation>(field->integer()) : Activation::NONE;
}

// Vela makes it an op of its own, and keeps the two on one side.
Obstacle fused_activation(const Candidate& n) {
  const Activation activation = activation_of(n.op);
  if (activation == Activation::NONE) return {};
  if (activation == Activation::SIGN_BIT) return {"the NPU has no SIGN_BIT activation"};
  Obstacle found = feature_map(n, 0, n.out(), false);
  if (found) found.reason = concat("with its fused activation, ", found.reason);
  return found;
}

Obstacle operands(const Candidate& n, const OpRule& rule) {
  const Ints inputs = n.op.inputs();
  const Ints outputs = n.op.outputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor tensor = n.graph.tensor(inputs[i]);
    if (!tensor.exists()) continue;
    if (rule.is_feature_map(i)) {
      if (Obstacle found = feature_map(n, rule.traits, tensor, false)) return found;
    } else if (rule.has(kConstantParameters) && !tensor.is_constant()) {
      return {concat(n.in(i).name, " is computed at run time"),
              "Convert with fixed input shapes, so that shapes and axes become constants."};
    } else if (rule.has(kHasWeights) && i == n.op.facts().roles.position(Role::kWeights)) {
      if (Obstacle found = has_usable_scale(tensor)) return found;
    }
    if (Obstacle found = any_operand(n, rule, tensor)) return found;
  }
  for (const int32_t output : outputs) {
    const Tensor tensor = n.graph.tensor(output);
    if (Obstacle found = feature_map(n, rule.traits, tensor, true)) return found;
    if (Obstacle found = any_operand(n, rule, tensor)) return found;
  }
  for (const int32_t index : n.op.intermediates()) {
    if (Obstacle found = any_operand(n, rule, n.graph.tensor(index))) return found;
  }
  return {};
}

Obstacle obstacle_of(const Candidate& n) {
  const OpRule* rule = rules().find(n.op);
  if (rule == nullptr) return unless(is_compiled(n.op), "the NPU has no such op");
  if (rule->has(kOnlyU85) && n.is_for_u55()) {
    return {"Ethos-U55 and U65 have no such op",
            "Use an Ethos-U85, or do the op's work in the app: `edit --cut-to` and `--cut-from` "
            "write the parts around it."};
  }
  if (Obstacle found = operands(n, *rule)) return found;
  if (rule->has(kFusesActivation)) {
    if (Obstacle found = fused_activation(n)) return found;
  }
  return rule->check == nullptr ? Obstacle{} : rule->check(n);
}

// On the NPU these ignore their second input, so the ops that compute a shape for them go.
bool trusts_output_shape(const Operator& op) {
  return only_reshapes(op) || op.builtin() == Op::RESIZE_BILINEAR ||
         op.builtin() == Op::RESIZE_NEAREST_NEIGHBOR;
}

// Decides the ops whose place follows from their neighbours'.
class Neighbours {
 public:
  Neighbours(Surroundings& around, std::vector<Obstacle>& found)
      : graph_(around.graph()), around_(around), found_(found) {}

  void settle(size_t i) {
    switch (graph_.op(i).builtin()) {
      case Op::SPACE_TO_BATCH_ND: return dilated_convolution(i);
      case Op::VAR_HANDLE: return variable(i);
      case Op::DEQUANTIZE: return dequantize(i);
      case Op::QUANTIZE: return quantize(i);
      default: return;
    }
  }

  // Ops that Vela would remove if it took the op that reads their result.
  void settle_shape_arithmetic() {
    const std::vector<bool> is_needed = kept_ops(graph_, std::vector<Obstacle>(found_.size()));
    for (size_t op = 0; op < found_.size(); ++op) {
      if (found_[op] && !is_needed[op]) follow(op, "it computes a shape for an op on the CPU");
    }
  }

 private:
  std::span<const uint32_t> readers(size_t op) {
    return around_.links().consumers(graph_.op(op).output());
  }

  void follow(size_t op, std::string_view reason) {
    found_[op] = {std::string(reason), "This needs no fix of its own."};
    found_[op].is_consequence = true;
  }

  // The one op that reads this op's output, past one reshape.
  std::optional<size_t> next_after(size_t op) {
    if (readers(op).size() == 1 && only_reshapes(graph_.op(readers(op)[0]))) op = readers(op)[0];
    return only_if<size_t>(readers(op).size() == 1, readers(op).empty() ? 0 : readers(op)[0]);
  }

  // Vela folds SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into one dilated layer.
  void dilated_convolution(size_t first) {
    const std::optional<size_t> layer = next_after(first);
    if (!layer) return;
    const Op code = graph_.op(*layer).builtin();
    const std::optional<size_t> last = next_after(*layer);
    if ((code != Op::CONV_2D && code != Op::DEPTHWISE_CONV_2D) || !last ||
        graph_.op(*last).builtin() != Op::BATCH_TO_SPACE_ND) {
      return;
    }
    for (const size_t op : {first, *last}) {
      found_[op] = {};
      if (found_[*layer]) {
        follow(op, "it dilates a convolution that stays on the CPU");
      } else if (activation_of(graph_.op(*layer)) != Activation::NONE) {
        found_[op] = {"it dilates a convolution that has a fused activation",
                      "Apply the activation after BATCH_TO_SPACE_ND, or use the convolution's own "
                      "dilation factors."};
      }
    }
  }

  // A variable moves to the NPU if all of its reads and assignments can.
  void variable(size_t handle) {
    if (std::ranges::any_of(readers(handle), [&](size_t op) { return bool{found_[op]}; })) {
      follow(handle, "an op that uses its variable stays on the CPU");
    } else {
      found_[handle] = {};
    }
  }

  void dequantize(size_t op) {
    if (readers(op).empty()) {
      found_[op] = {"it makes a float output of the model",
                    "Run `edit --output-type int8` or convert with inference_output_type=int8, and "
                    "scale in your application."};
    } else {
      follow(op, "it makes floats for an op that stays on the CPU");
    }
  }

  void quantize(size_t op) {
    const int32_t input = graph_.op(op).input(0);
    if (!is_float(graph_.tensor(input).type())) return;
    if (around_.links().producer(input) == kNoOp) {
      found_[op] = {"it reads a float input of the model",
                    "Run `edit --input-type int8` or convert with inference_input_type=int8, and "
                    "scale in your application."};
    } else {
      follow(op, "it reads floats from an op that stays on the CPU");
    }
  }

  const Subgraph& graph_;
  Surroundings& around_;
  std::vector<Obstacle>& found_;
};

}  // namespace

std::vector<bool> kept_ops(const Subgraph& graph, const std::vector<Obstacle>& obstacles) {
  const std::vector<int32_t> producers = find_producers(graph);
  std::vector<bool> is_kept(graph.op_count());
  std::vector<size_t> pending;
  const auto keep = [&](size_t op) {
    if (!is_kept[op]) pending.push_back(op);
    is_kept[op] = true;
  };
  const auto keep_producer = [&](int32_t tensor) {
    if (graph.has_tensor(tensor) && producers[tensor] != kNoOp) keep(producers[tensor]);
  };
  for (const int32_t output : graph.outputs()) keep_producer(output);
  for (size_t i = 0; i < is_kept.size(); ++i) {
    if (graph.op(i).outputs().empty()) keep(i);
  }
  while (!pending.empty()) {
    const Operator op = graph.op(pending.back());
    const bool reads_first_only = !obstacles[pending.back()] && trusts_output_shape(op);
    pending.pop_back();
    keep_producer(op.input(0));
    if (reads_first_only) continue;
    for (const int32_t input : op.inputs()) keep_producer(input);
  }
  return is_kept;
}

std::vector<Obstacle> obstacles(const Subgraph& graph, Npu npu) {
  const Model& model = graph.model();
  uint64_t readable_values = max_referenced_bytes(model.bytes().size()) / model.subgraphs().size();
  Surroundings around(graph, Conversions(graph, [](size_t) { return false; }));
  std::vector<Obstacle> found(graph.op_count());
  for (size_t i = 0; i < found.size(); ++i) {
    found[i] = obstacle_of({Node(around, i), npu, readable_values});
  }
  const std::vector<bool> is_kept = kept_ops(graph, found);
  for (size_t i = 0; i < found.size(); ++i) {
    if (!is_kept[i]) found[i] = {};
  }
  Neighbours neighbours(around, found);
  bool has_shape_op = false;
  for (size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) continue;
    has_shape_op |= graph.op(i).builtin() == Op::SHAPE;
    neighbours.settle(i);
  }
  if (has_shape_op) neighbours.settle_shape_arithmetic();
  return found;
}

}  // namespace tfa::ethos
