#include "targets/micro/interpreter.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "model/call_graph.h"
#include "ops/infer/op_context.h"
#include "targets/micro/kernels/cmsis_nn.h"
#include "targets/micro/methods.h"
#include "targets/micro/run_time_sizes.h"

namespace tfa::micro {
namespace {

constexpr FindingKind kUnsupportedType{
    "micro-type", Severity::kError,
    "Convert the model to plain float32, or quantize it fully to int8: with a representative "
    "dataset in the converter, or from the float .tflite with ai-edge-quantizer's static_wi8_ai8."};
constexpr FindingKind kOperands{"micro-operands", Severity::kError, kMeetTheKernel};
constexpr FindingKind kQuantization{"micro-quantization", Severity::kError, kQuantizeAgain};
constexpr FindingKind kUnplannedScratch{
    "micro-unplanned-scratch", Severity::kError,
    "Convert with one signature: TFLite Micro runs only the first subgraph and those it calls."};
constexpr FindingKind kWrongValues{"micro-wrong-values", Severity::kError, kMeetTheKernel};
constexpr FindingKind kUnchecked{"micro-unchecked", Severity::kWarning,
                                 "Compare the outputs with those of the source model."};

// The gravest obstacle so far: the first that stops the op, or else the first that all inputs meet,
// or else the first.
class Verdict {
 public:
  explicit Verdict(bool is_invoked) : is_invoked_(is_invoked) {}

  // True if the op is stopped.
  bool add(const FindingKind& found_kind, Obstacle found) {
    const bool spoils = found.effect == Obstacle::Effect::kWrongValues;
    const bool needs_invoke =
        spoils || found.effect == Obstacle::Effect::kFailsOnInvoke || found.is_conditional;
    const bool is_graver =
        !obstacle || found.stops() || (obstacle.is_conditional && !found.is_conditional);
    if (!found || (needs_invoke && !is_invoked_) || !is_graver) return false;
    kind = spoils ? &kWrongValues : &found_kind;
    obstacle = std::move(found);
    return obstacle.stops();
  }

  const FindingKind* kind = nullptr;
  Obstacle obstacle;
  std::string doubt;  // something amiss, with which the values may still be right

