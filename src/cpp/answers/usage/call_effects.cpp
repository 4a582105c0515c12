// What makes two calls with one input give two results.
#include <algorithm>

#include "answers/usage/parts.h"
#include "model/call_graph.h"

namespace tfa {
namespace {

enum CallEffect : uint8_t {
  kVariableTensors = 1,
  kResourceVariables = 2,
  kSeededRandom = 4,
  kUnseededRandom = 8,
};

constexpr std::pair<CallEffect, std::string_view> kEffectSentences[] = {
    {kVariableTensors,
     "It keeps state between calls, in variable tensors. To start afresh, call "
     "reset_all_variables() in Python, resetVariableTensors() in Java, or Reset() in TFLite "
     "Micro."},
    {kResourceVariables,
     "It writes resource variables, which keep their values between calls. "
     "reset_all_variables() leaves those as they are: to start afresh, make a new interpreter."},
    {kSeededRandom,
     "It draws random numbers from a fixed seed, so calls differ, and each new interpreter repeats "
     "the sequence."},
    {kUnseededRandom, "It draws random numbers with no seed, so calls differ, and so do runs."}};

// The effect that an op of this code may have.
uint8_t possible_effect(const OpCode& code) {
  switch (code.builtin) {
    case Op::ASSIGN_VARIABLE: return kResourceVariables;
    case Op::RANDOM_UNIFORM:
    case Op::RANDOM_STANDARD_NORMAL:
    case Op::MULTINOMIAL: return kUnseededRandom;
    case Op::LSTM:
    case Op::UNIDIRECTIONAL_SEQUENCE_LSTM:
    case Op::BIDIRECTIONAL_SEQUENCE_LSTM:
    case Op::RNN:
    case Op::UNIDIRECTIONAL_SEQUENCE_RNN:
    case Op::BIDIRECTIONAL_SEQUENCE_RNN:
    case Op::SVDF:
    case Op::CUSTOM: return kVariableTensors;
    default: return 0;
  }
}

uint8_t effect_of(const Subgraph& graph, const Operator& op) {
  const uint8_t possible = possible_effect(op.code());
  if (possible == kVariableTensors) {
    const auto is_variable = [&](int32_t input) { return graph.tensor(input).is_variable(); };
    return std::ranges::any_of(op.inputs(), is_variable) ? possible : 0;
  }
  if (possible != kUnseededRandom) return possible;
  const Record options = op.options();
  const auto is_set = [&](std::string_view name) {
    const auto seed = options.find(name);
    return seed && seed->integer() != 0;
  };
  return is_set("seed") || is_set("seed2") ? kSeededRandom : kUnseededRandom;
}

}  // namespace

std::vector<uint8_t> find_call_effects(const Model& model) {
  if (std::ranges::none_of(model.op_codes(), possible_effect)) return {};
  std::vector<uint8_t> effects(model.subgraphs().size());
  const CallGraph calls(model);
  for (const size_t index : calls.callees_first) {
    const Subgraph& graph = model.subgraphs()[index];
    for (size_t i = 0; i < graph.op_count(); ++i) effects[index] |= effect_of(graph, graph.op(i));
    for (const CallGraph::Edge& edge : calls.edges[index]) {
      // What runs only once sets the first values.
      if (graph.op(edge.op).builtin() != Op::CALL_ONCE) effects[index] |= effects[edge.callee];
    }
  }
  return effects;
}

void describe_call_effects(uint8_t effects, Usage::Sentences& said) {
  for (const auto& [effect, sentence] : kEffectSentences) {
    const bool is_outweighed = effect == kSeededRandom && (effects & kUnseededRandom) != 0;
    if ((effects & effect) != 0 && !is_outweighed) said.emplace_back(sentence);
  }
}

}  // namespace tfa
