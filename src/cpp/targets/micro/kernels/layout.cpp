// Ops that rearrange, join, split or pad whole tensors.
#include <algorithm>

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

// Some lists of another type, such as zeros, read the same.
Obstacle read_as_int32(const Node& n, size_t position) {
  const Slot slot = n.in(position);
  if (is(slot, kI32)) return {};
  const std::optional<Integers> meant = n.values(position);
  const Integers read = as_int32(slot);
  bool is_same = meant && meant->size() <= read.size();
  for (size_t i = 0; meant && is_same && i < meant->size(); ++i) is_same = (*meant)[i] == read[i];
  return is_same ? Obstacle{} : type_in(slot, kI32).wrong_values();
}

// Their options have room for 8 numbers.
Obstacle short_list(std::string_view option, size_t count) {
  return require(count <= 8, option, " has ", count, " entries, and the kernel takes at most 8");
}

Obstacle reshape_operands(const Node& n) {
  return first_of(
      {short_list("new_shape", view(n.options<fb::ReshapeOptions>().new_shape()).size()),
       holds_values(n.out(), n.in(0).elements())});
}

Obstacle squeeze_operands(const Node& n) {
  const Ints input = n.in(0).shape();
  const Ints axes = view(n.options<fb::SqueezeOptions>().squeeze_dims());
  if (Obstacle found =
          first_of({rank_within(n.in(0), 0, 8), short_list("squeeze_dims", axes.size())}))
    return found;
  uint32_t dropped = 0;
  for (const int64_t given : axes) {
    if (Obstacle found = is_axis(given, input.size())) return found;
    const size_t axis = given < 0 ? given + std::ssize(input) : given;
    if (input[axis] != 1)
      return {concat("axis ", given, " of ", Bracketed{input}, " must have size 1"),
              kBadOption.remedy};
    dropped |= 1U << axis;
  }
  Shape kept;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (axes.empty() ? input[axis] != 1 : (dropped >> axis & 1) == 0) kept.push_back(input[axis]);
  }
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    if (n.out().shape().at_or(axis, -1) < kept[axis]) return shape_is(n.out(), kept);
  }
  if (n.out().dense_bytes() == n.in(0).dense_bytes()) return {};
  return first_of({shape_is(n.out(), kept), keeps_type(n)}).on_invoke();
}

Obstacle expand_dims_operands(const Node& n) {
  constexpr size_t kAxis = 1;
  if (Obstacle found = first_of({is_stored_constant(n.in(kAxis)), rank_within(n.in(kAxis), 0, 1)}))
    return found;
  const Shape input(n.in(0).shape());
  const int64_t given = as_int32(n.in(kAxis))[0];
  if (Obstacle found = is_axis(given, input.size() + 1)) return found;
  const size_t axis = given < 0 ? given + std::ssize(input) + 1 : given;
  return shape_is(n.out(), input.part(0, axis) + Shape{1} + input.part(axis));
}

Obstacle transpose_operands(const Node& n) {
  const int64_t rank = std::ssize(n.in(0).shape());
  if (Obstacle found =
          first_of({rank_within(n.in(0), 0, 5), is_stored_constant(n.in(at::kPermutation)),
                    shape_is(n.in(at::kPermutation), {rank})}))
    return found;
  const Integers order = as_int32(n.in(at::kPermutation));
  for (int64_t i = 0; i < rank; ++i) {
    if (order[i] >= 0 && order[i] < rank) continue;
    return {concat(n.in(at::kPermutation).name, " holds ", order[i], ", and the kernel takes 0 to ",
                   rank - 1),
            kBadIndex.remedy};
  }
  return read_as_int32(n, at::kPermutation);
}

Obstacle concatenation_operands(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = first_of({is_present(n.in(i)), rank_within(n.in(i), 0, 6)})) return found;
  }
  return fuses_nothing(n.options<fb::ConcatenationOptions>().fused_activation_function());
}

Obstacle concatenation_scales(const Node& n) {
  if (!is(n.out(), kScaled)) return {};
  Obstacle found = int16_is_centred(n.out(), Reads::kFirst);
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    found = first_of(
        {found, int16_is_centred(n.in(i), Reads::kFirst),
         is(n.out(), kI8) ? scaled_alike(n.out(), n.in(i)) : copy_is_faithful(n.in(i), n.out())});
  }
  return found;
}

Obstacle pack_operands(const Node& n) {
  const int64_t count = n.options<fb::PackOptions>().values_count();
  for (int64_t i = 0; i < count; ++i) {
    if (!n.in(i).exists())
      return Obstacle{concat("values_count is ", count, ", and ", n.in(i).name, " is absent")}
          .aborts();
  }
  return {};
}

