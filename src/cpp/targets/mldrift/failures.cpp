// The facts are in each parser's Parse, in ml_drift_delegate/tflite/model_builder.cc of LiteRT
// f674577. Each failure was also seen with ai-edge-litert 2.4.1, where most end the process.
#include "targets/mldrift/failures.h"

#include "targets/kit/positions.h"
#include "targets/mldrift/compiled_model.h"
#include "targets/mldrift/rules.h"

namespace tfa::mldrift {
namespace {

constexpr FindingKind kBuildFails{
    "mldrift-fails", Severity::kError,
    "If its input is a constant, fold the op as you convert. Otherwise, run the model on the CPU."};
constexpr FindingKind kWrongValues{
    .code = "mldrift-wrong-values",
    .severity = Severity::kError,
    .remedy = "Store the weights dense: convert without the sparsity optimization.",
    .spoils_values = true};

using gpu::computed;
using gpu::distinct;

// These ops hold a constant input in a tensor on the GPU.
Obstacle uploadable_constants(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    const Tensor input = n.stored(i);
    if (input.is_constant() && !stands_for_floats(input) && !is(input, kI32 | kBool | kI2)) {
      return {concat("it cannot hold a constant of plain ", input.type(), " values"),
              "Compute this part in float, INT32 or quantized 8 bits."};
    }
  }
  return {};
}

Obstacle layer(const Node& n) {
  if (!n.stored(Role::kWeights).is_constant() && one_scale(n.stored(Role::kWeights)))
    return {"its computed weights have a scale for each channel",
            "Store the weights dense, or with one scale."};
  if (n.stored(Role::kWeights).is_constant() && n.stored(Role::kBias).exists() &&
      !n.stored(Role::kBias).is_constant())
    return {"its bias is computed but its weights are not", "Add the bias with an ADD of its own."};
  return distinct(n, 0, 1);
}

// With a batch of more than 1, each input goes through a reshape of its own.
Obstacle matmul(const Node& n) {
  return Layout(n.stored(0)).batch == 1 ? distinct(n, 0, 1) : Obstacle{};
}

Obstacle pack(const Node& n) { return first_of({gpu::packed_once(n), uploadable_constants(n)}); }

Obstacle select(const Node& n) {
  return first_of({distinct(n, at::kCondition, at::kIfTrue),
                   distinct(n, at::kCondition, at::kIfFalse),
                   distinct(n, at::kIfTrue, at::kIfFalse), uploadable_constants(n)});
}

Obstacle lookup(const Node& n) {
  const Tensor table = n.stored(at::kTable);
  return first_of({computed<0>(n),
                   unless_shapes(table.rank() == 2, "its table is not a matrix", table),
                   unless(!table.quantization().has_blocks(), "its table is quantized in blocks",
                          "Turn on the GPU option constant_tensor_sharing, or give the table one "
                          "scale per row.")});
}

Obstacle hot_values(const Node& n) {
  return first_of({computed<0>(n), unless(n.is_fixed(at::kOnValue) && n.is_fixed(at::kOffValue),
                                          "its on or off value is computed")});
}

Obstacle updated(const Node& n) {
  return first_of({computed<0>(n), computed<1>(n), distinct(n, 0, 1)});
}

// The delegate lays out the constant in another way than the op's output.
Obstacle dequantize_constant(const Node& n) {
  const Tensor input = n.in(0);
  return unless_shapes(
             !input.is_constant() || n.unpacks() || input.rank() == 4 || Layout(input).batch == 1,
             "it dequantizes a constant of 2 or 3 dimensions", input)
      .cured_by(
          "Use dynamic-range quantization, in which layers read their quantized weights directly.");
}

const RuleTable<OpCheck>& failures() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, FLOOR_DIV, FLOOR_MOD, RIGHT_SHIFT, EQUAL, NOT_EQUAL, LESS,
        LESS_EQUAL, GREATER, GREATER_EQUAL, CONCATENATION, GATHER}, uploadable_constants},
      {{CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED}, layer},
      {{SELECT, SELECT_V2}, select},
      {{CUMSUM, PRELU, UNPACK}, computed<0>},
      {{DEQUANTIZE}, dequantize_constant},
      {{BATCH_MATMUL}, matmul},
      {{DYNAMIC_UPDATE_SLICE}, updated},
      {{EMBEDDING_LOOKUP}, lookup},
      {{ONE_HOT}, hot_values},
      {{PACK}, pack},
  });
  // clang-format on
  return table;
}

Obstacle failure_of(const Node& n) {
  if (n.out().exists() && n.out().elements() == 0)
    return unless_shapes(false, "its output is empty", n.out());
  return ask(failures(), n);
}

}  // namespace

bool builds(const Model& model, const Delegation& delegation, std::vector<Finding>& findings) {
  Findings found;
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphDelegation& taken = delegation.graphs[graph.index()];
    if (taken.partitions == 0) continue;
    Surroundings around(graph, gpu::unpackers(graph));
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (taken.fates[i] != GraphDelegation::Fate::kDelegated) continue;
      if (const Obstacle failure = failure_of(Node(around, i))) {
        found.add(failure.remedy.empty() ? kBuildFails : kBuildFails.with_remedy(failure.remedy),
                  op_place(graph, i),
                  "ML Drift takes it and then fails the whole model: ", failure.reason);
      }
    }
  }
  return append(std::move(found), findings);
}

void find_wrong_values(const Model& model, const Delegation& delegation,
                       std::vector<Finding>& findings) {
  Findings found;
  for (const Subgraph& graph : model.subgraphs()) {
    const GraphDelegation& taken = delegation.graphs[graph.index()];
    for (size_t i = 0; taken.partitions > 0 && i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (taken.fates[i] == GraphDelegation::Fate::kDelegated &&
          op.builtin() == Op::FULLY_CONNECTED &&
          graph.input(op, Role::kWeights).sparsity() != nullptr) {
        found.add(kWrongValues, op_place(graph, i),
                  "ML Drift reads its sparse weights as dense, so it computes wrong values");
      }
    }
  }
  append(std::move(found), findings);
}

}  // namespace tfa::mldrift
