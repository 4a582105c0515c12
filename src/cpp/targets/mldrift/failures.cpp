// The facts are in each parser's Parse, in ml_drift_delegate/tflite/model_builder.cc of LiteRT
// f674577. Each failure was also seen with ai-edge-litert 2.4.1, where most end the process.
#include "targets/mldrift/failures.h"

#include "targets/gpu/start.h"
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
    .remedy = "Write the op without that option, or run the model on the CPU.",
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

// The kernel for many rows writes to a batch only if it reads one. That for few rows misplaces
// them.
Obstacle dense_layer(const Node& n) {
  constexpr int64_t kFewRows = 16;  // in the default float16 mode; 8 in float32
  const Layout input(n.stored(0));
  const bool gains_batch = input.batch == 1 && Layout(n.out()).batch > 1 &&
                           int64_t{input.height} * input.width > kFewRows;
  return first_of({layer(n), unless_shapes(!gains_batch || !has_quantized_weights(n),
                                           "with quantized weights, it cannot move rows into the "
                                           "first dimension",
                                           n.stored(0), n.out())
                                 .cured_by(kFlattenIt)});
}

Obstacle top_k(const Node& n) {
  const Ints shape = n.stored(0).shape();
  return unless_shapes(shape.at_or(shape.size() - 1, kChannelsInASlice) >= kChannelsInASlice,
                       "it divides by zero on a last dimension of fewer than 4", n.stored(0))
      .cured_by(kFillTheSlice);
}

Obstacle depthwise(const Node& n) {
  return first_of(
      {layer(n), unless(n.stored(Role::kWeights).is_constant() ||
                            n.options<fb::DepthwiseConv2DOptions>().depth_multiplier() == 1,
                        "it has computed weights and a depth multiplier",
                        "Store its weights as a constant.")});
}

Obstacle slopes(const Node& n) {
  return first_of(
      {computed<0>(n), unless_shapes(Layout(n.stored(0)).batch == 1 || is_vector(n.stored(1)),
                                     "its alpha varies by position, and its input has a batch",
                                     n.stored(0), n.stored(1))
                           .cured_by("Use a batch of 1.")});
}

// The parser looks the axis up in a list of four, without counting a negative one from the end.
Obstacle cumsum(const Node& n) {
  const int64_t axis = n.values(at::kAxes).value_or(Integers())[0];
  return first_of(
      {computed<0>(n),
       unless(axis + 4 >= static_cast<int64_t>(n.stored(0).rank()), "its axis is negative",
              "Sum along an axis of 1 or more, counted from the start.")});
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
  return first_of(
      {computed<0>(n), unless(n.in(at::kOnValue).is_constant() && n.in(at::kOffValue).is_constant(),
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
          "Store these weights as floats. Or quantize to dynamic range and check again: ML Drift "
          "gets some of those layers wrong, such as a strided 1x1 convolution, until `fix` "
          "rewrites them.");
}

const RuleTable<OpCheck>& failures() {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RuleTable<OpCheck> table({
      {{ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, FLOOR_DIV, FLOOR_MOD, RIGHT_SHIFT, EQUAL, NOT_EQUAL, LESS,
        LESS_EQUAL, GREATER, GREATER_EQUAL, CONCATENATION, GATHER}, uploadable_constants},
      {{CONV_2D}, layer},
      {{FULLY_CONNECTED}, dense_layer},
      {{TOPK_V2}, top_k},
      {{SELECT, SELECT_V2}, select},
      {{CUMSUM}, cumsum},
      {{DEPTHWISE_CONV_2D}, depthwise},
      {{PRELU}, slopes},
      {{UNPACK}, computed<0>},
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

void each_delegated(const ShapedModel& shaped, const Delegation& delegation, const auto& visit) {
  ReadingBudget budget(shaped.stored());
  for (const Subgraph& graph : shaped.inferred().subgraphs()) {
    const GraphDelegation& taken = delegation.graphs[graph.index()];
    if (taken.partitions == 0) continue;
    Surroundings around(graph, gpu::unpackers(graph), &shaped.inference(), &budget);
    for (const size_t i : taken.ops_with(GraphDelegation::Fate::kDelegated))
      visit(Node(around, i), op_place(graph, i));
  }
}

}  // namespace

bool builds(const ShapedModel& shaped, const Delegation& delegation,
            std::vector<Finding>& findings) {
  Findings found;
  each_delegated(shaped, delegation, [&](const Node& n, const auto& place) {
    if (const Obstacle failure = failure_of(n)) {
      found.add(failure.remedy.empty() ? kBuildFails : kBuildFails.with_remedy(failure.remedy),
                place, "ML Drift takes it and then fails the whole model: ", failure.reason);
    }
  });
  return append(std::move(found), findings);
}

void find_wrong_values(const ShapedModel& shaped, const Delegation& delegation,
                       std::vector<Finding>& findings) {
  Findings found;
  each_delegated(shaped, delegation, [&](const Node& n, const auto& place) {
    const Obstacle fault = gpu::has_shapes(n) ? misreading(n) : Obstacle{};
    if (!fault) return;
    FindingKind kind = fault.remedy.empty() ? kWrongValues : kWrongValues.with_remedy(fault.remedy);
    if (fault.is_conditional) kind.severity = Severity::kWarning;
    found.add(kind, place, "ML Drift ", fault.is_conditional ? "can compute" : "computes",
              " wrong values: ", fault.reason);
  });
  append(std::move(found), findings);
}

}  // namespace tfa::mldrift