 private:
  bool is_invoked_;
};

// The runtime has no element size for these, so it cannot set up such a tensor.
bool is_unusable(Type type) {
  return !is_known(type) || type == Type::STRING || type == Type::VARIANT || type == Type::INT2 ||
         type == Type::UINT4 || (is_float(type) && type_facts(type).bits == 8);
}

Obstacle usable_types(const Node& n) {
  for (const Ints operands : {n.op.inputs(), n.op.outputs()}) {
    for (const int32_t index : operands) {
      const Type type = n.graph.tensor(index).type();
      if (is_unusable(type)) return {concat("TFLite Micro has no ", type, " tensors")};
    }
  }
  return {};
}

// The allocator sets up every tensor, even one that no op uses.
void check_unused_tensors(const Subgraph& graph, std::vector<Finding>& findings) {
  std::vector<bool> is_used;
  for (size_t i = 0; i < graph.tensor_count(); ++i) {
    const Type type = graph.tensor(i).type();
    if (!is_unusable(type)) continue;
    if (is_used.empty()) {
      is_used.resize(graph.tensor_count());
      for (size_t op = 0; op < graph.op_count(); ++op) {
        for (const Ints operands : {graph.op(op).inputs(), graph.op(op).outputs()}) {
          for (const int32_t index : operands) {
            if (graph.has_tensor(index)) is_used[index] = true;
          }
        }
      }
    }
    if (is_used[i]) continue;
    findings.push_back({kUnsupportedType, tensor_place(graph, i),
                        concat("TFLite Micro has no ", type, " tensors")});
  }
}

Obstacle has_operands(const Kernel& kernel, const Node& n) {
  const Ints inputs = n.op.inputs();
  const Ints outputs = n.op.outputs();
  if (!kernel.inputs.allows(inputs.size())) {
    return {concat("the kernel takes ", kernel.inputs, " inputs, and it has ", inputs.size())};
  }
  if (!kernel.outputs.allows(outputs.size())) {
    return {concat("the kernel takes ", kernel.outputs, " outputs, and it has ", outputs.size())};
  }
  for (size_t i = 0; i < kernel.inputs.least; ++i) {
    if (n.graph.has_tensor(inputs[i])) continue;
    if (kernel.required.empty() ||
        std::ranges::count(kernel.required, n.op.facts().operand_name(i)) != 0)
      return is_present(n.in(i));
  }
  return kernel.outputs.least == 0 ? Obstacle{} : is_present(n.out());
}

// These kernels look at the type of their data only in Eval.
bool checks_type_on_invoke(Op op) {
  using enum fb::BuiltinOperator;
  // clang-format off
  constexpr Op kLate[] = {
      ABS, ADD, ARG_MAX, ARG_MIN, BATCH_TO_SPACE_ND, CAST, COS, DIV, EQUAL, EXPAND_DIMS, FILL, FLOOR,
      FLOOR_DIV, FLOOR_MOD, GREATER, GREATER_EQUAL, HARD_SWISH, LEAKY_RELU, LESS, LESS_EQUAL, LOG,
      LOGISTIC, LOG_SOFTMAX, MAXIMUM, MEAN, MINIMUM, MIRROR_PAD, MUL, NEG, NOT_EQUAL, PACK, PAD,
      PADV2, PRELU, REDUCE_MAX, REDUCE_MIN, RELU, RELU6, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR,
      SELECT_V2, SHAPE, SIN, SLICE, SPACE_TO_BATCH_ND, SPLIT, SPLIT_V, SQRT, SQUARE,
      SQUARED_DIFFERENCE, STRIDED_SLICE, SUB, SUM, TANH, TRANSPOSE, UNPACK, ZEROS_LIKE};
  // clang-format on
  return std::ranges::count(kLate, op) != 0;
}

bool is_refused_by_checks(const Kernel& kernel, const Node& n) {
  return std::ranges::any_of(std::array{kernel.types, kernel.operands, kernel.quantization},
                             [&](NodeCheck check) {
                               const Obstacle found = check == nullptr ? Obstacle{} : check(n);
                               return found && found.effect == Obstacle::Effect::kRefused;
                             });
}

Obstacle has_types(const Kernel& kernel, const Node& n) {
  Obstacle of_data;
  for (size_t i = 0; i < kernel.input_types.size(); ++i) {
    Obstacle found = type_in(n.in(i), kernel.input_types[i]);
    // An operand that cannot be a float is an index or a condition, which Prepare looks at.
    if (found && !kernel.input_types[i].has(Type::FLOAT32)) return found;
    if (!of_data) of_data = std::move(found);
  }
  if (!of_data) of_data = type_in(n.out(), kernel.output_type);
  if (!of_data || !checks_type_on_invoke(n.op.builtin()) || is_refused_by_checks(kernel, n))
    return of_data;
  return std::move(of_data).on_invoke();
}

// What the interpreter itself asks of every op.
Obstacle suits_interpreter(const Node& n) {
  if (!n.op.code().is_custom() && n.op.raw().custom_options() != nullptr) {
    return {"it is a builtin op, and has custom options", "Remove the op's custom options."};
  }
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    const Slot output = n.out(i);
    const Ints shape = output.shape();
    const bool is_legacy_scalar = shape.size() == 1 && shape[0] == 0;
    if (is_legacy_scalar || std::ranges::all_of(shape, [](int32_t size) { return size > 0; }))
      continue;
    return {
        concat(output.name, " has shape ", Bracketed{shape}, ", and every size must be positive"),
        kFixShapes, Obstacle::Effect::kRefused, true};
  }
  for (const int32_t index : n.op.intermediates()) {
    const Tensor tensor = n.graph.tensor(index);
    if (!tensor.exists() || tensor.elements() == 0) continue;
    return {concat("an intermediate tensor has shape ", Bracketed{tensor.shape()},
                   ", and must be empty")};
  }
  return {};
}

// Sizes of 1 do not move any value.
bool is_same_layout(Ints a, Ints b) {
  const auto without_ones = [](Ints shape) {
    Shape kept;
    for (const int32_t size : shape) {
      if (size != 1) kept.push_back(size);
    }
    return kept;
  };
  return a == b || without_ones(a) == without_ones(b);
}

// Kernels read axes, sizes and the like as flat lists, whatever their shape.
bool has_parameter_list(const Node& n) {
  return std::ranges::any_of(n.op.inputs(), [&](int32_t index) {
    const Tensor input = n.graph.tensor(index);
    return is(input, kI32Or64) && input.is_constant() && !has_scales_and_zero_points(input);
  });
}

// What the kernel takes on trust.
void judge_trusted(const Kernel& kernel, const Node& n, const Fault* fault, const Inference& alone,
                   Verdict& verdict) {
  constexpr size_t kMostAxes = 6;
  const auto add = [&](bool is_sure, Obstacle found) {
    found = traced_to_run_time_size(n, std::move(found));
    if (is_sure) {
      verdict.add(kWrongValues, std::move(found).wrong_values());
    } else if (verdict.doubt.empty()) {
      verdict.doubt = std::move(found.reason);
    }
  };
  if (kernel.shapes == Shapes::kChecked) return;
  if (fault != nullptr && fault->kind.code != kBadOperands.code &&
      fault->kind.code != kBadType.code) {
    const std::string_view code = fault->kind.code;
    return add(code == kBadIndex.code || (code == kBadShape.code && !has_parameter_list(n)),
               {concat(fault->message, "; the kernel does not check this"), fault->kind.remedy});
  }
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    const Slot output = n.out(i);
    const TensorState& expected = alone.state(n.graph.index(), n.op.output(i));
    if (!expected.is_known || is_same_layout(expected.shape, output.shape())) continue;
    // Many kernels write their values one after another, and need only the right count.
    add(Shape(expected.shape).elements() != Shape(output.shape()).elements(),
        {concat(as_stored(output), ", and the op gives ", Bracketed{expected.shape},
                "; the kernel trusts the stored shape"),
         kFixShapes});
    if (verdict.obstacle) return;
  }
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (n.in(i).sparsity() == nullptr) continue;
    verdict.add(kWrongValues,
                Obstacle{concat(n.in(i).name, " is sparse, and the kernel reads it as dense"),
                         "Convert without the sparsity optimization."}
                    .wrong_values());
  }
  if (kernel.shapes == Shapes::kTrustedAtAnyRank) return;
  add(false, first_of({rank_within(n.in(0), 0, kMostAxes), rank_within(n.out(), 0, kMostAxes)}));
}

