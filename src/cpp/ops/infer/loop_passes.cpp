#include "ops/infer/loop_passes.h"

#include <algorithm>

#include "model/links.h"

namespace tfa {
namespace {

constexpr uint64_t kEndless = UINT64_MAX;
constexpr size_t kMostConditionOps = 32;
// Within this, no sum below overflows.
constexpr int64_t kLargestValue = int64_t{1} << 60;

// The value `start + pass * step`. A constant has no step.
struct Counter {
  int64_t start = 0;
  int64_t step = 0;
};

// For how many passes `difference` stays above 0.
uint64_t passes_while_positive(Counter difference) {
  if (difference.start <= 0) return 0;
  if (difference.step >= 0) return kEndless;
  return static_cast<uint64_t>(((difference.start - 1) / -difference.step) + 1);
}

uint64_t passes_until_zero(Counter difference) {
  if (difference.start == 0) return 0;
  if (difference.step == 0 || difference.start % difference.step != 0) return kEndless;
  const int64_t passes = -difference.start / difference.step;
  return passes > 0 ? static_cast<uint64_t>(passes) : kEndless;
}

std::optional<uint64_t> passes_while(Op test, Counter left, Counter right) {
  const Counter above{left.start - right.start, left.step - right.step};
  switch (test) {
    case Op::GREATER: return passes_while_positive(above);
    case Op::GREATER_EQUAL: return passes_while_positive({above.start + 1, above.step});
    case Op::LESS: return passes_while_positive({-above.start, -above.step});
    case Op::LESS_EQUAL: return passes_while_positive({1 - above.start, -above.step});
    case Op::NOT_EQUAL: return passes_until_zero(above);
    default: return std::nullopt;
  }
}

uint64_t passes_before_overflow(Counter counter, Type type) {
  if (counter.step == 0) return kEndless;
  const int64_t most = type == Type::INT32 ? INT32_MAX : kLargestValue;
  const int64_t end = counter.step > 0 ? most : -most - 1;
  return static_cast<uint64_t>(std::max<int64_t>((end - counter.start) / counter.step, 0));
}

bool is_plain_integer(const Tensor& tensor) {
  return (tensor.type() == Type::INT32 || tensor.type() == Type::INT64) &&
         !tensor.quantization().is_quantized();
}

std::optional<int64_t> sole_value(const std::optional<Integers>& values) {
  if (!values || values->size() != 1) return std::nullopt;
  const int64_t value = (*values)[0];
  return only_if(value >= -kLargestValue && value <= kLargestValue, value);
}

// Which loop variable a tensor of the condition or the body is.
std::optional<size_t> variable_of(const Subgraph& graph, int32_t tensor) {
  const Ints inputs = graph.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == tensor) return i;
  }
  return std::nullopt;
}

}  // namespace

class LoopCounter::Search {
 public:
  Search(LoopCounter& shared, const OpContext& loop, const CallPlan& plan)
      : shared_(shared),
        loop_(loop),
        condition_(loop.graph.model().subgraphs()[plan.callees[0]]),
        body_(loop.graph.model().subgraphs()[plan.callees[1]]) {}

  std::optional<uint64_t> passes() {
    uint64_t fewest = kEndless;
    std::vector<int32_t> tests{condition_.outputs()[0]};
    for (size_t next = 0; next < tests.size(); ++next) {
      const std::optional<Operator> op = shared_.producer(condition_, tests[next]);
      if (!op || next == kMostConditionOps) return std::nullopt;
      if (op->builtin() == Op::LOGICAL_AND) {
        tests.insert(tests.end(), {op->input(0), op->input(1)});
        continue;
      }
      const std::optional<Counter> left = counter(op->input(0));
      const std::optional<Counter> right = counter(op->input(1));
      const auto own = left && right ? passes_while(op->builtin(), *left, *right) : std::nullopt;
      if (!own) return std::nullopt;
      fewest = std::min(fewest, *own);
    }
    return only_if(fewest != kEndless && fewest <= before_overflow_, fewest);
  }

 private:
  [[nodiscard]] bool is_unchanged(size_t variable) const {
    return body_.outputs()[variable] == body_.inputs()[variable];
  }

  // The value that a constant or a loop variable has in the first pass.
  std::optional<int64_t> first_value(const Subgraph& graph, int32_t index) {
    const Tensor tensor = graph.tensor(index);
    if (!is_plain_integer(tensor) || tensor.elements() != 1) return std::nullopt;
    if (tensor.is_constant()) return sole_value(shared_.budget_.read(tensor));
    const std::optional<size_t> variable = variable_of(graph, index);
    return variable ? sole_value(loop_.values(*variable)) : std::nullopt;
  }

  std::optional<int64_t> step_of(size_t variable) {
    if (is_unchanged(variable)) return 0;
    const std::optional<Operator> op = shared_.producer(body_, body_.outputs()[variable]);
    if (!op || (op->builtin() != Op::ADD && op->builtin() != Op::SUB)) return std::nullopt;
    const bool adds = op->builtin() == Op::ADD;
    const auto activation = adds ? op->options<fb::AddOptions>().fused_activation_function()
                                 : op->options<fb::SubOptions>().fused_activation_function();
    const size_t own = adds && op->input(1) == body_.inputs()[variable] ? 1 : 0;
    const int32_t step = op->input(1 - own);
    const std::optional<size_t> other = variable_of(body_, step);
    if (activation != fb::ActivationFunctionType::NONE ||
        op->input(own) != body_.inputs()[variable] || (other && !is_unchanged(*other))) {
      return std::nullopt;
    }
    const std::optional<int64_t> value = first_value(body_, step);
    return value && !adds ? std::optional(-*value) : value;
  }

  std::optional<Counter> counter(int32_t tested) {
    const std::optional<size_t> variable = variable_of(condition_, tested);
    const std::optional<int64_t> start = first_value(condition_, tested);
    const std::optional<int64_t> step = variable ? step_of(*variable) : 0;
    if (!start || !step) return std::nullopt;
    const Counter found{*start, *step};
    before_overflow_ =
        std::min(before_overflow_, passes_before_overflow(found, condition_.tensor(tested).type()));
    return found;
  }

  LoopCounter& shared_;
  const OpContext& loop_;
  const Subgraph& condition_;
  const Subgraph& body_;
  uint64_t before_overflow_ = kEndless;  // of the counters seen so far
};

std::optional<uint64_t> LoopCounter::passes(const OpContext& loop, const CallPlan& plan) {
  return Search(*this, loop, plan).passes();
}

std::optional<Operator> LoopCounter::producer(const Subgraph& graph, int32_t tensor) {
  const auto [known, is_new] = producers_.try_emplace(graph.index());
  if (is_new) known->second = find_producers(graph);
  if (!graph.has_tensor(tensor) || known->second[tensor] == kNoOp) return std::nullopt;
  return graph.op(known->second[tensor]);
}

}  // namespace tfa
