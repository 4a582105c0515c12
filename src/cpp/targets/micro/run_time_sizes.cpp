#include "targets/micro/run_time_sizes.h"

#include <optional>

namespace tfa::micro {
namespace {

// The position of an operand that sets the size of the op's output, and is not a constant.
std::optional<size_t> computed_size(const Node& n) {
  using enum fb::BuiltinOperator;
  const auto first_computed = [&](std::initializer_list<size_t> positions) {
    for (const size_t i : positions) {
      if (n.in(i).exists() && !n.in(i).is_constant()) return std::optional(i);
    }
    return std::optional<size_t>();
  };
  switch (n.op.builtin()) {
    case FILL:
    case TRANSPOSE_CONV: return first_computed({0});
    case BROADCAST_TO:
    case MIRROR_PAD:
    case PAD:
    case PADV2:
    case RESHAPE:
    case RESIZE_BILINEAR:
    case RESIZE_NEAREST_NEIGHBOR:
    case TILE: return first_computed({1});
    case SLICE: return first_computed({2});
    case STRIDED_SLICE: return first_computed({1, 2, 3});
    default: return std::nullopt;
  }
}

}  // namespace

Obstacle traced_to_run_time_size(const Node& n, Obstacle obstacle) {
  for (size_t i = 0; obstacle && i < n.op.inputs().size(); ++i) {
    const Slot input = n.in(i);
    const int32_t producer = n.around.links().producer(n.op.input(i));
    if (producer == kNoOp || (!input.is_dynamic() && input.rank() > 0)) continue;
    const Node source(n.around, producer);
    const std::optional<size_t> operand = computed_size(source);
    if (!operand) continue;
    obstacle.reason = concat("the ", source.op.code().printable_name, " that writes ", input.name,
                             " is sized at run time by ", source.in(*operand).name,
                             ", and only the placeholder shape ", Bracketed{input.shape()},
                             " is stored: ", obstacle.reason);
    obstacle.remedy =
        "Make that size a constant in the source model. In a loop whose slices change size, as a "
        "Keras LSTM's do, it cannot be one until the loop is unrolled.";
    break;
  }
  return obstacle;
}

}  // namespace tfa::micro
