// The custom ops that come with TFLite Micro.
#include <algorithm>

#include "schema/flexbuffer.h"
#include "targets/micro/arena/needs.h"

namespace tfa::micro::arena {
namespace {

// A custom op's options. One that is missing, or no number, is 0.
class Settings {
 public:
  explicit Settings(const Node& node)
      : map_(FlexValue::parse(node.graph.model().custom_options(node.op))) {
    if (map_ && map_->kind() != FlexValue::Kind::kMap) map_.reset();
  }

  // The signal kernels read most options by their place among the sorted keys.
  [[nodiscard]] Amount at(size_t place) const {
    if (!map_ || place >= map_->size()) return 0;
    const FlexValue value = (*map_)[place];
    if (value.kind() == FlexValue::Kind::kInt) return value.integer();
    if (value.kind() == FlexValue::Kind::kUint) return value.unsigned_integer();
    return 0;
  }
  [[nodiscard]] Amount named(std::string_view key) const {
    for (size_t i = 0; map_ && i < map_->size(); ++i) {
      if (map_->key(i) == key) return at(i);
    }
    return 0;
  }

 private:
  std::optional<FlexValue> map_;
};

void prepare_detection(const Node& node) {
  const Settings settings(node);
  const Tensor class_scores = node.input(1);
  const Amount boxes = dim(node.input(), 1);
  const Amount per_box = boxes * sizeof(float);  // a score or an index for each
  const Amount most = settings.named("max_detections");
  for (const Amount bytes : {
           boxes,                                                        // active candidates
           per_box * 4,                                                  // decoded corners
           dim(class_scores, 1) * dim(class_scores, 2) * sizeof(float),  // all scores
           per_box,                                                      // one class's scores
           per_box,                                                      // kept scores
           per_box * most,                                               // scores after suppression
           per_box * most,                                               // sorted scores
           per_box,                                                      // kept indices
           per_box * most,                                               // sorted indices
           per_box * std::max(settings.named("num_classes"), most),      // a working buffer
           per_box * std::min(boxes, most),                              // selected boxes
       }) {
    node.request_scratch(bytes);
  }
}

// The address and the size of each operand.
void prepare_ethos_u(const Node& node) {
  const Amount operands = node.op.inputs().size() + node.op.outputs().size();
  node.request_scratch(operands * sizeof(uint64_t));
  node.request_scratch(operands * node.size(kPointer));
}

// Remembered, because a crafted file can name one tensor as many outputs.
bool is_asymmetric(Ledger& ledger, const Tensor& tensor) {
  const auto [entry, is_new] = ledger.is_asymmetric.try_emplace(&tensor.raw());
  if (is_new) {
    entry->second = std::ranges::any_of(tensor.quantization().zero_points(), std::identity{});
  }
  return entry->second;
}

void prepare_decode(const Node& node) {
  enum Method : uint8_t { kLookup, kHuffman, kPruned };
  const size_t outputs = node.op.outputs().size();
  node.keep(node.size(kPointer) * outputs);
  for (size_t i = 0; i < outputs; ++i) {
    // The inputs come in pairs: the encoded data, and a header that starts with the method.
    const Bytes header = node.input((2 * i) + 1).data().first(kHeadBytes).read();
    const auto method = header.empty() ? uint8_t{kLookup} : static_cast<uint8_t>(header[0]);
    if (method != kPruned) {
      node.keep(method == kHuffman ? kDecodeStateHuffman : kDecodeStateLut);
      continue;
    }
    node.keep(kDecodeStatePrune);
    const Tensor output = node.output(i);
    const size_t channels = scale_count(output);
    if (channels > 1 && is_asymmetric(node.ledger, output)) node.keep(channels);
  }
}

Amount ring_buffer(const Node& node, Amount capacity) {
  return node.size(kCircularBuffer) + (capacity * 2 * sizeof(int16_t));
}

// How many slices the input has, if each spans its last `axes` axes.
Amount slices(const Tensor& input, size_t axes) {
  Amount count = 1;
  for (size_t i = 0; i + axes < input.rank(); ++i) count = count * dim(input, i);
  return count;
}

void keep_ring_buffers(const Node& node, Amount capacity) {
  const Amount count = slices(node.input(), 1);
  node.keep_each(2, count * node.size(kPointer));
  node.keep_each(count, ring_buffer(node, capacity));
}

void prepare_delay(const Node& node) {
  const Amount delay_length = Settings(node).at(0);
  keep_ring_buffers(node, last_dim(node.input()) + delay_length);
}

void prepare_framer(const Node& node) {
  const Settings settings(node);
  const Amount frame_size = settings.at(0);
  const Amount frame_step = settings.at(1);
  keep_ring_buffers(node, round_up(frame_size, frame_step));
}

void init_stacker(const Node& node) {
  const Settings settings(node);
  const Amount channels = settings.at(0);
  const Amount left_context = settings.at(1);
  const Amount right_context = settings.at(2);
  node.keep(ring_buffer(node, channels * (left_context + right_context + 1)));
}

Amount sample_bytes(const Node& node) { return node.takes(Type::INT16) ? 2 : 4; }

void prepare_overlap_add(const Node& node) {
  const Amount count = slices(node.input(), 2);
  node.keep(count * node.size(kPointer));
  node.keep_each(count, last_dim(node.input()) * sample_bytes(node));
}

Amount fft_length(const Node& node) { return Settings(node).at(1); }

// KISS FFT's two headers, and its tables of complex numbers.
Amount fft_state(const Node& node) {
  const uint64_t half = fft_length(node).value / 2;
  const Amount numbers = Amount(half) + half + (half / 2);
  return node.size(kKissFftHeaders) + (numbers * 2 * sample_bytes(node));
}

void init_rfft(const Node& node) { node.keep(fft_state(node)); }
void prepare_rfft(const Node& node) { node.request_scratch(fft_length(node) * sample_bytes(node)); }

void init_irfft(const Node& node) {
  node.keep(fft_state(node) + (node.takes(Type::FLOAT32) ? node.size(kIrfftFloatState) : 0));
}

void init_filter_bank(const Node& node) {
  const Amount channels = Settings(node).at(0);
  node.keep((channels + 1) * sizeof(uint64_t));
}

void init_subtraction(const Node& node) {
  const Amount channels = Settings(node).at(4);
  node.keep(channels * sizeof(uint32_t));
}

struct CustomRow {
  std::string_view name;
  Needs needs;
};

constexpr CustomRow kCustomRows[] = {
    {"CIRCULAR_BUFFER", {.op_data = {8}}},
    {"SignalDelay", {.op_data = {.on_32_bit = 20, .on_64_bit = 32}, .prepare = prepare_delay}},
    {"SignalEnergy", {.op_data = {8}}},
    {"SignalFftAutoScale", {}},
    {"SignalFilterBank", {.op_data = {.on_32_bit = 36, .on_64_bit = 64}, .init = init_filter_bank}},
    {"SignalFilterBankLog", {.op_data = {8}}},
    {"SignalFilterBankSpectralSubtraction",
     {.op_data = {.on_32_bit = 44, .on_64_bit = 56}, .init = init_subtraction}},
    {"SignalFilterBankSquareRoot", {}},
    {"SignalFramer", {.op_data = {.on_32_bit = 28, .on_64_bit = 40}, .prepare = prepare_framer}},
    {"SignalIrfft", {.op_data = {.on_32_bit = 24, .on_64_bit = 32}, .init = init_irfft}},
    {"SignalOverlapAdd",
     {.op_data = {.on_32_bit = 24, .on_64_bit = 32}, .prepare = prepare_overlap_add}},
    {"SignalPCAN", {.op_data = {4}}},
    {"SignalRfft",
     {.op_data = {.on_32_bit = 32, .on_64_bit = 48}, .init = init_rfft, .prepare = prepare_rfft}},
    {"SignalStacker", {.op_data = {.on_32_bit = 36, .on_64_bit = 56}, .init = init_stacker}},
    {"SignalWindow", {.op_data = {8}}},
    {"TFLM_DECODE", {.prepare = prepare_decode}},
    {"TFLite_Detection_PostProcess",
     {.op_data = {112}, .borrows = inputs_only, .prepare = prepare_detection}},
    {"ethos-u", {.op_data = {12}, .borrows = first_input_only, .prepare = prepare_ethos_u}},
};

}  // namespace

const Needs* custom_needs(std::string_view name) {
  const auto* row = std::ranges::find(kCustomRows, name, &CustomRow::name);
  return row == std::end(kCustomRows) ? nullptr : &row->needs;
}

}  // namespace tfa::micro::arena
