#include "ops/infer/inference.h"

#include <algorithm>

#include "model/call_graph.h"
#include "ops/infer/control_flow.h"
#include "ops/infer/loop_passes.h"
#include "ops/infer/shape_rule.h"
#include "ops/rule_table.h"

namespace tfa {
namespace {

const RuleTable<ShapeRule>& shape_rules() {
  static const RuleTable<ShapeRule> table(
      all_rows({layer_shape_rules(), math_shape_rules(), movement_shape_rules()}));
  return table;
}

// Operands that name no tensor, and options of the wrong kind, are findings of their own.
bool is_well_formed(const OpContext& c) {
  const auto is_valid = [&](int32_t tensor) { return tensor == -1 || c.graph.has_tensor(tensor); };
  const OptionsTag stored = c.op.stored_tag();
  return std::ranges::all_of(c.op.inputs(), is_valid) &&
         std::ranges::all_of(c.op.outputs(), is_valid) &&
         (stored == 0 || stored == c.op.facts().options || c.op.options().size() == 0);
}

void apply_rule(OpContext& c) {
  const ShapeRule* rule = shape_rules().find(c.op);
  if (rule == nullptr) return;
  if (rule->app_supplies_kernel) c.mute_faults();
  c.require(rule->inputs.allows(c.input_count()), kBadOperands, "it takes ", rule->inputs,
            " inputs, and has ", c.input_count());
  c.require(rule->outputs.allows(c.output_count()), kBadOperands, "it takes ", rule->outputs,
            " outputs, and has ", c.output_count());
  if (rule->needs == ShapeRule::Needs::kNothing || c.knows_all_inputs()) rule->infer(c);
}

// Text has no fixed width, so whatever writes it sizes it at run time.
void note_text_outputs(OpContext& c) {
  for (size_t o = 0; o < c.output_count(); ++o) {
    const TensorState* state = c.output(o);
    if (state != nullptr && state->type == Type::STRING)
      c.size_at_run_time(DynamicOp::Cause::kKernel);
  }
}

bool is_same_argument(const TensorState& a, const TensorState& b) {
  const bool have_values = a.values != nullptr && b.values != nullptr;
  return a.is_known == b.is_known && a.type == b.type && (!a.is_known || a.shape == b.shape) &&
         (have_values ? *a.values == *b.values : a.values == nullptr);
}

}  // namespace

// Walks each subgraph once, for the first call that reaches it. A later call with other
// arguments has unknown results.
class Walker {
 public:
  Walker(Inference& inference, const Model& model, Inference::Mode mode)
      : inference_(inference),
        model_(model),
        mode_(mode),
        budget_(model),
        visits_(model.subgraphs().size()) {}

  void walk_from(size_t entry, const InputShapes& inputs) {
    if (inference_.is_reached_[entry]) {
      visits_[entry].has_other_arguments |= !visits_[entry].arguments.empty();
      return;
    }
    enter(entry, {});
    for (auto at = inputs.lower_bound({entry, 0}); at != inputs.end() && at->first.first == entry;
         ++at) {
      const std::vector<int32_t>& shape = inference_.shapes_.emplace_back(at->second);
      TensorState& state = inference_.states_[entry].at(at->first.second);
      state.shape = {reinterpret_cast<const uint8_t*>(shape.data()), shape.size()};
      state.is_known = true;
    }
    while (!stack_.empty()) step();
  }

  // A loop was counted for the first call that reached it, and another may give it other bounds.
  void forget_passes_that_vary() {
    if (inference_.loop_passes.empty()) return;
    const CallGraph calls(model_);
    for (auto at = calls.callees_first.rbegin(); at != calls.callees_first.rend(); ++at) {
      for (const CallGraph::Edge& edge : calls.edges[*at])
        visits_[edge.callee].has_other_arguments |= visits_[*at].has_other_arguments;
    }
    std::erase_if(inference_.loop_passes,
                  [&](const auto& loop) { return visits_[loop.first.first].has_other_arguments; });
  }

 private:
  struct Frame {
    const Subgraph* graph;
    size_t op = 0;
    std::optional<CallPlan> call = std::nullopt;  // the one that `op` is making
    size_t next_callee = 0;
  };
  struct Visit {
    std::vector<TensorState> arguments;
    bool is_done = false;
    bool has_dynamic_tensors = false;
    bool has_other_arguments = false;  // in a later call
  };

  void enter(size_t index, const std::vector<TensorState>& arguments) {
    const Subgraph& graph = model_.subgraphs()[index];
    inference_.is_reached_[index] = true;
    std::vector<TensorState>& states = inference_.states_[index];
    states.reserve(graph.tensor_count());
    for (size_t i = 0; i < graph.tensor_count(); ++i)
      states.push_back(stored_state(graph.tensor(i)));
    // Until its op has run, so that a read before the write is unknown.
    for (size_t i = 0; i < graph.op_count(); ++i) context(graph, i).forget_outputs();
    for (size_t i = 0; i < arguments.size(); ++i) {
      const int32_t input = graph.inputs()[i];
      if (!graph.has_tensor(input) || graph.tensor(input).is_constant()) continue;
      const Ints stored = states[input].shape;
      states[input] = arguments[i];
      if (!arguments[i].is_known) states[input] = {stored, nullptr, graph.tensor(input).type()};
    }
    visits_[index].arguments = arguments;
    stack_.push_back({&graph});
  }

