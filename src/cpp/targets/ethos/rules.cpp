// The facts are in regor/tflite/tflite_supported_operators*.cpp of Vela 5.2.0.
#include "targets/ethos/rules.h"

#include <algorithm>
#include <array>

namespace tfa::ethos {
namespace {

constexpr uint64_t kLongestAxis = 1 << 16;
constexpr std::string_view kSplitIt = "Split the op into smaller ones in the source model.";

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
  if (!n.is_for_u55()) return {};
  if (!is_last_axis(n.constant(1)[0], n.in(0))) {
    return {"its axis is not the last", "Transpose the input so that this axis comes last."};
  }
  return unless(depth_of(n.in(0)) <= 127, "it chooses among more than 127 values",
                "Output the scores, and find the largest in your application.");
}

Obstacle mean(const Candidate& n) {
  const Tensor input = n.in(0);
  if (batch_of(input) > 1) return {"its batch is above 1", "Convert with a batch size of 1."};
  if (!is(input, kQ8 | kI16)) return {"its input is not of 8 or 16 bits"};
  const auto rank = static_cast<int64_t>(input.rank());
  std::array<bool, 4> is_reduced{};  // from the last axis
  for (const int64_t axis : n.constant(1)) {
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
    if (size > 4096) return {"it averages along an axis longer than 4096", kSplitIt};
    count *= size;
  }
  int64_t most = 1 << 24;
  if (is(input, kU8)) most = 1 << 23;
  if (is(input, kI16)) most = 1 << 16;
  if (count <= most) return {};
  return {concat("it averages more than ", most, " values"), kSplitIt};
}

Obstacle pad(const Candidate& n) {
  return unless(is(n.in(1), kI32Or64), "its paddings are neither INT32 nor INT64");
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
  const Integers strides = n.constant(3);
  const auto ellipses = static_cast<uint32_t>(n.options<fb::StridedSliceOptions>().ellipsis_mask());
  const auto count = static_cast<int64_t>(std::min<size_t>(strides.size(), 32));
  auto from_end = static_cast<int64_t>(n.in(0).rank());
  for (int64_t i = 0; i < count; ++i) {
    if ((ellipses >> i & 1) != 0) {
      from_end = count - 1 - i;
      continue;
    }
    --from_end;
    if (strides[i] < 0) return {"a stride is negative", "Slice forwards, then use REVERSE_V2."};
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
  const std::optional<Order> order = image_order(n.constant(1));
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
  if (!n.in(0).is_constant()) return {"its indices are computed at run time"};
  if (depth_of(n.in(0)) != 1) return {"it scatters along more than the first axis"};
  const Integers indices = n.constant(0);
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

constexpr FeatureMaps kAll = 0xFF;
constexpr FeatureMaps kNone = 0;
constexpr FeatureMaps kFirst = 0b001;
constexpr FeatureMaps kSecond = 0b010;
constexpr FeatureMaps kThird = 0b100;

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

Integers Candidate::constant(size_t position) const {
  const Tensor tensor = in(position);
  const uint64_t count = tensor.elements();
  if (!is_integer(tensor.type()) || count > readable_values ||
      tensor.data().size() < tensor.dense_bytes()) {
    return {};
  }
  readable_values -= count;
  return {tensor.type(), tensor.data(), count};
}

const RuleTable<OpRule>& rules() {
  using enum fb::BuiltinOperator;
  constexpr unsigned kLayer = kHasWeights | kFusesActivation;
  // clang-format off
  static const RuleTable<OpRule> table({
      {{ABS, EXP, HARD_SWISH, LEAKY_RELU, LOGISTIC, RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, TANH,
        PACK, UNPACK, SQUARED_DIFFERENCE}, kAll},
      {{ADD, SUB, MUL}, kAll, kInt32OnU55 | kFusesActivation},
      {{ARG_MAX}, kFirst, kNeedsNoScale | kInt32OnU55, shaped<arg_max>},
      {{AVERAGE_POOL_2D}, kAll, kAnyZeroPoint | kFusesActivation, pool},
      {{BATCH_MATMUL}, kAll, kInt32OnU55, matrix_product},
      {{CONCATENATION}, kAll, kFusesActivation},
      {{CONV_2D}, kFirst, kLayer, convolution},
      {{DEPTHWISE_CONV_2D}, kFirst, kLayer, depthwise_convolution},
      {{ELU}, kAll, 0, elu},
      {{EXPAND_DIMS}, kAll, kNeedsNoScale | kInt32OnU55},
      {{FULLY_CONNECTED}, kFirst, kLayer | kInt32OnU55, fully_connected},
      {{GELU}, kAll, 0, gelu},
      {{LOG, RSQRT}, kAll, 0, signed_table},
      {{MAXIMUM, MINIMUM}, kAll, 0, extremum},
      {{MAX_POOL_2D}, kAll, kFusesActivation, pool},
      {{MEAN}, kFirst, kConstantParameters, shaped<mean>},
      {{MIRROR_PAD}, kFirst, kNeedsNoScale | kInt32OnU55 | kConstantParameters, pad},
      {{NEG, RESHAPE, SQUEEZE, SUM}, kFirst, kInt32OnU55},
      {{PAD, PADV2}, kFirst, kNeedsNoScale | kConstantParameters, pad},
      {{PRELU, REDUCE_MAX, REDUCE_MIN, TILE}, kFirst},
      {{QUANTIZE}, kAll, kNeedsNoScale},
      {{RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR}, kFirst, kAnyZeroPoint, resize},
      {{REVERSE_V2}, kFirst, 0, reverse},
      {{SLICE}, kFirst, kConstantParameters},
      {{SOFTMAX}, kAll, 0, shaped<softmax>},
      {{SPLIT}, kSecond, 0, split},
      {{SPLIT_V}, kFirst, 0, split},
      {{STRIDED_SLICE}, kFirst, kConstantParameters, strided_slice},
      {{TRANSPOSE}, kFirst, kNeedsNoScale | kInt32OnU55 | kConstantParameters, shaped<transpose>},
      {{TRANSPOSE_CONV}, kThird, kLayer, transposed_convolution},
      {{UNIDIRECTIONAL_SEQUENCE_LSTM}, kFirst, kAnyZeroPoint, sequence_lstm},

      {{CAST, EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, LOGICAL_AND, LOGICAL_NOT,
        LOGICAL_OR}, kAll, kOnlyU85},
      {{ASSIGN_VARIABLE}, kSecond, kOnlyU85 | kNeedsNoScale},
      {{DIV}, kAll, kOnlyU85 | kAnyZeroPoint | kFusesActivation},
      {{GATHER}, kAll, kOnlyU85 | kNeedsNoScale, gather},
      {{READ_VARIABLE}, kNone, kOnlyU85 | kNeedsNoScale},
      {{REDUCE_ALL, REDUCE_ANY}, kFirst, kOnlyU85 | kNeedsNoScale},
      {{SCATTER_ND}, kFirst | kSecond, kOnlyU85 | kNeedsNoScale | kConstantParameters, scatter},
      {{SELECT, SELECT_V2}, kAll, kOnlyU85 | kNeedsNoScale},
  });
  // clang-format on
  return table;
}

}  // namespace tfa::ethos
