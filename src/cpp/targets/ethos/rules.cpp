// The facts are in regor/tflite/tflite_supported_operators*.cpp of Vela 5.2.0.
#include "targets/ethos/rules.h"

#include <algorithm>
#include <array>

namespace tfa::ethos {
namespace {

constexpr uint64_t kLongestAxis = 1 << 16;
constexpr std::string_view kSplitIt =
    "Divide the input with tf.split, apply the op to each part, and join the results.";

bool is_last_axis(int64_t axis, const Tensor& tensor) {
  return axis == -1 || axis + 1 == static_cast<int64_t>(tensor.rank());
}

Obstacle takes_only(const Candidate& n, TypeSet types) {
  if (is(n.in(0), types) && n.in(0).type() == n.out().type()) return {};
  return {concat("its input and output must both be ", types),
          "Quantize this op to int8, with a QUANTIZE op on either side if need be."};
}

Obstacle signed_table(const Candidate& n) { return takes_only(n, kI8 | kI16); }
Obstacle elu(const Candidate& n) { return takes_only(n, kI8); }
Obstacle gelu(const Candidate& n) { return takes_only(n, kQ8); }

Obstacle extremum(const Candidate& n) {
  return unless(quantized_alike(n.in(0), n.out()) && quantized_alike(n.in(1), n.out()),
                "its inputs and output differ in scale or zero point",
                "Give all three one scale and zero point, with a QUANTIZE op where they change.");
}

Obstacle softmax(const Candidate& n) {
  return unless(height_of(n.in(0)) * width_of(n.in(0)) <= int64_t{kLongestAxis},
                "its input's height times width is above 65536", kSplitIt);
}

Obstacle arg_max(const Candidate& n) {
  constexpr size_t kAxis = 1;
  if (!n.is_for_u55()) return {};
  if (!is_last_axis(n.constant(n.in(kAxis))[0], n.in(0))) {
    return {"its axis is not the last", "Transpose the input so that this axis comes last."};
  }
  return unless(
      depth_of(n.in(0)) <= 127, "it chooses among more than 127 values",
      "Output the scores with `edit --cut-to`, and find the largest in your application.");
}

Obstacle mean(const Candidate& n) {
  const Tensor input = n.in(0);
  if (batch_of(input) > 1) return {"its batch is above 1", "Convert with a batch size of 1."};
  if (!is(input, kQuantized)) return {"its input is not of 8 or 16 bits"};
  const auto rank = static_cast<int64_t>(input.rank());
  std::array<bool, 4> is_reduced{};  // from the last axis
  for (const int64_t axis : n.constant(n.in(at::kAxes))) {
    if (axis < -rank || axis >= rank) continue;
    const auto from_end = static_cast<size_t>(axis < 0 ? -1 - axis : rank - 1 - axis);
    if (from_end < is_reduced.size()) is_reduced[from_end] = true;
  }
  if (is_reduced[0] && std::min({height_of(input), width_of(input), depth_of(input)}) > 1) {
    return {"it averages over channels, and neither height nor width is 1",
            "Reshape the input to a height of 1 first."};
  }
  int64_t count = 1;
  for (size_t axis = 0; axis < is_reduced.size(); ++axis) {
    const int64_t size = is_reduced[axis] ? size_from_end(input, axis) : 1;
    if (size > 4096)
      return {"it averages along an axis longer than 4096",
              "Reshape that axis into two shorter ones, and average over both."};
    count *= size;
  }
  int64_t most = 1 << 24;
  if (is(input, kU8)) most = 1 << 23;
  if (is(input, kI16)) most = 1 << 16;
  if (count <= most) return {};
  return {concat("it averages more than ", most, " values"), "Average over one axis at a time."};
}

Obstacle pad(const Candidate& n) {
  return unless(is(n.in(at::kPaddings), kI32Or64), "its paddings are neither INT32 nor INT64");
}

Obstacle reverse(const Candidate& n) {
  return unless(!n.is_for_u55(), "Ethos-U55 and U65 cannot reverse an axis",
                "Reverse the data in your application, or use an Ethos-U85.");
}

Obstacle split(const Candidate& n) {
  const auto count = n.op.options().find("num_splits");
  return unless(count && count->integer() == static_cast<int64_t>(n.op.outputs().size()),
                "its num_splits is not its number of outputs");
}

Obstacle strided_slice(const Candidate& n) {
  const Integers strides = n.constant(n.in(at::kStrides));
  const auto ellipses = static_cast<uint32_t>(n.options<fb::StridedSliceOptions>().ellipsis_mask());
  const auto count = static_cast<int64_t>(std::min<size_t>(strides.size(), 32));
  auto from_end = static_cast<int64_t>(n.in(0).rank());
  for (int64_t i = 0; i < count; ++i) {
    if ((ellipses >> i & 1) != 0) {
      from_end = count - 1 - i;
      continue;
    }
    --from_end;
    if (strides[i] < 0) {
      return {"a stride is negative",
              n.is_for_u55()
                  ? "Reverse the data in your application, or use tf.reverse and an Ethos-U85."
                  : "Slice forwards, then use tf.reverse."};
    }
    if (strides[i] != 1 && from_end != 1 && from_end != 2) {
      return {"it strides along an axis that is neither height nor width",
              "Reshape so that the strided axis is the second or third from the end."};
    }
  }
  return {};
}

// The order of the last three axes, such as {1, 0, 2}. Empty if an earlier axis moves.
std::optional<std::array<int64_t, 3>> image_order(const Integers& order) {
  std::array<int64_t, 3> last{0, 1, 2};
  const auto first = static_cast<int64_t>(order.size()) - 3;
  for (int64_t i = 0; i < first + 3; ++i) {
    if (order[i] < 0 || (i < first && order[i] != i)) return std::nullopt;
    if (i >= first) last[i - first] = std::min(order[i], first + 3) - first;
  }
  return last;
}

Obstacle transpose(const Candidate& n) {
  using Order = std::array<int64_t, 3>;
  constexpr std::string_view kTooLarge = "its input is too large for this permutation";
  const Tensor input = n.in(0);
  if (input.rank() > 8) return {"its input has more than 8 dimensions"};
  if (!n.is_for_u55()) return {};
  const std::optional<Order> order = image_order(n.constant(n.in(at::kPermutation)));
  const auto longest =
      static_cast<uint64_t>(std::max({height_of(input), width_of(input), depth_of(input)}));
  if (is(input, kI32)) {
    if (input.rank() > 4) return {"its INT32 input has more than 4 dimensions"};
    if (order == Order{0, 1, 2}) return unless(depth_of(input) <= 1 << 15, kTooLarge, kSplitIt);
    if (order == Order{1, 0, 2}) {
      return unless(batch_of(input) == 1 && longest <= kLongestAxis && depth_of(input) <= 1 << 14,
                    kTooLarge, kSplitIt);
    }
    if (order != Order{0, 2, 1}) {
      return {"on INT32 it can only swap width with height or with channels"};
    }
    return unless(
        longest <= kLongestAxis && batch_of(input) * height_of(input) <= int64_t{kLongestAxis},
        kTooLarge, kSplitIt);
  }
  if (order == Order{0, 1, 2}) return {};
  std::array<int64_t, 8> sizes{};
  for (size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = size_from_end(input, axis);
  if (order && *std::max_element(sizes.begin() + 3, sizes.end()) == 1) {
    return unless(longest <= kLongestAxis, kTooLarge, kSplitIt);
  }
  // Any other permutation is done two axes at a time, with all the others as one.
  std::vector<int64_t> axes(sizes.begin(), sizes.begin() + static_cast<ptrdiff_t>(input.rank()));
  std::ranges::sort(axes);
  uint64_t others = 1;
  for (size_t i = 2; i < axes.size(); ++i) others = saturating_mul(others, axes[i]);
  return unless(others <= kLongestAxis, kTooLarge, kSplitIt);
}

Obstacle gather(const Candidate& n) {
  const auto& options = n.options<fb::GatherOptions>();
  const int64_t axis = options.axis();
  return unless(
      (axis < 0 ? axis + static_cast<int64_t>(n.in(0).rank()) : axis) == options.batch_dims(),
      "its axis is not the first after its batch_dims",
      "Transpose the input so that the gathered axis comes first.");
}

Obstacle scatter(const Candidate& n) {
  constexpr size_t kIndices = 0;
  if (!n.in(kIndices).is_constant()) return {"its indices are computed at run time"};
  if (depth_of(n.in(kIndices)) != 1) return {"it scatters along more than the first axis"};
  const Integers indices = n.constant(n.in(kIndices));
  std::vector<int64_t> sorted(indices.size());
  for (size_t i = 0; i < sorted.size(); ++i) sorted[i] = indices[i];
  std::ranges::sort(sorted);
  return unless(std::ranges::adjacent_find(sorted) == sorted.end(), "an index occurs twice");
}

// For a check that is about the input's shape.
template <Obstacle (*kCheck)(const Candidate&)>
Obstacle shaped(const Candidate& n) {
  return with_shapes({n.in(0)}, kCheck(n));
}

constexpr FeatureMaps kNone = 0;
constexpr FeatureMaps kFirst = 0b001;
constexpr FeatureMaps kAssignedValue = 0b010;
constexpr FeatureMaps kIndicesAndUpdates = 0b011;
constexpr FeatureMaps kSplitInput = 0b010;
constexpr FeatureMaps kTransposeConvInput = 0b100;

}  // namespace

Obstacle with_shapes(std::initializer_list<Slot> operands, Obstacle obstacle) {
  if (!obstacle) return obstacle;
  std::string_view separator = ": ";
  for (const Slot& slot : operands) {
    obstacle.reason += concat(separator, slot.name, " is ", Bracketed{slot.shape()});
    separator = ", and ";
  }
  return obstacle;
}

Integers Candidate::constant(const Tensor& tensor) const {
  const uint64_t count = tensor.elements();
  if (!is_integer(tensor.type()) || count > readable_values ||
      tensor.data().size() < tensor.dense_bytes()) {
    return {};
  }
  readable_values -= count;
  return {tensor.type(), tensor.data().first(tensor.dense_bytes()).read(), count};
}

const RuleTable<OpRule>& rules() {
  using enum fb::BuiltinOperator;
  constexpr unsigned kLayer = kHasWeights | kFusesActivation;
  static const RuleTable<OpRule> table({
      {.ops = {ABS, EXP, HARD_SWISH, LEAKY_RELU, LOGISTIC, RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1,
               TANH, PACK, UNPACK, SQUARED_DIFFERENCE}},
      {.ops = {ADD, SUB, MUL}, .traits = kInt32OnU55 | kFusesActivation},
      {.ops = {ARG_MAX},
       .feature_maps = kFirst,
       .traits = kNeedsNoScale | kInt32OnU55,
       .check = shaped<arg_max>},
      {.ops = {AVERAGE_POOL_2D}, .traits = kAnyZeroPoint | kFusesActivation, .check = pool},
      {.ops = {BATCH_MATMUL}, .traits = kInt32OnU55, .check = matrix_product},
      {.ops = {CONCATENATION}, .traits = kFusesActivation},
      {.ops = {CONV_2D}, .feature_maps = kFirst, .traits = kLayer, .check = convolution},
      {.ops = {DEPTHWISE_CONV_2D},
       .feature_maps = kFirst,
       .traits = kLayer,
       .check = depthwise_convolution},
      {.ops = {ELU}, .check = elu},
      {.ops = {EXPAND_DIMS}, .traits = kNeedsNoScale | kInt32OnU55},
      {.ops = {FULLY_CONNECTED},
       .feature_maps = kFirst,
       .traits = kLayer | kInt32OnU55,
       .check = fully_connected},
      {.ops = {GELU}, .check = gelu},
      {.ops = {LOG, RSQRT}, .check = signed_table},
      {.ops = {MAXIMUM, MINIMUM}, .check = extremum},
      {.ops = {MAX_POOL_2D}, .traits = kFusesActivation, .check = pool},
      {.ops = {MEAN}, .feature_maps = kFirst, .traits = kConstantParameters, .check = shaped<mean>},
      {.ops = {MIRROR_PAD},
       .feature_maps = kFirst,
       .traits = kNeedsNoScale | kInt32OnU55 | kConstantParameters,
       .check = pad},
      {.ops = {NEG, RESHAPE, SQUEEZE, SUM}, .feature_maps = kFirst, .traits = kInt32OnU55},
      {.ops = {PAD, PADV2},
       .feature_maps = kFirst,
       .traits = kNeedsNoScale | kConstantParameters,
       .check = pad},
      {.ops = {PRELU, REDUCE_MAX, REDUCE_MIN, TILE}, .feature_maps = kFirst},
      {.ops = {QUANTIZE}, .traits = kNeedsNoScale},
      {.ops = {RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR},
       .feature_maps = kFirst,
       .traits = kAnyZeroPoint,
       .check = resize},
      {.ops = {REVERSE_V2}, .feature_maps = kFirst, .check = reverse},
      {.ops = {SLICE}, .feature_maps = kFirst, .traits = kConstantParameters},
      {.ops = {SOFTMAX}, .check = shaped<softmax>},
      {.ops = {SPLIT}, .feature_maps = kSplitInput, .check = split},
      {.ops = {SPLIT_V}, .feature_maps = kFirst, .check = split},
      {.ops = {STRIDED_SLICE},
       .feature_maps = kFirst,
       .traits = kConstantParameters,
       .check = strided_slice},
      {.ops = {TRANSPOSE},
       .feature_maps = kFirst,
       .traits = kNeedsNoScale | kInt32OnU55 | kConstantParameters,
       .check = shaped<transpose>},
      {.ops = {TRANSPOSE_CONV},
       .feature_maps = kTransposeConvInput,
       .traits = kLayer,
       .check = transposed_convolution},
      {.ops = {UNIDIRECTIONAL_SEQUENCE_LSTM},
       .feature_maps = kFirst,
       .traits = kAnyZeroPoint,
       .check = sequence_lstm},

      {.ops = {CAST, EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, LOGICAL_AND,
               LOGICAL_NOT, LOGICAL_OR},
       .traits = kOnlyU85},
      {.ops = {ASSIGN_VARIABLE},
       .feature_maps = kAssignedValue,
       .traits = kOnlyU85 | kNeedsNoScale},
      {.ops = {DIV}, .traits = kOnlyU85 | kAnyZeroPoint | kFusesActivation},
      {.ops = {GATHER}, .traits = kOnlyU85 | kNeedsNoScale, .check = gather},
      {.ops = {READ_VARIABLE}, .feature_maps = kNone, .traits = kOnlyU85 | kNeedsNoScale},
      {.ops = {REDUCE_ALL, REDUCE_ANY}, .feature_maps = kFirst, .traits = kOnlyU85 | kNeedsNoScale},
      {.ops = {SCATTER_ND},
       .feature_maps = kIndicesAndUpdates,
       .traits = kOnlyU85 | kNeedsNoScale | kConstantParameters,
       .check = scatter},
      {.ops = {SELECT, SELECT_V2}, .traits = kOnlyU85 | kNeedsNoScale},
  });
  return table;
}

}  // namespace tfa::ethos
