#pragma once

#include <cstdint>
#include <string_view>

#include "schema/flat.h"
#include "schema/generated.h"

namespace tfa {

class Quantization {
 public:
  enum class Kind : uint8_t {
    kNone,
    kMinMax,  // a recorded range, but no scale
    kPerTensor,
    kPerChannel,
    kBlockwise,
    kMultiAxis,
    kCustom,
    kUnknown,
  };

  // Blockwise and multi-axis parameters, whose scales and zero points are other tensors.
  struct Blocks {
    int32_t scales = -1;
    int32_t zero_points = -1;
    int32_t size = 0;
    Ints shape;
    Ints axes;
  };

  explicit Quantization(const fb::QuantizationParameters* raw) : raw_(&or_empty(raw)) {}

  [[nodiscard]] Values<float> scales() const { return view(raw_->scale()); }
  [[nodiscard]] Values<int64_t> zero_points() const { return view(raw_->zero_point()); }
  [[nodiscard]] Values<float> min() const { return view(raw_->min()); }
  [[nodiscard]] Values<float> max() const { return view(raw_->max()); }
  [[nodiscard]] int32_t axis() const { return raw_->quantized_dimension(); }

  [[nodiscard]] Kind kind() const {
    switch (raw_->details_type()) {
      case fb::QuantizationDetails::NONE: break;
      case fb::QuantizationDetails::BlockwiseQuantization: return Kind::kBlockwise;
      case fb::QuantizationDetails::MultiAxisQuantization: return Kind::kMultiAxis;
      case fb::QuantizationDetails::CustomQuantization: return Kind::kCustom;
      default: return Kind::kUnknown;
    }
    if (const size_t count = scales().size(); count > 0) {
      return count == 1 ? Kind::kPerTensor : Kind::kPerChannel;
    }
    return min().empty() && max().empty() ? Kind::kNone : Kind::kMinMax;
  }

  [[nodiscard]] std::string_view kind_name() const {
    constexpr std::string_view kNames[] = {"none",      "min-max",    "per-tensor", "per-channel",
                                           "blockwise", "multi-axis", "custom",     "unknown"};
    return kNames[static_cast<size_t>(kind())];
  }

  // Whether stored values stand for other, real ones.
  [[nodiscard]] bool is_quantized() const { return kind() > Kind::kMinMax; }
  [[nodiscard]] bool has_blocks() const {
    return kind() == Kind::kBlockwise || kind() == Kind::kMultiAxis;
  }

  [[nodiscard]] Blocks blocks() const {
    if (const auto* b = raw_->details_as_BlockwiseQuantization()) {
      return {b->scales(), b->zero_points(), b->block_size(), view(b->block_shape()), {}};
    }
    if (const auto* m = raw_->details_as_MultiAxisQuantization()) {
      return {m->scales(), m->zero_points(), m->block_size(), {}, view(m->quantized_dimensions())};
    }
    return {};
  }

 private:
  const fb::QuantizationParameters* raw_;
};

}  // namespace tfa
