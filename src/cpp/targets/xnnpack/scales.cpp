#include "targets/xnnpack/scales.h"

#include <algorithm>
#include <cmath>

#include "targets/kit/scaling.h"

namespace tfa::xnnpack {
namespace {

// As bits, the positive finite FLOAT16 values run from 1 to just below infinity.
bool has_unusable_half(Bytes data) {
  constexpr uint16_t kLargest = 0x7BFF;
  uint16_t worst = 0;
  for (const uint16_t bits : Values<uint16_t>(data)) {
    worst = std::max(worst, static_cast<uint16_t>(bits - 1));
  }
  return worst >= kLargest;
}

Scales::Summary summarize(const Tensor& tensor) {
  Scales::Summary summary;
  for (const float scale : tensor.quantization().scales()) {
    summary.largest = std::max(summary.largest, scale);
    if (!summary.unusable && !(std::isnormal(scale) && scale > 0)) summary.unusable = scale;
  }
  const Values<int64_t> zero_points = tensor.quantization().zero_points();
  if (all_zero(zero_points.bytes())) return summary;
  for (const int64_t zero_point : zero_points) {
    if (zero_point == 0 || (zero_point == 8 && is(tensor, kI4))) continue;
    summary.channel_shift = zero_point;
    break;
  }
  return summary;
}

}  // namespace

Scales::Summary Scales::of(const Tensor& tensor) {
  const Quantization quantization = tensor.quantization();
  constexpr size_t kQuickerThanALookup = 64;
  if (quantization.scales().size() + quantization.zero_points().size() <= kQuickerThanALookup) {
    return summarize(tensor);
  }
  const auto [entry, is_new] = channels_.try_emplace(&tensor.raw());
  if (is_new) entry->second = summarize(tensor);
  return entry->second;
}

std::string Scales::block_fault(const Subgraph& graph, const Tensor& tensor) {
  if (tensor.quantization().kind() != Quantization::Kind::kBlockwise) {
    return "has scales along several axes";
  }
  if (!is(tensor, kI4)) return concat("has blocks of ", tensor.type(), ", and only INT4 will do");
  const Quantization::Blocks blocks = tensor.quantization().blocks();
  const Tensor scales = graph.tensor(blocks.scales);
  if (scales.elements() == 0 ||
      std::cmp_not_equal(tensor.elements() / scales.elements(), blocks.size)) {
    return concat("has ", scales.elements(), " scales for ", tensor.elements(),
                  " values in blocks of ", blocks.size);
  }
  // XNNPACK reads the scales as FLOAT16, whatever their type.
  const uint64_t stored = scales.data().size() / 2;
  const FileRange data = scales.data().first(std::min(stored, scales.elements()) * 2);
  const auto [entry, is_new] = has_bad_block_.try_emplace(&scales.raw(), false);
  if (is_new && data.size() <= block_bytes_left_) {
    block_bytes_left_ -= data.size();
    entry->second = !data.for_each_chunk([](Bytes chunk) { return !has_unusable_half(chunk); });
  }
  return entry->second ? "has a block whose scale is not a positive FLOAT16 number" : "";
}

std::string Scales::fault(const Subgraph& graph, const Tensor& tensor) {
  if (is(tensor, kF16Or32)) return {};
  if (!is(tensor, kQ8 | kI4 | kI2 | kI32)) return concat("has type ", tensor.type());
  if (tensor.quantization().has_blocks()) return block_fault(graph, tensor);
  const size_t count = scale_count(tensor);
  if (count == 0) return concat("is ", tensor.type(), " without a scale");
  if (count > 1 && is(tensor, kU8)) return "is UINT8 with a scale per channel";
  const Summary summary = of(tensor);
  if (summary.unusable) return concat("has a scale of ", *summary.unusable, ", not above 0");
  if (count > 1 || is(tensor, kI32)) {
    if (!summary.channel_shift) return {};
    return concat("has a zero point of ", *summary.channel_shift, ", and must have 0");
  }
  const int64_t zero_point = zero_point_of(tensor);
  if (is_value_of(tensor.type(), zero_point)) return {};
  return concat("has zero point ", zero_point, ", outside the range of ", tensor.type());
}

}  // namespace tfa::xnnpack
