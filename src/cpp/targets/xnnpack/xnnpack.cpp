// Describes tflite/delegates/xnnpack/xnnpack_delegate.cc at LiteRT f674577.
#include "targets/xnnpack/xnnpack.h"

#include <algorithm>
#include <map>

#include "targets/kit/scaling.h"
#include "targets/xnnpack/rules.h"

namespace tfa::xnnpack {
namespace {

constexpr std::string_view kFixShapes = "Convert with fixed input shapes, so that it is folded.";

std::string quantization_fault(const Tensor& tensor, const Operand& wanted) {
  const Quantization quantization = tensor.quantization();
  const size_t scales = quantization.has_blocks() ? 0 : quantization.scales().size();
  const bool takes_blocks = wanted.types.has(Type::INT4) && is(tensor, kI8 | kNarrow);
  if (takes_blocks && quantization.kind() == Quantization::Kind::kBlockwise) {
    return quantization.blocks().size % 32 == 0 ? "" : "has blocks that are no multiple of 32";
  }
  if (scales == 0) return concat("is ", tensor.type(), " without a scale");
  if (wanted.channel_axis == kNoAxis || is(tensor, kU8)) {
    return scales == 1 && quantization.axis() == 0 ? "" : "is quantized per channel";
  }
  const bool is_on_axis = (scales == 1 && !is(tensor, kI32)) || wanted.channel_axis == kAnyAxis ||
                          quantization.axis() == wanted.channel_axis;
  return is_on_axis ? "" : "is quantized along an unsupported axis";
}

// What is wrong with an operand, as the end of a clause; empty if nothing is.
std::string fault(const Tensor& tensor, const Operand& wanted, bool is_from_constant) {
  if (wanted.types.empty()) return {};
  if (!tensor.exists()) return "is absent";
  if (!is(tensor, wanted.types)) return "has type " + type_name(tensor.type());
  if (wanted.source != Source::kAny && !tensor.is_constant() &&
      !(wanted.source == Source::kWeights && is_from_constant)) {
    return "is not a constant";
  }
  if (tensor.rank() < wanted.min_rank || tensor.rank() > wanted.max_rank) {
    return "has rank " + std::to_string(tensor.rank());
  }
  if (wanted.max_rank != SIZE_MAX && wanted.source != Source::kStored &&
      std::ranges::any_of(tensor.shape(), [](int32_t size) { return size <= 0; })) {
    return concat("has the empty shape ", Bracketed{tensor.shape()});
  }
  if (is(tensor, kF16Or32) || wanted.source == Source::kStored) return {};
  return quantization_fault(tensor, wanted);
}

// These ops ignore any operands beyond their own.
bool counts_operands(const Node& n, const OpRule& rule) {
  constexpr Op kLax[] = {Op::ASSIGN_VARIABLE, Op::BATCH_MATMUL, Op::READ_VARIABLE, Op::SLICE,
                         Op::STRIDED_SLICE};
  return rule.name != kAttention && std::ranges::count(kLax, n.op.builtin()) == 0;
}

// The scales of weights and biases count as the delegate chooses its ops. All others, and those of
// FULLY_CONNECTED's weights, count only afterwards.
std::string scale_fault(const Node& n, size_t position, const Operand& wanted, Scales& scales) {
  const Tensor tensor = n.in(position);
  const bool is_dense_weights = n.op.builtin() == Op::FULLY_CONNECTED && position == 1;
  if (wanted.channel_axis == kNoAxis || is_dense_weights || is(tensor, kF16Or32)) return {};
  // Of several zero points, it reads the first of a filter's, and none of a bias's.
  const bool sees_no_shift =
      is_per_channel(tensor) && (is(tensor, kI32) || zero_point_of(tensor) == 0);
  return sees_no_shift && !scales.of(tensor).unusable ? "" : scales.fault(n.graph, tensor);
}

bool can_unpack(const Subgraph& graph, const Operator& op) {
  const Tensor input = graph.input(op, 0);
  const Tensor output = graph.output(op);
  if (op.inputs().size() != 1) return false;
  if (op.builtin() == Op::DENSIFY) {
    return input.is_constant() && input.sparsity() != nullptr && is(input, kF16Or32 | kI8) &&
           output.type() == input.type();
  }
  return op.builtin() == Op::DEQUANTIZE && input.sparsity() == nullptr && is(output, kF32) &&
         (is(input, kF16) || (is(input, kI8) && input.quantization().is_quantized()));
}

struct Variable {
  size_t handle;  // its VAR_HANDLE
  Tensor value;   // the first that the delegate moves to or from it
};

// Also frees the variable's VAR_HANDLE in `found` once an op that uses it is delegated.
Obstacle use_variable(const Node& n, std::map<int32_t, Variable>& variables,
                      std::vector<Obstacle>& found) {
  const auto known = variables.find(n.op.input(0));
  if (known == variables.end()) return {"its variable comes from outside the subgraph"};
  Variable& variable = known->second;
  const Tensor value = n.op.builtin() == Op::READ_VARIABLE ? n.out() : n.in(1);
  if (!variable.value.exists()) variable.value = value;
  if (value.type() != variable.value.type() || value.shape() != variable.value.shape()) {
    return {concat("its variable changes from ", variable.value.type(),
                   Bracketed{variable.value.shape()}, " to ", value.type(),
                   Bracketed{value.shape()})};
  }
  found[variable.handle] = {};
  return {};
}

void leave_unpackers(const Node& n, std::vector<Obstacle>& found) {
  const Conversions& unpackers = n.around.unpackers();
  for (const int32_t input : n.op.inputs()) {
    if (!unpackers.is_made_from_constant(input)) continue;
    Obstacle& left = found[unpackers.converter(input)];
    left = {"it unpacks a constant for an op that XNNPACK leaves",
            "It follows once that op is delegated."};
    left.is_consequence = true;
  }
}

constexpr Delegate kDelegate{.obstacles = obstacles,
                             .refused = {"xnnpack-fallback", Severity::kWarning, kFallbackAdvice},
                             .leaves_the_cpu = false};

}  // namespace

Obstacle judge(const Node& n, Scales& scales) {
  const OpRule* rule = rules().find(n.op);
  if (rule == nullptr && n.op.builtin() == Op::STABLEHLO_COMPOSITE) {
    return {"the delegate does not have this composite",
            "The ops of its decomposition can still be delegated."};
  }
  if (rule == nullptr) return {"the delegate does not have this op"};
  if (counts_operands(n, *rule)) {
    if (n.op.inputs().size() > rule->inputs.size()) {
      return {concat("it has more than ", rule->inputs.size(), " inputs")};
    }
    if (n.op.outputs().size() > 1 && n.op.builtin() != Op::SPLIT && !n.op.code().is_custom()) {
      return {"it has more than one output"};
    }
  }
  for (size_t i = 0; i < rule->inputs.size(); ++i) {
    if (i >= rule->required && !n.in(i).exists()) continue;
    const Operand& wanted = rule->inputs[i];
    std::string problem = fault(n.in(i), wanted, n.stored(i).is_constant());
    if (problem.empty()) problem = scale_fault(n, i, wanted, scales);
    if (problem.empty()) continue;
    const std::string_view role = n.op.facts().operand_name(i);
    const bool is_computed = wanted.source == Source::kStored && !n.in(i).is_constant();
    return {
        "its " + (role.empty() ? "input" : "`" + std::string(role) + "` operand") + " " + problem,
        is_computed ? kFixShapes : std::string_view()};
  }
  for (size_t i = 0; i == 0 || (n.op.builtin() == Op::SPLIT && i < n.op.outputs().size()); ++i) {
    const std::string problem = fault(n.out(i), rule->output, false);
    if (!problem.empty()) return {"its output " + problem};
  }
  return rule->check == nullptr ? Obstacle{} : rule->check(n);
}

Conversions unpackers(const Subgraph& graph) {
  return {graph, [&](size_t i) { return can_unpack(graph, graph.op(i)); }};
}

std::vector<Obstacle> obstacles(const Subgraph& graph) {
  Surroundings around(graph, unpackers(graph));
  Scales scales(graph.model());
  std::vector<Obstacle> found(graph.op_count());
  std::map<int32_t, Variable> variables;  // by tensor
  for (size_t i = 0; i < found.size(); ++i) {
    const Node n(around, i);
    const Op code = n.op.builtin();
    if (n.unpacks()) continue;
    if (code == Op::VAR_HANDLE) {
      found[i] = {"the delegate takes no op that uses its variable"};
      found[i].is_consequence = true;
      if (n.out().exists()) variables.insert_or_assign(n.op.output(), Variable{i, {}});
      continue;
    }
    found[i] = judge(n, scales);
    if (!found[i] && (code == Op::READ_VARIABLE || code == Op::ASSIGN_VARIABLE)) {
      found[i] = use_variable(n, variables, found);
    }
    if (found[i]) leave_unpackers(n, found);
  }
  return found;
}

Delegation delegation(const Model& model) { return {model, kDelegate}; }

}  // namespace tfa::xnnpack
