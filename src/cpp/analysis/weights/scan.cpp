#include "analysis/weights/scan.h"

#include <array>
#include <cmath>

#include "model/values/decode.h"
#include "model/values/elements.h"

namespace tfa {
namespace {

// Below this, scaling each value is quicker than scaling each run's sums.
constexpr uint64_t kShortestByteRun = 32;

template <typename T>
Bytes raw_bytes(std::span<T> values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
}

void mark_alive(const Scan& scan, uint64_t channel) {
  scan.alive[channel].store(true, std::memory_order_relaxed);
}

// `value(i)` is the value at `first + i`. A live channel nearly always shows in its first.
template <typename Value>
void find_alive(const Scan& scan, uint64_t first, size_t count, const Value& value) {
  if (scan.alive.empty()) return;
  uint64_t channel = scan.outputs.at(first);
  uint64_t run = scan.outputs.left_in_run(first);
  for (size_t i = 0; i < count; run = scan.outputs.run) {
    const size_t end = i + std::min<uint64_t>(run, count - i);
    if (!scan.alive[channel].load(std::memory_order_relaxed)) {
      while (i < end && value(i) == 0) ++i;
      if (i < end) mark_alive(scan, channel);
    }
    i = end;
    if (++channel == scan.outputs.count) channel = 0;
  }
}

// Two passes in doubles, for what the kernels cannot take.
template <typename Value>
Statistics one_by_one(size_t count, const Value& value) {
  Statistics result;
  for (size_t i = 0; i < count; ++i) {
    const double x = value(i);
    if (!std::isfinite(x)) {
      ++(std::isnan(x) ? result.nans : result.infinities);
      continue;
    }
    ++result.finite;
    result.zeros += x == 0 ? 1 : 0;
    result.mean += x;
    result.real.merge({x, x});
  }
  if (result.finite > 0) result.mean /= static_cast<double>(result.finite);
  for (size_t i = 0; i < count; ++i) {
    const double x = value(i);
    if (std::isfinite(x)) result.spread += (x - result.mean) * (x - result.mean);
  }
  return result;
}

Statistics of_wide_values(const Scan& scan, uint64_t first, size_t count) {
  const StoredValues& stored = scan.values.stored();
  const StoredValues::Run run = stored.run(first, count);
  const auto value = [&](size_t i) { return real_at(stored.type(), run.bytes, run.start + i); };
  find_alive(scan, first, count, value);
  return one_by_one(count, value);
}

Statistics of_floats(const Scan& scan, uint64_t first, Values<float> values) {
  const auto value = [&](size_t i) { return values[i]; };
  find_alive(scan, first, values.size(), value);
  const double pivot = values[0];
  const FloatSums sums = scan.kernels.floats(values.bytes(), pivot);
  if (!std::isfinite(sums.sum)) return one_by_one(values.size(), value);
  const double offset = sums.sum / static_cast<double>(values.size());
  Statistics result;
  result.finite = values.size();
  result.zeros = sums.zeros;
  result.mean = pivot + offset;
  result.spread = std::max(0.0, sums.squares - (sums.sum * offset));
  result.real = {sums.min, sums.max};
  return result;
}

Statistics of_any_type(const Scan& scan, uint64_t first, size_t count) {
  const StoredValues& stored = scan.values.stored();
  if (stored.type() == Type::FLOAT32) {
    const auto [bytes, start] = stored.run(first, count);
    return of_floats(scan, first, Values<float>(bytes.subspan(4 * start, 4 * count)));
  }
  if (type_facts(stored.type()).bits >= 32 && !is_scaled(scan.tensor)) {
    return of_wide_values(scan, first, count);
  }
  std::array<float, kMaxRun> buffer;
  const std::span<float> floats(buffer.data(), count);
  scan.values.read(first, floats);
  Statistics result = of_floats(scan, first, Values<float>(raw_bytes(floats)));
  if (has_levels(scan.tensor)) {
    const auto [bytes, start] = stored.run(first, count);
    decode_floats(stored.type(), bytes, start, floats);
    const FloatSums sums = scan.kernels.floats(raw_bytes(floats), 0);
    result.stored = {sums.min, sums.max};
  }
  return result;
}

// Integers of up to 8 bits with one scale for each long run. Their sums are exact, and scaled once.
class ByteScan {
 public:
  explicit ByteScan(const Scan& scan) : scan_(scan), type_(scan.tensor.type()) {
    const Quantization quantization = scan.tensor.quantization();
    fits_ = is_integer(type_) && type_facts(type_).bits <= 8 && !quantization.has_blocks();
    if (!fits_) return;
    if (is_scaled(scan.tensor)) {
      scales_ = quantization.scales();
      zero_points_ = quantization.zero_points();
    }
    if (scales_.size() > 1) {
      const auto axis = static_cast<size_t>(scan.tensor.rank() == 1 ? 0 : quantization.axis());
      scaled_ = Channels::along(scan.tensor, axis);
    }
    fits_ = std::min(scaled_.run, scan.outputs.run) >= kShortestByteRun;
  }

  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] uint64_t left_in_run(uint64_t position) const {
    return std::min(scaled_.left_in_run(position), scan_.outputs.left_in_run(position));
  }

