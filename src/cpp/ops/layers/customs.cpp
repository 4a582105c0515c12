// The custom ops whose kernels come with LiteRT f674577, but for those of detection.cpp.
#include <algorithm>
#include <bit>
#include <cstring>

#include "ops/custom_options.h"
#include "ops/layers/layers.h"

namespace tfa::layers {
namespace {

CustomOptions options_of(const OpContext& c) {
  const std::optional<CustomOptions> options = CustomOptions::of(c.graph.model(), c.op);
  if (!options) OpContext::give_up();
  return *options;
}

void like_first_input(OpContext& c) { c.set_like(0); }

void audio_spectrogram(OpContext& c) {
  const Shape samples = c.shape(0, 2);
  const CustomOptions options = options_of(c);
  const int64_t window = options.number("window_size");
  const int64_t stride = options.number("stride");
  c.require(window >= 2, kBadOption, "its `window_size` is ", window, ", and must be at least 2");
  c.require(stride >= 1, kBadOption, "its `stride` is ", stride, ", and must be positive");
  const int64_t frames = samples[0] < window ? 0 : 1 + ((samples[0] - window) / stride);
  const auto fft_length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)));
  c.set({samples[1], frames, (fft_length / 2) + 1});
}

void mfcc(OpContext& c) {
  const Shape spectrogram = c.shape(0, 3);
  require_elements(c, 1, 1);
  c.set({spectrogram[0], spectrogram[1], options_of(c).number("dct_coefficient_count")});
}

void numeric_verify(OpContext& c) {
  c.set_type(Type::FLOAT32);
  c.set_like(0);
}

// `window` and `strides` have a size for each axis of the input.
Shape pooled(Shape shape, bool is_same, const Shape& window, const Shape& strides) {
  if (window.size() != shape.size() || strides.size() != shape.size()) OpContext::give_up();
  for (size_t axis = 1; axis + 1 < shape.size(); ++axis) {
    if (strides[axis] <= 0) OpContext::give_up();
    shape[axis] = (shape[axis] + strides[axis] - (is_same ? 1 : window[axis])) / strides[axis];
  }
  return shape;
}

// A pool that keeps the attributes of its TensorFlow op. A second output has the indices.
void tensorflow_pool(OpContext& c) {
  const CustomOptions options = options_of(c);
  const auto sizes = [&](std::string_view key) {
    const std::optional<FlexValue> list = options.find(key);
    if (!list || list->kind() != FlexValue::Kind::kVector) OpContext::give_up();
    Shape result;
    for (size_t i = 0; i < list->size(); ++i) result.push_back(flex_number<int32_t>((*list)[i]));
    return result;
  };
  const std::string_view padding = options.text("padding");
  if ((padding != "SAME" && padding != "VALID") || options.text("data_format") == "NCDHW") return;
  const Shape output = pooled(c.shape(0), padding == "SAME", sizes("ksize"), sizes("strides"));
  for (size_t o = 0; o < c.output_count(); ++o) c.set(output, o);
}

// The start of the C struct that MediaPipe's pools store.
struct StoredPool {
  int32_t padding, stride_w, stride_h, filter_w, filter_h;

  [[nodiscard]] bool is_same() const { return padding == 1; }
};

StoredPool stored_pool(const OpContext& c) {
  StoredPool pool{};
  const Bytes stored = c.graph.model().custom_options(c.op);
  if (stored.size() >= sizeof pool) std::memcpy(&pool, stored.data(), sizeof pool);
  if (pool.padding != 1 && pool.padding != 2) OpContext::give_up();
  return pool;
}

void mediapipe_pool(OpContext& c) {
  const StoredPool pool = stored_pool(c);
  const Shape output = pooled(c.shape(0, 4), pool.is_same(), {1, pool.filter_h, pool.filter_w, 1},
                              {1, pool.stride_h, pool.stride_w, 1});
  c.set(output, 0);
  c.set(output, 1);
}