  OpContext context(const Subgraph& graph, size_t op) {
    return {inference_, graph, op, budget_, mode_};
  }

  void step() {
    Frame& frame = stack_.back();
    const Subgraph& graph = *frame.graph;
    if (frame.op == graph.op_count()) {
      visits_[graph.index()].is_done = true;
      stack_.pop_back();
      return;
    }
    if (frame.call && frame.next_callee < frame.call->callees.size()) {
      const size_t callee = frame.call->callees[frame.next_callee++];
      if (!inference_.is_reached_[callee]) enter(callee, frame.call->arguments);
      return;
    }
    OpContext c = context(graph, frame.op);
    const size_t dynamic_before = inference_.dynamic_ops.size();
    const std::optional<CallPlan> returned = std::exchange(frame.call, std::nullopt);
    try {
      if (returned) {
        const std::vector<CallResult> results = results_of(*returned);
        finish_call(c, *returned, results);
        if (c.op.builtin() == Op::WHILE && passes_are_alike(*returned, results.back())) {
          if (const auto passes = loops_.passes(c, *returned))
            inference_.loop_passes[{graph.index(), frame.op}] = *passes;
        }
      } else if (!is_well_formed(c)) {
        c.forget_outputs();
      } else if (c.op.code().calls_subgraphs && mode_ == Inference::Mode::kPropagate) {
        frame.call = plan_call(c);
        frame.next_callee = 0;
        if (frame.call) return;
        apply_rule(c);
      } else {
        apply_rule(c);
      }
    } catch (const OpContext::Stop&) {  // NOLINT(bugprone-empty-catch)
      // The rule has said all it can.
    }
    note_text_outputs(c);
    if (inference_.dynamic_ops.size() > dynamic_before)
      visits_[graph.index()].has_dynamic_tensors = true;
    ++frame.op;
  }

  std::vector<CallResult> results_of(const CallPlan& plan) {
    std::vector<CallResult> results;
    for (const size_t callee : plan.callees) {
      Visit& visit = visits_[callee];
      const bool applies =
          visit.is_done && std::ranges::equal(visit.arguments, plan.arguments, is_same_argument);
      visit.has_other_arguments |= !applies;
      CallResult& result = results.emplace_back();
      result.has_dynamic_tensors = applies && visit.has_dynamic_tensors;
      for (const int32_t output : model_.subgraphs()[callee].outputs()) {
        result.outputs.push_back(applies ? inference_.state(callee, output) : TensorState());
      }
    }
    return results;
  }

  Inference& inference_;
  const Model& model_;
  Inference::Mode mode_;
  ReadingBudget budget_;
  LoopCounter loops_{budget_};
  std::vector<Visit> visits_;
  std::deque<Frame> stack_;
};

ReadingBudget::ReadingBudget(const Model& model)
    : left_(max_referenced_bytes(model.bytes().size())) {}

std::optional<Integers> ReadingBudget::read(const Tensor& tensor) {
  const Type type = tensor.type();
  const uint64_t count = tensor.elements();
  if ((!is_integer(type) && type != Type::BOOL) || !tensor.is_plain() || tensor.is_variable() ||
      count > left_ || stored_elements(type, tensor.data()) < count) {
    return std::nullopt;
  }
  left_ -= count;
  return Integers(type, tensor.data().first(tensor.dense_bytes()).read(), count);
}

Inference::Inference(const Model& model, const InputShapes& inputs, Mode mode)
    : states_(model.subgraphs().size()), is_reached_(model.subgraphs().size()) {
  Walker walker(*this, model, mode);
  if (model.has_subgraph(0)) walker.walk_from(0, inputs);
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (model.has_subgraph(signature.subgraph_index()))
      walker.walk_from(signature.subgraph_index(), inputs);
  }
  for (size_t i = 0; mode == Mode::kEachOpAlone && i < states_.size(); ++i)
    walker.walk_from(i, inputs);
  walker.forget_passes_that_vary();
}

std::optional<Integers> Inference::values(const Subgraph& graph, int32_t tensor,
                                          ReadingBudget& budget) const {
  const TensorState& known = state(graph.index(), tensor);
  if (known.values != nullptr) {
    const Bytes bytes(reinterpret_cast<const uint8_t*>(known.values->data()),
                      known.values->size() * sizeof(int64_t));
    return Integers(Type::INT64, bytes, known.values->size());
  }
  const Tensor stored = graph.tensor(tensor);
  const bool is_as_stored =
      !is_reached_[graph.index()] || (known.is_known && known.shape == stored.shape());
  return stored.exists() && is_as_stored ? budget.read(stored) : std::nullopt;
}

}  // namespace tfa