  [[nodiscard]] Statistics read(uint64_t first, size_t count) const {
    const uint64_t channel = scaled_.at(first);
    const double scale = scales_.at_or(channel, 1);
    if (!std::isfinite(scale)) return of_any_type(scan_, first, count);
    const double shift = type_facts(type_).kind == TypeKind::kSigned ? 128 : 0;
    const double zero =
        shift + static_cast<double>(zero_points_.at_or(channel, zero_points_.back_or(0)));
    const double zero_byte = std::clamp(zero, 0.0, 255.0);
    const ByteSums sums =
        sum(first, count, static_cast<uint8_t>(shift), static_cast<uint8_t>(zero_byte));

    const double mean = sums.sum / static_cast<double>(count);
    const double low = (sums.min - zero) * scale;
    const double high = (sums.max - zero) * scale;
    Statistics result;
    result.finite = count;
    if (zero == zero_byte) result.zeros = sums.zeros;
    if (scale == 0) result.zeros = count;
    result.mean = (mean - zero) * scale;
    result.spread = std::max(0.0, sums.squares - (sums.sum * mean)) * scale * scale;
    result.real = {std::min(low, high), std::max(low, high)};
    result.stored = {sums.min - shift, sums.max - shift};
    if (!scan_.alive.empty() && result.zeros < count) mark_alive(scan_, scan_.outputs.at(first));
    return result;
  }

 private:
  [[nodiscard]] ByteSums sum(uint64_t first, size_t count, uint8_t flip, uint8_t zero) const {
    const auto [data, start] = scan_.values.stored().run(first, count);
    if (type_facts(type_).bits == 8) {
      return scan_.kernels.bytes(data.subspan(start, count), flip, zero);
    }
    std::array<int8_t, kMaxRun> buffer;
    const std::span<int8_t> unpacked(buffer.data(), count);
    unpack_integers(type_, data, start, unpacked);
    return scan_.kernels.bytes(raw_bytes(unpacked), flip, zero);
  }

  const Scan& scan_;
  Type type_;
  Values<float> scales_;
  Values<int64_t> zero_points_;
  Channels scaled_;
  bool fits_;
};

}  // namespace

// Chan's formula, which stays accurate when the mean is far larger than the deviation.
void Statistics::merge(const Statistics& other) {
  if (other.finite > 0) {
    const double share =
        static_cast<double>(other.finite) / static_cast<double>(finite + other.finite);
    const double gap = other.mean - mean;
    spread += other.spread + (static_cast<double>(finite) * share * gap * gap);
    mean += gap * share;
  }
  finite += other.finite;
  zeros += other.zeros;
  nans += other.nans;
  infinities += other.infinities;
  real.merge(other.real);
  stored.merge(other.stored);
}

Channels Channels::along(const Tensor& tensor, size_t axis) {
  const Ints shape = tensor.shape();
  return {static_cast<uint64_t>(shape[axis]),
          tensor.elements() / element_count(shape.first(axis + 1))};
}

Statistics Scan::read(uint64_t begin, uint64_t end) const {
  const ByteScan bytes(*this);
  Statistics total;
  while (begin < end) {
    size_t count = std::min<uint64_t>(end - begin, kMaxRun);
    if (bytes.fits()) count = std::min<uint64_t>(count, bytes.left_in_run(begin));
    total.merge(bytes.fits() ? bytes.read(begin, count) : of_any_type(*this, begin, count));
    begin += count;
  }
  return total;
}

}  // namespace tfa
