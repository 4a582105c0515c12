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
    .remedy = "Reshape its inputs to 4 dimensions, the first of them 1, and the result back.",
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

Obstacle sparse_weights(const Node& n) {
  return unless(n.in(Role::kWeights).sparsity() == nullptr, "reads its sparse weights as dense",
                "Store the weights dense: convert without the sparsity optimization.");
}

// The parser lines up two computed inputs of different ranks, but not one and a constant. A
// tensor's first dimension is its batch, except in a float constant of fewer than 4.
Obstacle misplaced_operand(const Node& n) {
  if (n.stored(0).is_constant() == n.stored(1).is_constant()) return {};
  const Tensor constant = n.stored(n.stored(0).is_constant() ? 0 : 1);
  const Tensor data = n.stored(n.stored(0).is_constant() ? 1 : 0);
  const size_t rank = n.out().rank();
  const auto fits = [&](const Tensor& each) {
    return each.rank() == rank || Layout(each).batch == 1;
  };
  const int32_t batch = Layout(constant).batch;
  const bool constant_fits =
      stands_for_floats(constant)
          ? constant.rank() < rank || batch == 1 || (rank == 4 && batch == Layout(data).batch)
          : fits(constant);
  return unless_shapes(fits(data) && constant_fits,
                       "lines up its input and its constant along the wrong dimensions", data,
                       constant);
}

const RuleTable<OpCheck>& misreadings() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE, ATAN2, FLOOR_DIV, FLOOR_MOD,
        RIGHT_SHIFT, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND,
        LOGICAL_OR}, misplaced_operand},
      {{FULLY_CONNECTED}, sparse_weights},
  });
  // clang-format on
  return table;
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
    if (taken.partitions == 0) continue;
    Surroundings around(graph, gpu::unpackers(graph));
    for (const size_t i : taken.ops_with(GraphDelegation::Fate::kDelegated)) {
      if (const Obstacle fault = ask(misreadings(), Node(around, i))) {
        found.add(fault.remedy.empty() ? kWrongValues : kWrongValues.with_remedy(fault.remedy),
                  op_place(graph, i), "ML Drift ", fault.reason, ", so it computes wrong values");
      }
    }
  }
  append(std::move(found), findings);
}

}  // namespace tfa::mldrift
