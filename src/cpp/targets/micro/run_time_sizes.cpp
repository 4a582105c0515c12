#include "targets/micro/run_time_sizes.h"

#include <algorithm>
#include <optional>

namespace tfa::micro {
namespace {

// The position of an operand that sets the size of the op's output, and is not a constant.
std::optional<size_t> computed_size(const Node& n) {
  using enum fb::BuiltinOperator;
  const auto first_computed = [&](std::initializer_list<std::string_view> names) {
    for (size_t i = 0; !n.op.facts().operand_name(i).empty(); ++i) {
      if (std::ranges::count(names, n.op.facts().operand_name(i)) == 0) continue;
      if (n.in(i).exists() && !n.in(i).is_constant()) return std::optional(i);
    }
    return std::optional<size_t>();
  };
  switch (n.op.builtin()) {
    case BROADCAST_TO:
    case FILL:
    case RESHAPE: return first_computed({"shape"});
    case MIRROR_PAD:
    case PAD:
    case PADV2: return first_computed({"paddings"});
    case RESIZE_BILINEAR:
    case RESIZE_NEAREST_NEIGHBOR:
    case SLICE: return first_computed({"size"});
    case STRIDED_SLICE: return first_computed({"begin", "end", "strides"});
    case TILE: return first_computed({"multiples"});
    case TRANSPOSE_CONV: return first_computed({"output_shape"});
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