// Past its last output, the kernel writes to whichever tensor the file's next bytes name.
Obstacle unpack_operands(const Node& n) {
  const int64_t count = n.options<fb::UnpackOptions>().num();
  return require(count == std::ssize(n.op.outputs()), "num is ", count, ", and it has ",
                 n.op.outputs().size(), " outputs")
      .wrong_values();
}

constexpr size_t kSplitAxis = 0;
constexpr size_t kSplitInput = 1;
constexpr size_t kSplitVAxis = 2;

template <size_t kInput, size_t kAxis>
Obstacle split_operands(const Node& n) {
  return first_of({is_stored_constant(n.in(kAxis)),
                   is_axis(as_int32(n.in(kAxis))[0], n.in(kInput).rank()).on_invoke()});
}

template <size_t kInput>
Obstacle copies_to_each(const Node& n) {
  return first_among(n.op.outputs().size(),
                     [&](size_t i) { return copy_is_faithful(n.in(kInput), n.out(i)); });
}

Obstacle copies_from_each(const Node& n) {
  return each_input(n, [&](const Slot& input) { return copy_is_faithful(input, n.out()); });
}

Obstacle pad_types(const Node& n) {
  return first_of({keeps_type(n), types_match(n.in(0), n.in(at::kPadValue))});
}

Obstacle pad_operands(const Node& n) {
  const Ints input = n.in(0).shape();
  if (Obstacle found = first_of({rank_within(n.in(0), 0, 5), holds_values(n.in(at::kPadValue), 1),
                                 is_stored_constant(n.in(at::kPaddings)),
                                 holds_values(n.in(at::kPaddings), 2 * n.out().rank())})) {
    return found;
  }
  const Integers paddings = as_int32(n.in(at::kPaddings));
  Shape padded;
  for (size_t axis = 0; axis < n.out().rank(); ++axis) {
    padded.push_back(input.at_or(axis, 0) + paddings[2 * axis] + paddings[(2 * axis) + 1]);
  }
  Obstacle differs = shape_is(n.out(), padded);
  Obstacle misread = type_in(n.in(at::kPaddings), kI32);
  return differs && misread ? misread : differs;
}

Obstacle pad_scales(const Node& n) {
  if (!is(n.in(0), kI8)) return copies_values(n);
  return first_of({scaled_alike(n.out(), n.in(at::kPadValue)),
                   when(!n.in(at::kPadValue).exists() && is(n.out(), kI8),
                        zero_point_fits(n.out(), zero_point_of(n.out()))),
                   copies_values(n)});
}

Obstacle mirror_pad_types(const Node& n) {
  return first_of({assumes_type(n), type_in(n.in(at::kPaddings), kI32Or64).wrong_values()});
}

Obstacle mirror_pad_operands(const Node& n) {
  const Ints paddings = n.in(at::kPaddings).shape();
  const int64_t rank = std::ssize(n.in(0).shape());
  return paddings.size() == 2 && paddings[0] == rank ? Obstacle{}
                                                     : shape_is(n.in(at::kPaddings), {rank, 2});
}

Obstacle batch_block_operands(const Node& n) {
  const Integers block = as_int32(n.in(at::kBlockShape));
  const bool divides_by_zero = n.in(0).rank() == 4 && block.size() >= 2 && block[1] == 0;
  return first_of(
      {rank_within(n.in(0), 3, 4), rank_within(n.out(), 3, 4),
       when(divides_by_zero, first_of({type_in(n.in(at::kBlockShape), kI32),
                                       Obstacle{"its block's width is 0", kBadIndex.remedy}})
                                 .aborts()),
       read_as_int32(n, at::kBlockShape), read_as_int32(n, at::kMargins)});
}

// The kernel never sets the value that it pads with, so in a fresh arena that is a stored 0.
Obstacle batch_block_scales(const Node& n) {
  const bool pads =
      n.op.builtin() == Op::SPACE_TO_BATCH_ND && n.out().elements() > n.in(0).elements();
  const int64_t zero_point = is(n.out(), kI8) ? zero_point_of(n.out()) : 0;
  return first_of({copies_values(n),
                   require(!pads || (zero_point >= -1 && zero_point <= 1),
                           "the kernel pads with 0 instead of the zero point, ", zero_point)
                       .cured_by("Pad with a PAD before this op.")
                       .wrong_values(),
                   unless(!pads, "the kernel pads with a byte of the arena that nothing sets",
                          "Clear the arena before making the interpreter. A static array is "
                          "clear at start-up; memory from malloc or an earlier model is not.")
                       .wrong_values()
                       .only("unless the arena starts as zeros")});
}

