// The composites and custom ops that ML Drift runs as one kernel. The facts are in
// ml_drift_delegate/tflite/model_builder.cc and delegate/composite/ of LiteRT f674577.
#include <optional>

#include "schema/flexbuffer.h"
#include "targets/kit/positions.h"
#include "targets/mldrift/rules.h"

namespace tfa::mldrift {
namespace {

std::optional<FlexValue> member(const std::optional<FlexValue>& map, std::string_view key) {
  if (!map || map->kind() != FlexValue::Kind::kMap) return std::nullopt;
  for (size_t i = 0; i < map->size(); ++i) {
    if (map->key(i) == key && (*map)[i].kind() != FlexValue::Kind::kNull) return (*map)[i];
  }
  return std::nullopt;
}

bool equals(const FlexValue& value, int64_t number) {
  const bool is_integer =
      value.kind() == FlexValue::Kind::kInt || value.kind() == FlexValue::Kind::kUint;
  return is_integer && value.integer() == number;
}

// Real attributes are a few numbers. The limit keeps ops that share a long list from being slow.
std::optional<FlexValue> attributes_of(const Node& n) {
  constexpr size_t kMostBytes = 4096;
  const auto* stored = n.options<fb::StableHLOCompositeOptions>().composite_attributes();
  if (stored == nullptr || stored->size() > kMostBytes) return std::nullopt;
  return FlexValue::parse({stored->data(), stored->size()});
}

Obstacle has_attributes(const Node& n, std::initializer_list<std::string_view> keys) {
  const std::optional<FlexValue> attributes = attributes_of(n);
  for (const std::string_view key : keys) {
    if (!member(attributes, key)) return {concat("it lacks the attribute ", key)};
  }
  return {};
}

// The optional inputs after the first: a scale, then a bias.
template <size_t kCount>
Obstacle channel_constants(const Node& n) {
  for (size_t i = 1; i <= kCount && i < n.op.inputs().size(); ++i) {
    const Tensor values = n.stored(i);
    if (!is_readable(values) || !is_vector(values) ||
        values.elements() != static_cast<uint64_t>(Layout(n.stored(0)).channels)) {
      return unless_shapes(false,
                           "its scale or bias is not a constant with one value for each channel",
                           n.stored(0), values);
    }
  }
  return {};
}

// This composite also stands for layer normalization.
Obstacle group_norm(const Node& n) {
  const Ints shape = n.stored(0).shape();
  const auto last = static_cast<int64_t>(shape.size()) - 1;
  for (size_t i = 1; i <= 2 && i < n.op.inputs().size(); ++i) {
    if (n.stored(i).rank() != 1 || last < 0 || n.stored(i).shape()[0] != shape[last])
      return unless_shapes(false, "its scale or bias does not have one value for each channel",
                           n.stored(0), n.stored(i));
  }
  const std::optional<FlexValue> attributes = attributes_of(n);
  const auto sub_type = member(attributes, "sub_type");
  const auto axes = member(attributes, "_TENSOR_V1_reduction_axes");
  const bool has_groups = sub_type ? equals(*sub_type, 0) : axes.has_value();
  if (axes) {
    const int64_t first = has_groups && sub_type ? 1 : last;
    const auto listed = member(axes, "TENSOR_DATA");
    bool fits = listed && listed->kind() == FlexValue::Kind::kVector &&
                static_cast<int64_t>(listed->size()) == last - first + 1;
    for (int64_t axis = first; fits && axis <= last; ++axis)
      fits = equals((*listed)[axis - first], axis);
    if (!fits) return {"it reduces other axes than the delegate's kernel"};
  }
  if (!has_groups) return has_attributes(n, {"epsilon"});
  if (const auto axis = member(attributes, "channel_axis"); axis && !equals(*axis, last))
    return {"its channels are not the last dimension"};
  return has_attributes(n, {"num_groups", "epsilon"});
}

Obstacle attention(const Node& n) {
  const size_t inputs = n.op.inputs().size();
  if (inputs != 3 && inputs != 4) return {"it must have 3 or 4 inputs"};
  const Layout key(n.stored(at::kKey));
  if (key != Layout(n.stored(at::kValue)) || key.channels != Layout(n.stored(at::kQuery)).channels)
    return unless_shapes(false,
                         "its query, key and value differ in depth, or the last two in shape",
                         n.stored(at::kQuery), n.stored(at::kKey), n.stored(at::kValue));
  return unless_shapes(inputs == 3 || Layout(n.stored(at::kMask)).channels == key.height,
                       "its mask's last dimension is not the key's second", n.stored(at::kMask),
                       n.stored(at::kKey));
}

Obstacle rope(const Node& n) {
  const size_t inputs = n.op.inputs().size();
  return unless((inputs == 2 || inputs == 3) && n.op.outputs().size() == inputs - 1,
                "it must have one or two inputs and as many outputs, besides the positions");
}

Obstacle rotary_embedding(const Node& n) {
  if (Obstacle found = rope(n)) return found;
  const Tensor positions = n.stored(n.op.inputs().size() - 1);
  return unless_shapes(Layout(n.stored(0)).width == Layout(positions).width,
                       "its input and positions differ in width", n.stored(0), positions);
}

Obstacle cache_update(const Node& n) {
  const size_t computed = gpu::computed_inputs(n);
  if ((computed != 3 && computed != 7) || n.op.outputs().size() != 2)
    return {"it must have 3 or 7 computed inputs and 2 outputs"};
  return has_attributes(n, {"kv_cache_batch_size", "cache_size", "head_size"});
}

Obstacle runtime_matmul(const Node& n) {
  constexpr int32_t kParameters = 7;
  if (Layout(n.stored(0)).channels != Layout(n.stored(1)).channels)
    return unless_shapes(false, "its two matrices differ in their last dimension", n.stored(0),
                         n.stored(1));
  const Tensor parameters = n.stored(2);
  if (parameters.elements() != kParameters || Layout(parameters).channels != kParameters)
    return unless_shapes(false, "its third input is not of shape [1, 1, 1, 7]", parameters);
  return has_attributes(n, {"is_global", "is_src"});
}

template <size_t kLeast, size_t kMost, size_t kOutputs>
Obstacle operands(const Node& n) {
  const size_t inputs = n.op.inputs().size();
  const size_t outputs = n.op.outputs().size();
  if (inputs >= kLeast && inputs <= kMost && outputs == kOutputs) return {};
  return {
      concat("the delegate has no form of it with ", inputs, " inputs and ", outputs, " outputs")};
}

// Either of two forms, as for the query alone or with the key and value.
template <NodeCheck kFirst, NodeCheck kSecond>
Obstacle either(const Node& n) {
  return kFirst(n) ? kSecond(n) : Obstacle{};
}

}  // namespace

std::vector<OpRule> named_rules() {
  using gpu::kNoLimit;
  using gpu::kOne;
  constexpr Op kComposite = Op::STABLEHLO_COMPOSITE;
  constexpr Types kMasked = kWithIndices | Types{{}, kI32 | kBool};
  // clang-format off
  return {
      {.ops = {kComposite}, .check = channel_constants<1>, .name = "odml.rms_norm"},
      {.ops = {kComposite}, .check = group_norm, .name = "odml.group_norm"},
      {.ops = {kComposite}, .check = attention, .name = "odml.scaled_dot_product_attention"},
      {.ops = {kComposite}, .check = rotary_embedding,
       .name = "custom_call.rotary_positional_embedding"},
      {.ops = {kComposite}, .types = kWithIndices, .check = rope, .name = "odml.rope"},
      {.ops = {kComposite}, .types = kWithIndices, .check = cache_update,
       .name = "odml.cache_update"},
      {.ops = {kComposite}, .computed = {.least = 3, .most = 3}, .types = kWithIndices,
       .check = runtime_matmul, .name = "odml.runtime_bmm"},
      {.ops = {kComposite}, .computed = {.least = 3, .most = 5},
       .types = kWithIndices | Types{{}, kBool}, .name = "odml.sdpa_transposed"},
      // The source lacks these, and ai-edge-litert 2.4.1 has them. What it asks of their shapes and
      // attributes is not checked.
      {.ops = {kComposite}, .check = operands<1, 2, 1>, .name = "odml.swiglu"},
      {.ops = {kComposite}, .types = kWithIndices,
       .check = either<operands<4, 4, 3>, operands<3, 3, 1>>, .name = "odml.qkv_norm_rope"},
      {.ops = {kComposite}, .types = kMasked, .check = operands<3, 5, 2>,
       .name = "odml.short_conv_step"},
      {.ops = {kComposite}, .computed = {.least = 7, .most = 7}, .types = kMasked,
       .check = either<operands<7, 7, 1>, operands<7, 7, 3>>,
       .name = "odml.fused_sdpa_cache_update"},
      {.ops = {kComposite}, .types = kMasked, .check = operands<6, 7, 2>,
       .name = "odml.gated_delta_block"},
      {.ops = {kComposite}, .types = kMasked, .check = operands<6, 7, 2>,
       .name = "gated_delta_update"},
      {.ops = {kComposite}, .computed = kOne, .check = operands<5, kNoLimit, 1>,
       .name = "odml.blocked_ffw"},
      {.ops = {kComposite}, .computed = kOne, .check = operands<5, kNoLimit, 1>,
       .name = "odml.block_ffw"},
      {.ops = {kComposite}, .types = kMasked, .check = operands<9, 9, 3>,
       .name = "odml.qsa_indexer_update"},
      {.ops = {kComposite}, .types = kMasked, .check = operands<5, 5, 1>,
       .name = "odml.sparse_sdpa_transposed"},

      {.ops = {kComposite, Op::CUSTOM}, .types = kWithIndices, .name = "moe"},
      {.ops = {Op::CUSTOM}, .check = channel_constants<2>, .name = "custom_call.GroupNorm"},
      {.ops = {Op::CUSTOM}, .check = channel_constants<2>, .name = "custom_call.LayerNorm"},
      {.ops = {Op::CUSTOM}, .check = channel_constants<1>, .name = "custom_call.RmsNorm"},
      {.ops = {Op::CUSTOM}, .name = "custom_call.PixelShuffle"},
      {.ops = {Op::CUSTOM}, .check = classic, .name = "Convolution2DTransposeBias"},
      {.ops = {Op::CUSTOM}, .newest_version = 2, .computed = kOne, .check = classic,
       .name = "MaxPoolingWithArgmax2D"},
      {.ops = {Op::CUSTOM}, .computed = gpu::kTwo, .check = classic, .name = "MaxUnpooling2D"},
      {.ops = {Op::CUSTOM}, .computed = gpu::kTwo, .check = classic, .name = "Resampler"},
  };
  // clang-format on
}

}  // namespace tfa::mldrift