// An op must pass its row in each table.
std::vector<const KernelTable*> tables_of(Kernels kernels) {
  std::vector tables{&reference_kernels()};
  tables.push_back(kernels == Kernels::kReference ? &without_cmsis_nn() : &cmsis_nn_kernels());
  if (kernels == Kernels::kCmsisNnMve) tables.push_back(&cmsis_nn_mve_kernels());
  return tables;
}

// True if the op is stopped. Each step may rely on those before it.
bool apply_row(const Kernel& kernel, const Node& n, bool has_shapes, Verdict& verdict) {
  const auto fails = [&](const FindingKind& kind, NodeCheck check) {
    return check != nullptr && verdict.add(kind, check(n));
  };
  return verdict.add(kOperands, has_operands(kernel, n)) ||
         verdict.add(kUnsupportedType, has_types(kernel, n)) ||
         fails(kUnsupportedType, kernel.types) ||
         (has_shapes && fails(kOperands, kernel.operands)) ||
         fails(kQuantization, kernel.quantization);
}

bool lacks_kernel(const Operator& op) {
  return reference_kernels().find(op) == nullptr && resolver_method(op.code()).empty();
}

Verdict judge_op(const Node& n, size_t index, const std::vector<const KernelTable*>& tables,
                 const Inference& alone, bool is_invoked, bool has_shapes) {
  Verdict verdict(is_invoked);
  if (lacks_kernel(n.op)) return verdict;  // a finding of its own
  if (verdict.add(kUnsupportedType, usable_types(n))) return verdict;
  for (const KernelTable* table : tables) {
    const Kernel* kernel = table->find(n.op);
    if (kernel == nullptr) continue;
    if (apply_row(*kernel, n, has_shapes, verdict)) return verdict;
    if (has_shapes) judge_trusted(*kernel, n, alone.fault(n.graph.index(), index), alone, verdict);
  }
  verdict.add(kOperands, suits_interpreter(n));
  return verdict;
}

}  // namespace

