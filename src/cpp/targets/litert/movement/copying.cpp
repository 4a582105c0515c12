// Kernels that reshape, slice, join, pad or resize.
#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "targets/kit/positions.h"
#include "targets/litert/movement/movement.h"

namespace tfa::litert::movement {
namespace {

constexpr size_t kMostAxes = 8;
constexpr size_t kMostPaddedAxes = 5;

Obstacle option_fits(std::string_view option, size_t count) {
  return require(count <= kMostAxes, "its ", option, " has ", count,
                 " values, and the kernel takes at most ", kMostAxes)
      .cured_by("Reshape around this op in the source model, to a rank that the kernel takes.");
}

// For an operand that the kernel reads as INT32 whatever its type, and refuses beyond `largest`.
Obstacle read_as_small_int32(const Slot& slot, uint64_t largest) {
  const Bytes data = slot.data().first(kHeadBytes).read();
  for (size_t i = 0;
       i < std::min<uint64_t>(slot.elements(), 2 * kMostAxes) && 4 * i + 2 <= data.size(); ++i) {
    // Where the data ends within a value, its low half is enough to tell.
    const int64_t read = 4 * i + 4 <= data.size() ? integer_at(Type::INT32, data, i)
                                                  : integer_at(Type::INT16, data, 2 * i);
    if (std::cmp_greater(std::abs(read), largest)) return type_in(slot, kI32);
  }
  return read_as_int32(slot);
}

Obstacle keeps_quantization(const Node& n) {
  return when(is(n.in(0), kQuantized),
              first_of({same_parameters(n.in(0), n.out()), int16_is_centred(n.in(0))}));
}

// Two ways to give a shape that XNNPACK alone understands.
Obstacle new_shape_is_plain(const Node& n, Ints option) {
  const Slot new_shape = n.in(at::kNewShape);
  if (!n.in(0).is_shape_known || !n.out().is_shape_known || n.in(0).elements() == 0) return {};
  const bool has_tensor = new_shape.exists() && is(new_shape, kI32);
  if (has_tensor && new_shape.rank() != 1 && option.empty() && n.in(0).elements() > 1)
    return rank_within(new_shape, 1, 1).cured_by("Give the new shape as a vector.");
  bool has_zero = option.size() > 1 && std::ranges::count(option, 0) > 0;
  if (has_tensor && new_shape.rank() == 1) {
    has_zero = false;
    for (const int64_t size : n.values(at::kNewShape).value_or(Integers()))
      has_zero = has_zero || size == 0;
  }
  return require(!has_zero, "its new shape has a size of 0, and its input ",
                 Bracketed{n.in(0).shape()}, " is not empty")
      .cured_by("Put -1 for the size that varies.");
}

Obstacle reshape(const Node& n) {
  const Ints option = view(n.options<fb::ReshapeOptions>().new_shape());
  if (Obstacle found = option_fits("new_shape", option.size())) return found;
  return first_of(
      {new_shape_is_plain(n, option), taken_as_one_type(n.in(0), n.out()), copies_values(n)});
}

Obstacle squeeze(const Node& n) {
  const bool keeps_width = type_facts(n.in(0).type()).bits == type_facts(n.out().type()).bits;
  return first_of(
      {rank_within(n.in(0), 0, kMostAxes),
       option_fits("squeeze_dims", view(n.options<fb::SqueezeOptions>().squeeze_dims()).size()),
       keeps_width || n.in(0).elements() == 0 ? taken_as_one_type(n.in(0), n.out())
                                              : keeps_type(n).on_invoke(),
       copies_values(n)});
}

Obstacle expand_dims(const Node& n) {
  return first_of({same_parameters(n.in(0), n.out()), int16_is_centred(n.in(0))});
}

Obstacle names_each_axis_once(const Node& n) {
  const size_t rank = n.in(0).rank();
  if (!n.in(0).is_shape_known || rank > kMostAxes || n.in(at::kPermutation).elements() != rank)
    return {};
  const std::optional<Integers> order = n.values(at::kPermutation);
  if (!order) return {};
  uint32_t seen = 0;
  for (const int64_t axis : *order)
    seen |= 1U << (static_cast<uint64_t>(axis < 0 ? axis + std::ssize(*order) : axis) % kMostAxes);
  return require(std::cmp_equal(std::popcount(seen), rank), n.in(at::kPermutation).name, " ",
                 *order, " names an axis twice")
      .cured_by("Name each axis once in the permutation.")
      .wrong_values();
}

Obstacle transpose(const Node& n) {
  return first_of({rank_within(n.in(0), 0, kMostAxes), keeps_type(n),
                   rank_within(n.in(at::kPermutation), 1, 1),
                   type_in(n.in(0), kUpTo64Bits | kI4 | kU4).on_invoke(),
                   read_as_small_int32(n.in(at::kPermutation), kMostAxes), names_each_axis_once(n),
                   copies_values(n)});
}

Obstacle reverses_adjacent_axes(const Node& n) {
  if (!n.in(0).is_shape_known || n.in(at::kAxes).elements() > kMostAxes) return {};
  const Integers given = n.values(at::kAxes).value_or(Integers());
  std::vector<int64_t> axes;
  for (const int64_t axis : given)
    axes.push_back(axis < 0 ? axis + static_cast<int64_t>(n.in(0).rank()) : axis);
  std::ranges::sort(axes);
  const auto has_gap = [](int64_t a, int64_t b) { return a == b || a + 1 != b; };
  return require(std::ranges::adjacent_find(axes, has_gap) == axes.end(), "it reverses axes ",
                 given, ", and the kernel takes only adjacent ones")
      .cured_by("Reverse one axis at a time.")
      .on_invoke();
}

Obstacle reverse(const Node& n) {
  return first_of({rank_within(n.in(0), 0, kMostAxes), keeps_type(n), reverses_adjacent_axes(n),
                   copies_values(n)});
}

Obstacle plain_copy(const Node& n) { return first_of({keeps_type(n), copies_values(n)}); }

Obstacle tile(const Node& n) {
  return first_of({plain_copy(n), type_in(n.in(0), kUpTo64Bits | kText).on_invoke()});
}

Obstacle slice_fits(const Node& n) {
  const Ints input = n.in(0).shape();
  if (!n.in(0).is_shape_known || n.in(at::kBegin).elements() != input.size()) return {};
  const std::optional<Integers> begin = n.values(at::kBegin);
  const std::optional<Integers> size = n.values(at::kSize);
  if (!begin || !size) return {};
  return first_among(input.size(), [&](size_t axis) {
    const int64_t start = (*begin)[axis];
    return require(start >= 0 && start <= input[axis] && (*size)[axis] <= input[axis] - start,
                   "a slice of size ", *size, " from ", *begin, " does not fit in its input ",
                   Bracketed{input})
        .cured_by("Keep the slice within its input in the source model, and convert it again.");
  });
}

// The kernel does not resize an output that has a static shape in the file.
Obstacle slice_is_as_stored(const Node& n) {
  const Tensor stored(n.out().raw(), n.out().buffer());
  return require(stored.rank() == 0 || stored.is_dynamic() || stored.shape() == n.out().shape(),
                 "the slice has shape ", Bracketed{n.out().shape()},
                 ", and its output is fixed at ", Bracketed{stored.shape()})
      .cured_by("Convert the model again for this input size, or with dynamic shapes.");
}

Obstacle slice(const Node& n) {
  return first_of({input_count_is(n, 3), plain_copy(n),
                   types_match(n.in(at::kBegin), n.in(at::kSize)), slice_fits(n),
                   slice_is_as_stored(n), type_in(n.in(0), kUpTo64Bits | kI4 | kText).on_invoke()});
}

Obstacle strided_slice(const Node& n) {
  constexpr size_t kMostEntries = 31;
  return first_of(
      {input_count_is(n, 4), plain_copy(n),
       require(!n.in(at::kBegin).is_shape_known || n.in(at::kBegin).elements() <= kMostEntries,
               n.in(at::kBegin).name, " has ", n.in(at::kBegin).elements(),
               " values, and the kernel takes at most ", kMostEntries),
       type_in(n.in(0), kUpTo64Bits | kText).on_invoke()});
}

Obstacle dynamic_update_slice(const Node& n) {
  return first_of({types_match(n.in(0), n.in(at::kUpdate)),
                   rank_within(n.in(0), 0, kMostAxes).on_invoke(),
                   type_in(n.in(0), kUpTo64Bits | kC128 | kI4).on_invoke(), copies_values(n),
                   copy_is_faithful(n.in(at::kUpdate), n.out())});
}

Obstacle concatenation(const Node& n) {
  const size_t count = n.op.inputs().size();
  const auto activation = n.options<fb::ConcatenationOptions>().fused_activation_function();
  if (Obstacle found = fuses_nothing(activation)) return found;
  if (n.in(0).is_shape_known && n.in(0).rank() == 0) {
    return first_among(
        count, [&](size_t i) { return when(!n.is_fixed(i), rank_within(n.in(i), 1, SIZE_MAX)); });
  }
  // UINT8 alone is rescaled.
  return first_of({all_inputs_match(n), keeps_type(n), int16_is_centred(n.out()),
                   first_among(count,
                               [&](size_t i) {
                                 return is(n.out(), kI8) ? same_parameters(n.out(), n.in(i))
                                                         : int16_is_centred(n.in(i));
                               }),
                   first_among(is(n.out(), kI16) ? count : 0,
                               [&](size_t i) { return copy_is_faithful(n.in(i), n.out()); })});
}

Obstacle alike(const Slot& reference, const Slot& slot) {
  return first_of({types_match(reference, slot), same_parameters(reference, slot)});
}

Obstacle pack(const Node& n) {
  return first_of({each_input(n, [&](const Slot& part) { return alike(n.in(0), part); }),
                   alike(n.in(0), n.out())});
}

Obstacle unpack(const Node& n) {
  return first_of(
      {require(!n.in(0).is_shape_known || n.in(0).elements() > 0, "its input ",
               Bracketed{n.in(0).shape()}, " is empty, and the kernel needs values"),
       first_among(n.op.outputs().size(), [&](size_t o) { return alike(n.in(0), n.out(o)); })});
}

Obstacle split(const Node& n) {
  const bool has_sizes = n.op.builtin() == Op::SPLIT_V;
  const Slot axis = n.in(has_sizes ? 2 : 0);
  const Slot whole = n.in(has_sizes ? 0 : 1);
  return first_of({read_as_small_int32(axis, kMaxRank),
                   first_among(n.op.outputs().size(),
                               [&](size_t o) { return copy_is_faithful(whole, n.out(o)); })});
}

Obstacle padding_value_fits(const Node& n) {
  const Slot input = n.in(0);
  if (!is(input, kU8) && !(is(input, kQuantized) && is_quantized(input))) return {};
  if (n.in(at::kPadValue).exists()) return same_parameters(n.out(), n.in(at::kPadValue));
  return zero_point_fits(n.out(), zero_point_of(n.out()));
}

Obstacle pad(const Node& n) {
  return first_of({plain_copy(n), types_match(n.in(0), n.in(at::kPadValue)),
                   rank_within(n.in(0), 0, kMostPaddedAxes),
                   type_in(n.in(0), kF16Or32 | kBf16 | kQ8 | kI16 | kI32Or64 | kBool).on_invoke(),
                   padding_value_fits(n).on_invoke()});
}

Obstacle mirror_pad(const Node& n) {
  return first_of({keeps_type(n),
                   unless(n.op.has_options_table(),
                          "it has no options, and the kernel needs its mode", kExportAgain),
                   keeps_quantization(n), type_in(n.in(0), kUpTo64Bits).on_invoke()});
}

// ai-edge-litert 2.4.1 misses a 0 on the last axis, and then crashes or not by chance.
Obstacle dilations_are_positive(const Node& n) {
  const Integers dilations = n.values(at::kDilations).value_or(Integers());
  for (const int64_t dilation : dilations) {
    if (dilation != 0) continue;
    return {concat(n.in(at::kDilations).name, " is ", dilations, ", and each must be at least 1"),
            "Give an axis that is not dilated a 1."};
  }
  return {};
}

Obstacle dilate(const Node& n) {
  return first_of({plain_copy(n), types_match(n.in(0), n.in(at::kPadValue)),
                   type_in(n.in(at::kDilations), kI32).on_invoke(),
                   dilations_are_positive(n).on_invoke()});
}

Obstacle resize_bilinear(const Node& n) {
  const auto& options = n.options<fb::ResizeBilinearOptions>();
  return first_of(
      {unless(
           !n.is_fixed(at::kNewSize) || !options.align_corners() || !options.half_pixel_centers(),
           "it sets both align_corners and half_pixel_centers", "Set at most one of the two."),
       type_in(n.in(0), kF32 | kQ8 | kI16).on_invoke(), copies_values(n)});
}

Obstacle resize_nearest(const Node& n) {
  return first_of({type_in(n.in(0), kUpTo32Bits).on_invoke(), copies_values(n)});
}

Obstacle space_and_batch(const Node& n) {
  const Slot block_shape = n.in(at::kBlockShape);
  const bool crops = n.op.builtin() == Op::BATCH_TO_SPACE_ND && n.in(0).is_shape_known;
  const uint64_t largest_margin = crops ? n.in(0).elements() : UINT64_MAX;
  // Read as INT32, such a block holds 0 or a huge size.
  const bool is_garbled = is_float(block_shape.type()) || block_shape.elements() > 1;
  return first_of({rank_within(n.in(0), 3, 4), keeps_type(n), keeps_quantization(n),
                   type_in(n.in(0), kUpTo64Bits).on_invoke(),
                   when(is_garbled, type_in(block_shape, kI32)), read_as_int32(block_shape),
                   read_as_small_int32(n.in(at::kMargins), largest_margin)});
}

}  // namespace

DemandRows copying_demands() {
  constexpr TypeSet kHalves = kF16 | kBf16;
  constexpr TypeSet kSplit = kF32 | kQ8 | kI16 | kI32Or64;
  // clang-format off
  return {
      {.ops = {Op::RESHAPE}, .check = reshape},
      {.ops = {Op::SQUEEZE}, .check = squeeze},
      {.ops = {Op::EXPAND_DIMS}, .inputs = {kAnyType, kI32Or64}, .check = expand_dims},
      {.ops = {Op::TRANSPOSE}, .check = transpose},
      {.ops = {Op::REVERSE_V2}, .inputs = {kSplit | kHalves | kBool, kI32}, .check = reverse},
      {.ops = {Op::REVERSE_SEQUENCE}, .inputs = {kF32 | kU8 | kI16 | kI32Or64, kI32Or64},
       .check = plain_copy},
      {.ops = {Op::TILE}, .inputs = {kAnyType, kI32Or64}, .check = tile},
      {.ops = {Op::BROADCAST_TO}, .inputs = {kUpTo64Bits | kC128 | kI4 | kU4 | kI2, kI32Or64},
       .check = plain_copy},
      {.ops = {Op::SLICE}, .inputs = {kAnyType, kI32Or64, kI32Or64}, .check = slice},
      {.ops = {Op::STRIDED_SLICE}, .inputs = {kAnyType, kI32, kI32, kI32}, .check = strided_slice},
      {.ops = {Op::DYNAMIC_UPDATE_SLICE}, .inputs = {kAnyType, kAnyType, kI32Or64},
       .check = dynamic_update_slice},
      {.ops = {Op::CONCATENATION}, .inputs = {kSplit | kHalves | kBool | kU32 | kI4},
       .check = concatenation},
      {.ops = {Op::PACK}, .inputs = {kSplit | kU32}, .check = pack},
      {.ops = {Op::UNPACK}, .inputs = {kF32 | kHalves | kQ8 | kI16 | kI32 | kBool},
       .check = unpack},
      {.ops = {Op::SPLIT}, .inputs = {kAnyType, kSplit}, .check = split},
      {.ops = {Op::SPLIT_V}, .inputs = {kSplit, kI32Or64}, .check = split},
      {.ops = {Op::PAD, Op::PADV2}, .inputs = {kAnyType, kI8 | kI16 | kI32Or64 | kBool},
       .check = pad},
      {.ops = {Op::MIRROR_PAD}, .inputs = {kAnyType, kI32Or64}, .check = mirror_pad},
      {.ops = {Op::DILATE}, .inputs = {kUpTo64Bits | kC128 | kI4 | kU4 | kI2}, .check = dilate},
      {.ops = {Op::RESIZE_BILINEAR}, .inputs = {kAnyType, kI32}, .check = resize_bilinear},
      {.ops = {Op::RESIZE_NEAREST_NEIGHBOR}, .inputs = {kAnyType, kI32}, .check = resize_nearest},
      {.ops = {Op::SPACE_TO_DEPTH, Op::DEPTH_TO_SPACE}, .inputs = {kF32 | kQ8 | kI32Or64},
       .check = plain_copy},
      {.ops = {Op::SPACE_TO_BATCH_ND, Op::BATCH_TO_SPACE_ND}, .check = space_and_batch},
  };
  // clang-format on
}

}  // namespace tfa::litert::movement
