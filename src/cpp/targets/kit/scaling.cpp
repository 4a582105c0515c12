#include "targets/kit/scaling.h"

#include <algorithm>
#include <cmath>

#include "model/values/elements.h"

namespace tfa {

bool is_value_of(Type type, int64_t value) {
  const int64_t count = int64_t{1} << type_facts(type).bits;
  const int64_t least = type == Type::UINT8 ? 0 : -count / 2;
  return value >= least && value < least + count;
}

Obstacle has_one_scale(const Slot& slot) {
  const size_t scales = slot.quantization().scales().size();
  return about(slot, scales == 1, kQuantizeAgain, " has ", scales, " scales, and must have one");
}

Obstacle scale_is(const Slot& slot, float scale, float tolerance) {
  return about(slot, std::abs(scale_of(slot) - scale) <= tolerance, kQuantizeAgain, " has scale ",
               scale_of(slot), ", and must have ", scale);
}

Obstacle zero_point_is(const Slot& slot, int64_t zero_point) {
  return about(slot, zero_point_of(slot) == zero_point, kQuantizeAgain, " has zero point ",
               zero_point_of(slot), ", and must have ", zero_point);
}

Obstacle scaled_alike(const Slot& reference, const Slot& slot) {
  return about(
      slot, !reference.exists() || quantized_alike(reference, slot),
      "Give both the same scale and zero point, with a QUANTIZE op where they must change.",
      " has scale ", scale_of(slot), " and zero point ", zero_point_of(slot), ", and must have ",
      scale_of(reference), " and ", zero_point_of(reference), " like ", reference.name);
}

Obstacle needs_scales(const Slot& slot) {
  const bool lacks_scale = slot.quantization().kind() <= Quantization::Kind::kMinMax;
  return require(!slot.exists() || (has_scales(slot) && !slot.quantization().has_blocks()),
                 slot.name, " is ", slot.type(), " with ",
                 std::string_view(lacks_scale ? "no scale" : "blocks"),
                 ", and needs a scale for the tensor or for each channel")
      .cured_by(kQuantizeAgain);
}

Obstacle has_positive_scale(const Slot& slot) {
  if (slot.quantization().has_blocks() && !has_scales(slot)) {
    return {concat(slot.name, " is quantized in blocks, and must have one scale"), kQuantizeAgain};
  }
  return first_of(
      {has_one_scale(slot), require(!slot.exists() || scale_of(slot) > 0, slot.name, " has scale ",
                                    scale_of(slot), ", and must have a positive one")
                                .cured_by(kQuantizeAgain)});
}

Obstacle is_centred(const Slot& slot, Reads reads) {
  const bool is_read = reads == Reads::kSole ? scale_count(slot) == 1 : has_scales(slot);
  return is_read ? zero_point_is(slot, 0) : Obstacle{};
}

Obstacle int16_is_centred(const Slot& slot, Reads reads) {
  return is(slot, kI16) ? is_centred(slot, reads) : Obstacle{};
}

Obstacle is_centred_throughout(const Slot& slot) {
  // Any number of ops may share the tensor, so the look is a short one.
  constexpr size_t kMostChannels = 4096;
  const Quantization quantization = slot.quantization();
  const size_t count = std::min(scale_count(slot), kMostChannels);
  for (size_t i = 0; i < count; ++i) {
    if (const int64_t found = quantization.zero_points().at_or(i, 0); found != 0)
      return {concat(slot.name, " has zero point ", found, ", and must have 0"), kQuantizeAgain};
  }
  return {};
}

Obstacle zero_point_fits(const Slot& slot, int64_t zero_point) {
  return require(!is(slot, kQuantized) || is_value_of(slot.type(), zero_point), slot.name,
                 " has zero point ", zero_point, ", which is no ", slot.type(), " value")
      .cured_by(kQuantizeAgain);
}

bool range_applies(fb::ActivationFunctionType activation, const Tensor& output) {
  using enum fb::ActivationFunctionType;
  if (activation == NONE) return true;
  if (!is(output, kQuantized) || !has_scales(output)) return false;
  const double steps = is(output, kI16) ? 0x1p16 : 0x1p8;
  const double first =
      (is(output, kU8) ? 0 : -steps / 2) - static_cast<double>(zero_point_of(output));
  // Half a step inwards, since the limits are rounded.
  const double least = (first + 0.5) * scale_of(output);
  const double most = (first + steps - 1.5) * scale_of(output);
  const auto within = [&](double low, double high) { return least >= low && most <= high; };
  return (activation == RELU && least >= 0) || (activation == RELU6 && within(0, 6)) ||
         (activation == RELU_N1_TO_1 && within(-1, 1));
}

Obstacle activation_fits(const Slot& output, float scale, fb::ActivationFunctionType activation) {
  using enum fb::ActivationFunctionType;
  if (activation != RELU && activation != RELU6 && activation != RELU_N1_TO_1) return {};
  const float limit = activation == RELU6 ? 6.0F : activation == RELU ? 0.0F : 1.0F;
  return require(scale != 0 && std::abs(limit / scale) <= 0x1p31F, output.name, " has scale ",
                 scale, ", in which the limits of the fused activation do not fit 32 bits")
      .cured_by(kQuantizeAgain);
}

Obstacle if_values_drift(Obstacle mismatch, const Slot& from, const Slot& to, int sign) {
  const auto has_one = [](const Slot& slot) {
    return is(slot, kQ8 | kI16) && slot.quantization().scales().size() == 1;
  };
  if (!mismatch || !has_one(from) || !has_one(to)) return {};
  constexpr uint64_t kSamples = 256;
  const double step = is(from, kI16) ? 256 : 1;
  const double least = is(from, kU8) ? 0 : -128 * step;
  // A constant is judged by the values that it holds, and any other tensor by all that it can.
  const uint64_t held = stored_elements(from.type(), from.data());
  uint64_t drifted = 0;
  for (uint64_t i = 0; i < kSamples; ++i) {
    const double stored = held > 0 ? real_at(from.type(), from.data(), i * held / kSamples)
                                   : least + (static_cast<double>(i) * step);
    const double real = sign * (stored - static_cast<double>(zero_point_of(from))) * scale_of(from);
    const double due = std::round(real / scale_of(to)) + static_cast<double>(zero_point_of(to));
    const double error = std::clamp(due, least, least + (256 * step) - 1) - (sign * stored);
    if (!(std::abs(error) <= step)) ++drifted;
  }
  if (drifted == 0) return {};
  mismatch.is_conditional = drifted <= kSamples / 2;
  return std::move(mismatch).wrong_values();
}

}  // namespace tfa