std::vector<bool> invoked_subgraphs(const Model& model) {
  std::vector<bool> is_invoked(model.subgraphs().size());
  if (is_invoked.empty()) return is_invoked;
  is_invoked[0] = true;
  if (is_invoked.size() == 1) return is_invoked;
  const CallGraph calls(model);
  for (std::vector<size_t> pending{0}; !pending.empty();) {
    const size_t caller = pending.back();
    pending.pop_back();
    for (const CallGraph::Edge& edge : calls.edges[caller]) {
      if (!is_invoked[edge.callee]) pending.push_back(edge.callee);
      is_invoked[edge.callee] = true;
    }
  }
  return is_invoked;
}

bool check_kernels(const Model& model, Kernels kernels, std::vector<Finding>& findings,
                   bool stops_at_first_error) {
  const Inference alone(model, {}, Inference::Mode::kEachOpAlone);
  const std::vector<bool> is_invoked = invoked_subgraphs(model);
  const std::vector<const KernelTable*> tables = tables_of(kernels);
  std::vector<std::pair<size_t, size_t>> with_scratch;
  if (std::ranges::count(is_invoked, false) > 0) with_scratch = ops_with_scratch(model, kernels);
  ReadingBudget budget(model);
  bool is_refused = false;
  bool is_stopped = false;
  for (const Subgraph& graph : model.subgraphs()) {
    Surroundings around(graph, Conversions(graph, [](size_t) { return false; }), nullptr, &budget);
    Blame blame(graph, findings);
    // Outputs that have no stored shape, of ops that cannot run, and what is computed from them. A
    // check of their shapes would be about nothing.
    std::set<int32_t> unshaped;
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Node n(around, i);
      const bool has_shapes = std::ranges::none_of(
          n.op.inputs(), [&](int32_t input) { return unshaped.contains(input); });
      Verdict verdict = judge_op(n, i, tables, alone, is_invoked[graph.index()], has_shapes);
      for (const int32_t output : n.op.outputs()) {
        if (graph.tensor(output).has_unknown_shape() &&
            (!has_shapes || verdict.obstacle.stops() || lacks_kernel(n.op)))
          unshaped.insert(output);
      }
      if (!is_invoked[graph.index()] && !verdict.obstacle.stops() &&
          std::ranges::binary_search(with_scratch, std::pair<size_t, size_t>(graph.index(), i))) {
        verdict.add(
            kUnplannedScratch,
            Obstacle{"it asks for scratch memory, which the allocator cannot place in a subgraph "
                     "that the first one never calls"}
                .aborts());
      }
      if (verdict.kind != nullptr) {
        blame.add(i, *verdict.kind, verdict.obstacle);
      } else if (!verdict.doubt.empty() && is_invoked[graph.index()]) {
        findings.push_back({kUnchecked, op_place(graph, i),
                            concat(verdict.doubt, ", so it may compute wrong values")});
      }
      is_refused |= verdict.obstacle && verdict.obstacle.effect == Obstacle::Effect::kRefused;
      // Blame may yet put a later op in the place of one that fails only on invoke.
      if (stops_at_first_error && is_refused && !is_stopped) return true;
      is_stopped |= verdict.obstacle.stops();
    }
    check_unused_tensors(graph, findings);
  }
  return is_refused;
}

}  // namespace tfa::micro
