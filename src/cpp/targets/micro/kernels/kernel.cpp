#include "targets/micro/kernels/kernel.h"

#include <algorithm>

#include "ops/infer/micro_shapes.h"

namespace tfa::micro {
namespace {

Obstacle blaming(const Slot& slot, std::string_view remedy, Obstacle obstacle) {
  obstacle.blames_output = slot.name.is_output;
  return std::move(obstacle).cured_by(remedy);
}

}  // namespace

const KernelTable& reference_kernels() {
  static const KernelTable table(
      all_rows({activation_kernels(), arithmetic_kernels(), control_kernels(), indexing_kernels(),
                layer_kernels(), layout_kernels(), sequence_kernels(), signal_kernels()}));
  return table;
}

std::string as_stored(const Slot& slot) {
  if (slot.has_unknown_shape()) return concat(slot.name, " has no stored shape, so it is a scalar");
  return concat(slot.name, " is stored with shape ", Bracketed{slot.shape()});
}

Obstacle shape_is(const Slot& slot, const Shape& shape) {
  return blaming(slot, kFixShapes,
                 require(!slot.exists() || Shape(slot.shape()) == shape, slot.name, " has shape ",
                         Bracketed{slot.shape()}, ", and must have ", shape));
}

Obstacle holds_values(const Slot& slot, uint64_t count) {
  return blaming(slot, kFixShapes,
                 require(!slot.exists() || slot.elements() == count, slot.name, " holds ",
                         slot.elements(), " values, and must hold ", count));
}

Obstacle same_shape(const Node& n) { return shape_is(n.out(), Shape(n.in(0).shape())); }

Obstacle is_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  return require(axis >= -count && axis < count, "axis ", axis,
                 " is not an axis of a tensor of rank ", rank)
      .cured_by(kBadIndex.remedy);
}

Integers as_int32(const Tensor& tensor) {
  return {Type::INT32, tensor.data().read(), tensor.data().size() / sizeof(int32_t)};
}

std::optional<Shape> rewritten_shape(const Node& n) {
  return micro_output_shape(n.op, Shape(n.in(0).shape()), Shape(n.in(1).shape()),
                            Shape(n.out().shape()));
}

double scale_in_use(const Tensor& tensor) {
  return has_scales_and_zero_points(tensor) ? scale_of(tensor) : 0;
}

Obstacle needs_scale_and_zero_point(const Slot& slot) {
  return blaming(slot, kQuantizeAgain,
                 require(!slot.exists() || has_scales_and_zero_points(slot), slot.name, " is ",
                         slot.type(), ", and lacks a scale or a zero point"));
}

Obstacle has_no_scale(const Slot& slot) {
  return blaming(slot, "Remove its quantization, or quantize the op to int8.",
                 require(!has_scales_and_zero_points(slot), slot.name,
                         " has a scale, and the kernel takes ", slot.type(), " only without one"));
}

Obstacle rescales(const Node& n) {
  for (const Slot& slot : {n.in(0), n.out()}) {
    if (!is(slot, kScaled) || scale_in_use(slot) != 0) continue;
    return Obstacle{concat(slot.name, " is ", slot.type(), ", and its scale is 0 or missing"),
                    kQuantizeAgain}
        .wrong_values();
  }
  return {};
}

Obstacle uses_first_scale(const Slot& slot) {
  const Quantization quantization = slot.quantization();
  const auto is_uniform = [](const auto& values) {
    return std::ranges::all_of(values, [&](auto value) { return value == values[0]; });
  };
  if (has_scales_and_zero_points(slot) && is_uniform(quantization.scales()) &&
      is_uniform(quantization.zero_points()))
    return {};
  return has_one_scale(slot).wrong_values();
}

Obstacle bias_is_read_as(const Slot& bias, Type type) {
  Obstacle found = type_in(bias, TypeSet(type));
  const bool is_harmless = found && bias.is_constant() &&
                           type_facts(bias.type()).bits >= type_facts(type).bits &&
                           all_zero(bias.data());
  return is_harmless ? Obstacle{} : std::move(found).wrong_values();
}

Obstacle below_one(double multiplier, std::string_view formula) {
  return require(multiplier > 0 && multiplier < 1, formula, " is ", static_cast<float>(multiplier),
                 ", and must be above 0 and below 1")
      .aborts();
}

Obstacle can_fuse(const Node& n, fb::ActivationFunctionType activation) {
  if (is_tanh_or_sign_bit(activation)) {
    return Obstacle{concat("the kernel skips the fused activation ",
                           std::string_view(fb::EnumNameActivationFunctionType(activation))),
                    "Make the activation an op of its own."}
        .wrong_values();
  }
  return when(is(n.out(), kScaled),
              activation_fits(n.out(), static_cast<float>(scale_in_use(n.out())), activation));
}

}  // namespace tfa::micro