template <typename Options>
Obstacle depth_block_operands(const Node& n) {
  return first_of(
      {rank_within(n.in(0), 4, 4),
       require(rewritten_shape(n).has_value(), "block_size is ", n.options<Options>().block_size(),
               ", which does not divide an input of shape ", Bracketed{n.in(0).shape()})
           .cured_by(kBadOption.remedy),
       rank_within(n.out(), 0, 4).aborts()});
}

Obstacle resize_operands(const Node& n) {
  return first_of({rank_within(n.in(0), 4, 4), rank_within(n.in(at::kNewSize), 1, 1),
                   is_stored_constant(n.in(at::kNewSize)), rank_within(n.out(), 0, 4).aborts()});
}

Obstacle bilinear_operands(const Node& n) {
  const auto& options = n.options<fb::ResizeBilinearOptions>();
  return first_of({resize_operands(n),
                   unless(!options.align_corners() || !options.half_pixel_centers(),
                          "align_corners and half_pixel_centers are both set", kBadOption.remedy)});
}

Obstacle nearest_operands(const Node& n) {
  return first_of({resize_operands(n), shape_is(n.in(at::kNewSize), {2})});
}

}  // namespace

KernelRows layout_kernels() {
  return {
      {.ops = {Op::RESHAPE},
       .inputs = {1, 2},
       .types = keeps_type,
       .operands = reshape_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::SQUEEZE},
       .types = assumes_type,
       .operands = squeeze_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::EXPAND_DIMS},
       .inputs = 2,
       .input_types = {kUsual, kI32},
       .types = assumes_type,
       .operands = expand_dims_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::TRANSPOSE},
       .inputs = 2,
       .input_types = {kUsual},
       .types = keeps_type,
       .operands = transpose_operands,
       .quantization = copies_values},
      {.ops = {Op::CONCATENATION},
       .inputs = {1, 10},
       .outputs = at_least(1),
       .input_types = {kUsual | kI32Or64 | kBool},
       .types = all_of_one_type,
       .operands = concatenation_operands,
       .quantization = concatenation_scales},
      {.ops = {Op::PACK},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .output_type = kUsual | kI32Or64,
       .types = assumes_type_of<0, 1>,
       .operands = pack_operands,
       .quantization = copies_from_each,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::UNPACK},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual | kI32},
       .types = assumes_type,
       .operands = unpack_operands,
       .quantization = copies_to_each<0>,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::SPLIT},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kAnyType, kUsual | kI32},
       .types = assumes_type_of<kSplitInput>,
       .operands = split_operands<kSplitInput, kSplitAxis>,
       .quantization = copies_to_each<kSplitInput>,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::SPLIT_V},
       .inputs = 3,
       .outputs = at_least(1),
       .input_types = {kUsual | kI32},
       .types = assumes_type,
       .operands = split_operands<0, kSplitVAxis>,
       .quantization = copies_to_each<0>,
       .shapes = Shapes::kTrustedAtAnyRank,
       .required = {"input", "axis"}},
      {.ops = {Op::PAD, Op::PADV2},
       .inputs = {2, 3},
       .input_types = {kUsual | kI32},
       .types = pad_types,
       .operands = pad_operands,
       .quantization = pad_scales},
      {.ops = {Op::MIRROR_PAD},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .output_type = kF32 | kI8,
       .types = mirror_pad_types,
       .operands = mirror_pad_operands,
       .quantization = copies_values,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::BATCH_TO_SPACE_ND, Op::SPACE_TO_BATCH_ND},
       .inputs = 3,
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .operands = batch_block_operands,
       .quantization = batch_block_scales},
      {.ops = {Op::DEPTH_TO_SPACE},
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .operands = depth_block_operands<fb::DepthToSpaceOptions>,
       .quantization = copies_values},
      {.ops = {Op::SPACE_TO_DEPTH},
       .input_types = {kF32 | kI8},
       .types = keeps_type,
       .operands = depth_block_operands<fb::SpaceToDepthOptions>,
       .quantization = copies_values},
      {.ops = {Op::RESIZE_BILINEAR},
       .inputs = 2,
       .input_types = {kAnyType, kI32},
       .output_type = kF32 | kI8,
       .types = assumes_type,
       .operands = bilinear_operands,
       .quantization = copies_values},
      {.ops = {Op::RESIZE_NEAREST_NEIGHBOR},
       .inputs = 2,
       .input_types = {kAnyType, kI32},
       .output_type = kUsual,
       .types = assumes_type,
       .operands = nearest_operands,
       .quantization = copies_values},
  };
}

}  // namespace tfa::micro
