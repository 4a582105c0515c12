// Describes if.cc, while.cc, call_once.cc and stablehlo_{case,composite}.cc of LiteRT f674577.
#include "ops/infer/control_flow.h"

#include <algorithm>
#include <functional>

namespace tfa {
namespace {

void check_selector(const OpContext& c, const TensorState& selector, Type type,
                    std::string_view what) {
  c.require(selector.type == type, kBadType, what, " is ", selector.type, ", and must be ", type);
  c.require(!selector.is_known || element_count(selector.shape) == 1, kBadShape, what,
            " has shape ", Bracketed{selector.shape}, ", and must have one value");
}

// How many ops, operands and subgraphs one call looks at, so that many calls stay linear.
constexpr size_t kMostSearched = 32;

bool is_seen_to_read(const Subgraph& graph, int32_t tensor) {
  for (size_t op = 0; op < std::min(graph.op_count(), kMostSearched); ++op) {
    const Ints inputs = graph.op(op).inputs();
    for (size_t i = 0; i < std::min(inputs.size(), kMostSearched); ++i) {
      if (inputs[i] == tensor) return true;
    }
  }
  return false;
}

// An argument may be absent only if the callee never reads it.
void check_absent_argument(const OpContext& c, const Subgraph& callee, size_t first) {
  size_t i = first;
  while (i < c.input_count() && c.has(i)) ++i;
  if (i == c.input_count() || !callee.has_tensor(callee.inputs()[i - first])) return;
  c.require(c.op.builtin() != Op::WHILE && !is_seen_to_read(callee, callee.inputs()[i - first]),
            kBadOperands, c.name(i), " is absent, and Subgraph#", callee.index(), " needs it");
}

// The kernel takes every subgraph but the first for a branch, whichever ones its options list.
void check_other_subgraphs(const OpContext& c, size_t arguments, size_t branches) {
  static constexpr FindingKind kNotOnlyBranches = kBadOperands.with_remedy(
      "Write the choice as nested conditions (tf.cond), or export it as a model of its own.");
  const auto& graphs = c.graph.model().subgraphs();
  for (size_t i = 1; i < std::min(graphs.size(), kMostSearched); ++i) {
    c.require(
        graphs[i].inputs().size() == arguments && graphs[i].outputs().size() == c.output_count(),
        kNotOnlyBranches, "LiteRT takes every subgraph but the first for a branch with ", arguments,
        " inputs and ", c.output_count(), " outputs, and Subgraph#", i, " has ",
        graphs[i].inputs().size(), " and ", graphs[i].outputs().size());
    for (size_t o = 0; o < std::min(c.output_count(), kMostSearched); ++o) {
      const Type first = graphs[1].tensor(graphs[1].outputs()[0]).type();
      const Type type = graphs[i].tensor(graphs[i].outputs()[o]).type();
      c.require(type == first, kBadType, "Subgraph#", i, " returns ", type, " and Subgraph#1 ",
                first, ", and all results of all branches must have one type");
    }
  }
  c.require(branches + 1 >= graphs.size(), kNotOnlyBranches, "it has ", branches,
            " branches, and LiteRT reads one for each of the ", graphs.size() - 1,
            " subgraphs after the first");
}

// A loop of fixed sizes copies its variables into tensors whose bytes their stored types set.
void check_copies(const OpContext& c, const CallPlan& plan) {
  const Subgraph& condition = c.graph.model().subgraphs()[plan.callees[0]];
  const Subgraph& body = c.graph.model().subgraphs()[plan.callees[1]];
  for (size_t i = 0; i < std::min(plan.arguments.size(), kMostSearched); ++i) {
    const Type type = plan.arguments[i].type;
    const auto check = [&](const Tensor& copy, std::string_view where) {
      const int bits = type_facts(copy.type()).bits;
      c.require(!copy.exists() || copy.elements() == 0 || bits == type_facts(type).bits, kBadType,
                "loop variable ", i, " is ", type, ", and ", copy.type(), " in its ", where,
                ", so an invoke that reaches it fails");
    };
    if (body.inputs()[i] != body.outputs()[i]) check(c.stored_output(i), "output");
    const int32_t tested = condition.inputs()[i];
    if (is_seen_to_read(condition, tested)) check(condition.tensor(tested), "condition");
  }
}

bool is_unchanged_by_body(const OpContext& c, size_t variable) {
  const int32_t index = c.options<fb::WhileOptions>().body_subgraph_index();
  if (!c.graph.model().has_subgraph(index)) return false;
  const Subgraph& body = c.graph.model().subgraphs()[index];
  return body.inputs().at_or(variable, -1) == body.outputs().at_or(variable, -2);
}

bool changes_shape(const TensorState& before, const TensorState& after) {
  const auto is_one_value = [](Ints shape) { return shape.size() <= 1 && shape.at_or(0, 1) == 1; };
  return before.is_known && after.is_known && before.shape != after.shape &&
         !(is_one_value(before.shape) && is_one_value(after.shape));
}

void take_shape(OpContext& c, const TensorState& result, size_t o) {
  if (result.is_known) c.set(Shape(result.shape), o);
}

void finish_branches(OpContext& c, const std::vector<CallResult>& branches) {
  for (size_t o = 0; o < c.output_count(); ++o) {
    const TensorState& first = branches.front().outputs[o];
    bool is_known = first.is_known;
    for (const CallResult& branch : branches) {
      const TensorState& other = branch.outputs[o];
      const bool differs = first.is_known && other.is_known && other.shape != first.shape;
      if (differs) c.size_at_run_time(DynamicOp::Cause::kSubgraph);
      is_known = is_known && other.is_known && !differs;
    }
    if (is_known) take_shape(c, first, o);
  }
}

void finish_loop(OpContext& c, const CallPlan& plan, const CallResult& condition,
                 const CallResult& body) {
  const TensorState& test = condition.outputs.front();
  if (test.is_known) check_selector(c, test, Type::BOOL, "the result of its condition");
  c.require(!test.is_known || test.shape.size() <= 1, kBadShape,
            "the result of its condition has shape ", Bracketed{test.shape},
            ", and must have rank 0 or 1");
  bool keeps_shapes = true;
  for (size_t i = 0; i < plan.arguments.size(); ++i) {
    const TensorState& before = plan.arguments[i];
    const TensorState& after = body.outputs[i];
    if (!before.is_known || !after.is_known) {
      keeps_shapes = false;
      continue;
    }
    c.require(body.has_dynamic_tensors || before.type == after.type, kBadType,
              "its body turns loop variable ", i, " from ", before.type, " into ", after.type);
    if (!changes_shape(before, after)) continue;
    keeps_shapes = false;
    c.size_at_run_time(DynamicOp::Cause::kSubgraph);
  }
  if (keeps_shapes && !body.has_dynamic_tensors) check_copies(c, plan);
  // A variable that changes shape can change the others on a later pass.
  for (size_t o = 0; keeps_shapes && o < c.output_count(); ++o) take_shape(c, body.outputs[o], o);
}

}  // namespace

bool passes_are_alike(const CallPlan& loop, const CallResult& body) {
  return std::ranges::equal(loop.arguments, body.outputs, std::not_fn(changes_shape));
}

std::optional<CallPlan> plan_call(OpContext& c) {
  const Op code = c.op.builtin();
  const bool selects = code == Op::IF || code == Op::STABLEHLO_CASE;
  if (!selects && code != Op::WHILE && code != Op::STABLEHLO_COMPOSITE && code != Op::CALL_ONCE) {
    return std::nullopt;
  }
  if (selects)
    check_selector(c, c.input(0), code == Op::IF ? Type::BOOL : Type::INT32, "its first input");

  CallPlan plan;
  for (size_t i = selects ? 1 : 0; i < c.input_count(); ++i) {
    TensorState& argument = plan.arguments.emplace_back(c.has(i) ? c.input(i) : TensorState());
    argument.is_dynamic = false;
    // A callee's inputs are never constants to its kernels. A loop also changes most values.
    argument.is_fixed = false;
    if (code == Op::WHILE && !is_unchanged_by_body(c, i)) {
      argument.values = nullptr;
    } else if (c.knows_shape(i)) {
      argument.values = c.carried_values(i);
    }
  }
  const Model& model = c.graph.model();
  for (const Call& call : c.op.calls()) {
    if (!model.has_subgraph(call.subgraph)) return std::nullopt;
    const Subgraph& callee = model.subgraphs()[call.subgraph];
    const bool is_condition = code == Op::WHILE && plan.callees.empty();
    const bool fits = callee.inputs().size() == plan.arguments.size() &&
                      callee.outputs().size() == (is_condition ? 1 : c.output_count());
    c.require(fits || (code != Op::CALL_ONCE && code != Op::STABLEHLO_CASE), kBadOperands,
              "it passes ", plan.arguments.size(), " and expects ", c.output_count(),
              " tensors, but Subgraph#", call.subgraph, " takes ", callee.inputs().size(),
              " and returns ", callee.outputs().size());
    if (!fits) return std::nullopt;
    if (plan.callees.size() < kMostSearched) check_absent_argument(c, callee, selects ? 1 : 0);
    plan.callees.push_back(callee.index());
  }
  if (code == Op::STABLEHLO_CASE) {
    check_other_subgraphs(c, plan.arguments.size(), plan.callees.size());
  }
  if (code == Op::WHILE) {
    c.require(c.input_count() == c.output_count(), kBadOperands, "it has ", c.input_count(),
              " inputs and ", c.output_count(), " outputs, and must have as many of each");
    c.require(plan.callees.size() == 2 && plan.callees[0] != plan.callees[1], kBadOption,
              "its condition and its body must be two subgraphs");
  }
  if (plan.callees.empty()) return std::nullopt;
  return plan;
}

void finish_call(OpContext& c, const CallPlan& plan, const std::vector<CallResult>& results) {
  const bool is_loop = c.op.builtin() == Op::WHILE;
  const bool is_dynamic = is_loop ? results.back().has_dynamic_tensors
                                  : std::ranges::any_of(results, &CallResult::has_dynamic_tensors);
  if (is_dynamic && c.output_count() > 0) c.size_at_run_time(DynamicOp::Cause::kSubgraph);
  if (is_loop) {
    finish_loop(c, plan, results.front(), results.back());
  } else {
    finish_branches(c, results);
  }
  // Results that are sized at run time bring their types with them.
  for (size_t o = 0; o < c.output_count(); ++o) {
    const TensorState* output = c.output(o);
    const TensorState& result = results.back().outputs[o];
    if (output != nullptr && output->is_dynamic && result.is_known) c.set_type(result.type, o);
  }
  for (size_t o = 0; c.op.builtin() == Op::STABLEHLO_COMPOSITE && o < c.output_count(); ++o) {
    if (const auto* values = results.front().outputs[o].values) c.set_values(*values, o);
  }
}

}  // namespace tfa