void unpool(OpContext& c) {
  const StoredPool pool = stored_pool(c);
  const Shape input = c.shape(0, 4);
  const auto grown = [&](int64_t size, int64_t stride, int64_t filter) {
    return ((size - 1) * stride) + (pool.is_same() ? stride : filter);
  };
  c.set({input[0], grown(input[1], pool.stride_h, pool.filter_h),
         grown(input[2], pool.stride_w, pool.filter_w), input[3]});
}

void sized_by_first_input(OpContext& c) {
  Shape shape;
  shape.append(c.sizing_values(0));
  c.set(shape);
}

void multinomial(OpContext& c) { c.set({c.shape(0, 2)[0], c.sizing_values(1)[0]}); }

void inverse_fft(OpContext& c) {
  const Shape input = c.shape(0, 2, kMaxRank);
  require_shape(c, 1, {2});
  const Integers lengths = c.sizing_values(1);
  c.set(input.part(0, input.size() - 2) + Shape{lengths[0], lengths[1]});
}

void update_cache(OpContext& c) {
  constexpr int32_t kDefaultEntries = 2048;
  const int32_t entries = options_of(c).number("kv_cache_max");
  Shape cache = c.shape(1, 4);
  cache[1] = entries > 0 ? entries : kDefaultEntries;
  c.set(cache, 0);
  c.set(cache, 1);
}

void update_external_cache(OpContext& c) {
  c.set_like(0, 0);
  c.set_like(1, 1);
}

// The kernel writes this many values, and leaves the stored shape as it is.
void attention(OpContext& c) {
  const Shape output = c.shape(0, 4).part(0, 3) + Shape{c.shape(2, 4)[3]};
  const Shape stored(c.stored_output().shape());
  if (stored.elements() == output.elements()) c.set(stored);
}

ShapeRule registered(std::string_view name, Count inputs, void (*infer)(OpContext&)) {
  return {.ops = {Op::CUSTOM}, .inputs = inputs, .outputs = 1, .infer = infer, .name = name};
}

ShapeRule optional(std::string_view name, Count inputs, Count outputs, void (*infer)(OpContext&)) {
  return {.ops = {Op::CUSTOM},
          .inputs = inputs,
          .outputs = outputs,
          .infer = infer,
          .name = name,
          .app_supplies_kernel = true};
}

}  // namespace

ShapeRules custom_rules() {
  return {
      // core/kernels/register.cc
      registered("AudioSpectrogram", 1, audio_spectrogram),
      registered("Mfcc", 2, mfcc),
      registered("NumericVerify", 2, numeric_verify),
      registered("aeq.hadamard_rotation", 1, like_first_input),
      // kernels/perception, and MediaPipe's ops that XNNPACK takes
      optional("DenseImageWarp", 2, 1, like_first_input),
      optional("MaxPoolWithArgmax", 1, 2, tensorflow_pool),
      optional("MaxPoolingWithArgmax2D", 1, 2, mediapipe_pool),
      optional("MaxUnpooling2D", 2, 1, unpool),
      // experimental/genai
      optional("odml.scaled_dot_product_attention", 4, 1, attention),
      optional("odml.update_external_kv_cache", 5, 2, update_external_cache),
      optional("odml.update_kv_cache", 3, 2, update_cache),
      // kernels/custom_ops_register.h, by the names of the TensorFlow ops
      optional("Atan2", 2, 1, like_first_input),
      optional("AvgPool3D", 1, 1, tensorflow_pool),
      optional("IRFFT2D", 2, 1, inverse_fft),
      optional("MaxPool3D", 1, 1, tensorflow_pool),
      optional("Multinomial", 2, 1, multinomial),
      optional("RandomStandardNormal", 1, 1, sized_by_first_input),
      optional("RandomUniform", 1, 1, sized_by_first_input),
      optional("RandomUniformInt", 3, 1, sized_by_first_input),
      optional("Roll", 3, 1, like_first_input),
      optional("Sign", 1, 1, like_first_input),
      optional("Table", 2, 1, like_first_input),
  };
}

}  // namespace tfa::layers
