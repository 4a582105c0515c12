// The facts are in regor/tflite/tflite_model_semantics.cpp and tflite_reader.cpp of Vela 5.2.0,
// and in how it behaves.
#include "targets/ethos/failures.h"

#include <algorithm>
#include <cmath>

#include "targets/ethos/placement.h"
#include "targets/kit/op_checks.h"
#include "targets/kit/operands.h"
#include "targets/micro/run_time_sizes.h"

namespace tfa::ethos {
namespace {

constexpr FindingKind kVelaFails{"ethos-vela-fails", Severity::kError, kMeetTheKernel};
constexpr std::string_view kToInt8 = "Quantize this op to int8 with a representative dataset.";
constexpr std::string_view kFoldIt =
    "Convert with fixed input shapes, so that shapes and axes become constants.";

// Vela skips some checks of a tensor whose `shape` is absent, and none where it is empty.
bool has_shape(const Tensor& tensor) { return tensor.raw().shape() != nullptr; }

template <typename... Parts>
Obstacle about_shapes(const Node& n, bool holds, const Parts&... reason) {
  return holds ? Obstacle{} : micro::traced_to_run_time_size(n, {concat(reason...)});
}

Obstacle input_in(const Node& n, TypeSet types) {
  if (is(n.in(0), types)) return {};
  return {concat("its input is ", n.in(0).type(), ", and must be ", types), kToInt8};
}

Obstacle arithmetic_form(const Node& n) {
  constexpr TypeSet kSigned = kI8 | kI16 | kI32Or64;
  if (n.out().elements() < std::min(n.in(0).elements(), n.in(1).elements())) {
    return {concat("its output is stored with shape ", Bracketed{n.out().shape()},
                   ", smaller than its inputs' ", Bracketed{n.in(0).shape()}, " and ",
                   Bracketed{n.in(1).shape()})};
  }
  if (n.in(0).type() != n.in(1).type()) return {"its inputs differ in type"};
  if (is(n.in(0), kU8)) return unless(is(n.out(), kU8 | kI32), "its output is not UINT8 or INT32");
  return unless(!is(n.in(0), kSigned) || is(n.out(), kSigned),
                "its output is not a signed integer");
}

Obstacle hard_swish_types(const Node& n) { return first_of({input_in(n, kQ8), keeps_type(n)}); }

Obstacle softmax_types(const Node& n) {
  if (n.options<fb::SoftmaxOptions>().beta() < 0) return {"its beta is negative"};
  return is(n.in(0), kI8) && is(n.out(), kI16) ? Obstacle{} : keeps_type(n);
}

Obstacle lstm_form(const Node& n) {
  return first_of({input_in(n, kI8 | kI16), keeps_type(n),
                   about_shapes(n, n.in(0).rank() == 3 && n.out().rank() == 3, "its input ",
                                Bracketed{n.in(0).shape()}, " and output ",
                                Bracketed{n.out().shape()}, " must have 3 dimensions"),
                   unless(n.op.inputs().size() == 24 && n.op.intermediates().size() == 5,
                          "it must have 24 inputs and 5 intermediates", kToInt8)});
}

Obstacle permutation_type(const Node& n) {
  return unless(is(n.in(at::kPermutation), kI32 | kU32), "its permutation is not INT32");
}

Obstacle keeps_scale(const Node& n) {
  return unless(
      !has_scales(n.in(0)) || !has_scales(n.out()) || scale_of(n.in(0)) == scale_of(n.out()),
      "its input and output differ in scale",
      "Give both one scale, with a QUANTIZE op where it must change.");
}

int64_t stored_depth(const Tensor& tensor) { return tensor.shape().at_or(tensor.rank() - 1, 1); }

Obstacle whole_groups(const Node& n) {
  if (!has_shape(n.in(0)) || !has_shape(n.in(Role::kWeights))) return {};
  const int64_t depth = stored_depth(n.in(0));
  const int64_t groups = depth / depth_of(n.in(Role::kWeights));
  return about_shapes(n,
                      groups > 0 && depth % depth_of(n.in(Role::kWeights)) == 0 &&
                          batch_of(n.in(Role::kWeights)) % groups == 0,
                      "the channels of input ", Bracketed{n.in(0).shape()}, " and filter ",
                      Bracketed{n.in(Role::kWeights).shape()}, " do not divide into whole groups");
}

Obstacle true_multiplier(const Node& n) {
  if (!has_shape(n.in(0)) || !has_shape(n.out())) return {};
  const int64_t multiplier = n.options<fb::DepthwiseConv2DOptions>().depth_multiplier();
  return about_shapes(n, stored_depth(n.in(0)) * multiplier == stored_depth(n.out()),
                      "its depth_multiplier is ", multiplier, ", with input ",
                      Bracketed{n.in(0).shape()}, " and output ", Bracketed{n.out().shape()});
}

Obstacle parts_fill_output(const Node& n) {
  const Ints output = n.out().shape();
  const int64_t given = n.options<fb::ConcatenationOptions>().axis();
  const auto axis = static_cast<size_t>(given < 0 ? given + std::ssize(output) : given);
  if (axis >= output.size()) {
    return about_shapes(n, false, "its output ", Bracketed{output}, " has no axis ", given);
  }
  int64_t total = 0;
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    const Ints part = n.in(i).shape();
    bool fits = part.size() == output.size();
    for (size_t k = 0; fits && k < part.size(); ++k) fits = k == axis || part[k] == output[k];
    if (!fits) {
      return about_shapes(n, false, n.in(i).name, " has shape ", Bracketed{part},
                          ", and must match its output's ", Bracketed{output},
                          " on every axis but ", axis);
    }
    total += part[axis];
  }
  return about_shapes(n, total == output[axis] || n.out().dynamic_shape().at_or(axis, 0) < 0,
                      "its inputs add up to ", total, " on axis ", axis,
                      ", and its output has shape ", Bracketed{output});
}

// Where ops list the parameters that Vela reads as it compiles.
constexpr size_t kMultiples = 1;
constexpr size_t kSplitAxis = 0;
constexpr size_t kSplitSizes = 1;

template <size_t kPosition>
Obstacle stored_operand(const Node& n) {
  if (n.in(kPosition).is_constant()) return {};
  return {concat(n.in(kPosition).name, " is computed at run time"), kFoldIt};
}

Obstacle arg_max_form(const Node& n) {
  return first_of({input_in(n, kQ8), stored_operand<at::kAxes>(n)});
}

Obstacle stored_paddings(const Node& n) {
  return n.out().is_dynamic() || !has_shape(n.in(0)) ? Obstacle{}
                                                     : stored_operand<at::kPaddings>(n);
}

// Vela asks this of every op, even one that it would leave on the CPU.
const RuleTable<OpCheck>& preconditions() {
  using enum fb::BuiltinOperator;
  static const RuleTable<OpCheck> table({
      {.ops = {ABS, AVERAGE_POOL_2D, ELU, EXP, GATHER, GELU, LEAKY_RELU, MAXIMUM, MAX_POOL_2D,
               MINIMUM, RSQRT},
       .check = keeps_type},
      {.ops = {ADD, MUL, SUB}, .check = arithmetic_form},
      {.ops = {ARG_MAX}, .check = arg_max_form},
      {.ops = {CONCATENATION}, .check = parts_fill_output},
      {.ops = {CONV_2D}, .check = whole_groups},
      {.ops = {DEPTHWISE_CONV_2D}, .check = true_multiplier},
      {.ops = {EXPAND_DIMS, RESHAPE, SQUEEZE}, .check = keeps_scale},
      {.ops = {HARD_SWISH}, .check = hard_swish_types},
      {.ops = {MEAN, REDUCE_ALL, REDUCE_ANY, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD, SUM},
       .check = stored_operand<at::kAxes>},
      {.ops = {PAD}, .check = stored_paddings},
      {.ops = {SOFTMAX}, .check = softmax_types},
      {.ops = {SPLIT}, .check = stored_operand<kSplitAxis>},
      {.ops = {SPLIT_V}, .check = stored_operand<kSplitSizes>},
      {.ops = {TRANSPOSE}, .check = permutation_type},
      {.ops = {UNIDIRECTIONAL_SEQUENCE_LSTM}, .check = lstm_form},
  });
  return table;
}

Obstacle unmet_precondition(const Node& n) {
  const Tensor input = n.in(0);
  const Tensor output = n.out();
  if (has_scales(input) && has_scales(output) &&
      (scale_of(output) == 0 || !std::isfinite(scale_of(input) / scale_of(output)))) {
    return {"its input's scale over its output's is not a finite number", kToInt8};
  }
  return ask(preconditions(), n);
}

Obstacle narrow_input(const Node& n) {
  return unless(!is(n.in(Role::kInput), kI32Or64),
                "it cannot compile this op for more than 16 bits", kToInt8);
}

Obstacle plain_convolution(const Node& n) {
  if (n.in(Role::kWeights).is_constant()) return narrow_input(n);
  return {"its filter is computed at run time",
          "Freeze the weights, or keep the op on the CPU with Vela's --ignore-ops."};
}

int32_t dilation_of(const Operator& op) {
  const auto& full = op.options<fb::Conv2DOptions>();
  const auto& depthwise = op.options<fb::DepthwiseConv2DOptions>();
  return std::max({full.dilation_h_factor(), full.dilation_w_factor(),
                   depthwise.dilation_h_factor(), depthwise.dilation_w_factor()});
}

// The NPU can move 64-bit values and produce them, and has no way to compute with them.
Obstacle computes_in_64_bits(const Node& n) {
  using enum fb::BuiltinOperator;
  // clang-format off
  constexpr Op kComputing[] = {
      ABS, ADD, BATCH_MATMUL, CAST, DIV, EQUAL, GREATER, GREATER_EQUAL, LEAKY_RELU, LESS, LESS_EQUAL,
      MAXIMUM, MINIMUM, MUL, NEG, NOT_EQUAL, PRELU, QUANTIZE, REDUCE_MAX, REDUCE_MIN, RELU, RELU6,
      RELU_0_TO_1, RELU_N1_TO_1, SELECT, SELECT_V2, SQUARED_DIFFERENCE, SUB, SUM};
  // clang-format on
  const bool is_select = n.op.builtin() == SELECT || n.op.builtin() == SELECT_V2;
  return unless(
      !is(n.in(is_select ? 1 : 0), kI64) || std::ranges::count(kComputing, n.op.builtin()) == 0,
      "it cannot compile this op for INT64 inputs",
      "Keep integers in int32 in the source model, as with tf.argmax's output_type=tf.int32.");
}

// Vela accepts these ops for the NPU, and then cannot compile them.
Obstacle late_failure(const Node& n, Npu npu) {
  using enum fb::BuiltinOperator;
  switch (n.op.builtin()) {
    case ARG_MAX:
      if (npu == Npu::kU85 || batch_of(n.in(0)) == 1) return {};
      return {concat("the batch of its input ", Bracketed{n.in(0).shape()}, " is above 1"),
              "Convert with a batch size of 1."};
    case CONV_2D:
    case DEPTHWISE_CONV_2D:
      return npu == Npu::kU85 && dilation_of(n.op) <= 2 ? narrow_input(n) : plain_convolution(n);
    case TRANSPOSE_CONV: return plain_convolution(n);
    case FULLY_CONNECTED:
      if (!n.in(Role::kWeights).is_constant()) return {};
      return first_of(
          {narrow_input(n),
           unless(depth_of(n.in(Role::kWeights)) <= 1 << 16, "it has more than 65536 inputs",
                  "Split the layer along its inputs, and add the results.")});
    case AVERAGE_POOL_2D:
    case EXP:
    case LOGISTIC:
    case MAX_POOL_2D:
    case SOFTMAX:
    case TANH: return narrow_input(n);
    case RESIZE_BILINEAR:
    case RESIZE_NEAREST_NEIGHBOR:
      return n.in(0).shape() == n.out().shape() ? Obstacle{} : narrow_input(n);
    case QUANTIZE:
    case RELU:
    case RELU6:
    case RELU_0_TO_1:
    case RELU_N1_TO_1:
      return unless(!is(n.in(0), kI32) || scale_of(n.in(0)) != 0, "its INT32 input has no scale",
                    kToInt8);
    case REVERSE_V2: return stored_operand<at::kAxes>(n);
    case TILE: return stored_operand<kMultiples>(n);
    case SELECT:
    case SELECT_V2: return unless(!is(n.out(), kU8), "it cannot select UINT8 values", kToInt8);
    default: return {};
  }
}

void add_failure(Findings& findings, Place place, const Obstacle& obstacle) {
  findings.add(obstacle.remedy.empty() ? kVelaFails : kVelaFails.with_remedy(obstacle.remedy),
               std::move(place), "Vela fails on the whole model: ", obstacle.reason);
}

struct Uses {
  bool is_input = false;  // of the subgraph
  bool is_output = false;
  bool is_read = false;  // by an op
  bool is_written = false;
};

std::vector<Uses> tensor_uses(const Subgraph& graph) {
  std::vector<Uses> uses(graph.tensor_count());
  const auto mark = [&](Ints tensors, bool Uses::* use) {
    for (const int32_t tensor : tensors) {
      if (graph.has_tensor(tensor)) uses[tensor].*use = true;
    }
  };
  mark(graph.inputs(), &Uses::is_input);
  mark(graph.outputs(), &Uses::is_output);
  for (size_t i = 0; i < graph.op_count(); ++i) {
    mark(graph.op(i).inputs(), &Uses::is_read);
    mark(graph.op(i).outputs(), &Uses::is_written);
  }
  return uses;
}

Obstacle tensor_failure(const Tensor& tensor, const Uses& uses, Npu npu) {
  if (is(tensor, kI2 | kU4 | kF8)) {
    return {concat("it does not know the type ", tensor.type()), kToInt8};
  }
  if (tensor.is_constant()) {
    if (type_facts(tensor.type()).bits >= 8) return {};
    return {concat("it cannot read ", tensor.type(), " constants"),
            "Convert with weights of 8 bits, and keep strings out of the model."};
  }
  if (uses.is_read && !uses.is_written && !uses.is_input && !tensor.is_variable() &&
      tensor.raw().buffer() != 0) {
    return {"this constant is empty", "Remove the empty operand from the source model."};
  }
  const bool is_end = uses.is_output || (uses.is_input && uses.is_read);
  return unless(npu == Npu::kU85 || !is_end || !needs_conversion(tensor),
                "for Ethos-U55 and U65, a subgraph's inputs and outputs cannot be BOOL",
                "Pass it as int8, and CAST it inside the model.");
}

}  // namespace

void add_failures(const Model& model, Npu npu, const Delegation& delegation, Findings& findings) {
  for (const Subgraph& graph : model.subgraphs()) {
    const std::vector<Uses> uses = tensor_uses(graph);
    for (size_t i = 0; i < uses.size(); ++i) {
      if (const Obstacle found = tensor_failure(graph.tensor(i), uses[i], npu)) {
        add_failure(findings, tensor_place(graph, i), found);
      }
    }
    Surroundings around(graph, Conversions(graph, [](size_t) { return false; }));
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Node n(around, i);
      Obstacle found = unmet_precondition(n);
      if (!found && !delegation.graphs[graph.index()].obstacles[i]) {
        found = first_of({computes_in_64_bits(n), late_failure(n, npu)});
      }
      if (found) add_failure(findings, op_place(graph, i), found);
    }
  }
}

}  // namespace tfa::ethos
