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
  return first_of({shape_is(n.out(), kept), same_type<0>(n)}).on_invoke();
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
  constexpr size_t kPermutation = 1;
  const int64_t rank = std::ssize(n.in(0).shape());
  if (Obstacle found = first_of({rank_within(n.in(0), 0, 5), is_stored_constant(n.in(kPermutation)),
                                 shape_is(n.in(kPermutation), {rank})}))
    return found;
  const Integers order = as_int32(n.in(kPermutation));
  for (int64_t i = 0; i < rank; ++i) {
    if (order[i] >= 0 && order[i] < rank) continue;
    return {concat(n.in(kPermutation).name, " holds ", order[i], ", and the kernel takes 0 to ",
                   rank - 1),
            kBadIndex.remedy};
  }
  return read_as_int32(n, kPermutation);
}

Obstacle concatenation_types(const Node& n) {
  for (size_t i = 1; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = types_match(n.in(0), n.in(i))) return found;
  }
  return same_type<0>(n);
}

Obstacle concatenation_operands(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = first_of({is_present(n.in(i)), rank_within(n.in(i), 0, 6)})) return found;
  }
  return unless(n.options<fb::ConcatenationOptions>().fused_activation_function() ==
                    fb::ActivationFunctionType::NONE,
                "the kernel takes no fused activation", "Make the activation an op of its own.");
}

Obstacle concatenation_scales(const Node& n) {
  if (!is(n.out(), kScaled)) return {};
  Obstacle found = is_symmetric(n.out());
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    found = first_of(
        {found, is_symmetric(n.in(i)),
         is(n.out(), kI8) ? scaled_alike(n.out(), n.in(i)) : copies_between(n.in(i), n.out())});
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
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    if (Obstacle found = copies_between(n.in(kInput), n.out(i))) return found;
  }
  return {};
}

Obstacle copies_from_each(const Node& n) {
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (Obstacle found = copies_between(n.in(i), n.out())) return found;
  }
  return {};
}

Obstacle pad_types(const Node& n) {
  constexpr size_t kValue = 2;
  return first_of({same_type<0>(n), types_match(n.in(0), n.in(kValue))});
}

Obstacle pad_operands(const Node& n) {
  constexpr size_t kPaddings = 1;
  constexpr size_t kValue = 2;
  const Ints input = n.in(0).shape();
  if (Obstacle found = first_of({rank_within(n.in(0), 0, 5), holds_values(n.in(kValue), 1),
                                 is_stored_constant(n.in(kPaddings)),
                                 holds_values(n.in(kPaddings), 2 * n.out().rank())})) {
    return found;
  }
  const Integers paddings = as_int32(n.in(kPaddings));
  Shape padded;
  for (size_t axis = 0; axis < n.out().rank(); ++axis) {
    padded.push_back(input.at_or(axis, 0) + paddings[2 * axis] + paddings[(2 * axis) + 1]);
  }
  Obstacle differs = shape_is(n.out(), padded);
  Obstacle misread = type_in(n.in(kPaddings), kI32);
  return differs && misread ? misread : differs;
}

Obstacle pad_scales(const Node& n) {
  constexpr size_t kValue = 2;
  if (!is(n.in(0), kI8)) return copies_values(n);
  const int64_t zero_point = zero_point_of(n.out());
  return first_of(
      {scaled_alike(n.out(), n.in(kValue)),
       require(n.in(kValue).exists() || (zero_point >= INT8_MIN && zero_point <= INT8_MAX),
               n.out().name, " has zero point ", zero_point, ", which is out of range"),
       copies_values(n)});
}

Obstacle mirror_pad_types(const Node& n) {
  constexpr size_t kPaddings = 1;
  return first_of({assumed_type<0>(n), type_in(n.in(kPaddings), kI32Or64).wrong_values()});
}

Obstacle mirror_pad_operands(const Node& n) {
  constexpr size_t kPaddings = 1;
  const Ints paddings = n.in(kPaddings).shape();
  const int64_t rank = std::ssize(n.in(0).shape());
  return paddings.size() == 2 && paddings[0] == rank ? Obstacle{}
                                                     : shape_is(n.in(kPaddings), {rank, 2});
}

Obstacle batch_block_operands(const Node& n) {
  constexpr size_t kBlockShape = 1;
  constexpr size_t kCropsOrPaddings = 2;
  const Integers block = as_int32(n.in(kBlockShape));
  const bool divides_by_zero = n.in(0).rank() == 4 && block.size() >= 2 && block[1] == 0;
  return first_of(
      {rank_within(n.in(0), 3, 4), rank_within(n.out(), 3, 4),
       when(divides_by_zero, first_of({type_in(n.in(kBlockShape), kI32),
                                       Obstacle{"its block's width is 0", kBadIndex.remedy}})
                                 .aborts()),
       read_as_int32(n, kBlockShape), read_as_int32(n, kCropsOrPaddings)});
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
  constexpr size_t kSize = 1;
  return first_of({rank_within(n.in(0), 4, 4), rank_within(n.in(kSize), 1, 1),
                   is_stored_constant(n.in(kSize)), rank_within(n.out(), 0, 4).aborts()});
}

Obstacle bilinear_operands(const Node& n) {
  const auto& options = n.options<fb::ResizeBilinearOptions>();
  return first_of({resize_operands(n),
                   unless(!options.align_corners() || !options.half_pixel_centers(),
                          "align_corners and half_pixel_centers are both set", kBadOption.remedy)});
}

Obstacle nearest_operands(const Node& n) {
  constexpr size_t kSize = 1;
  return first_of({resize_operands(n), shape_is(n.in(kSize), {2})});
}

}  // namespace

KernelRows layout_kernels() {
  return {
      {.ops = {Op::RESHAPE},
       .inputs = {1, 2},
       .types = same_type<0>,
       .operands = reshape_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::SQUEEZE},
       .types = assumed_type<0>,
       .operands = squeeze_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::EXPAND_DIMS},
       .inputs = 2,
       .input_types = {kUsual, kI32},
       .types = assumed_type<0>,
       .operands = expand_dims_operands,
       .quantization = copies_values,
       .shapes = Shapes::kChecked},
      {.ops = {Op::TRANSPOSE},
       .inputs = 2,
       .input_types = {kUsual},
       .types = same_type<0>,
       .operands = transpose_operands,
       .quantization = copies_values},
      {.ops = {Op::CONCATENATION},
       .inputs = {1, 10},
       .outputs = at_least(1),
       .input_types = {kUsual | kI32Or64 | kBool},
       .types = concatenation_types,
       .operands = concatenation_operands,
       .quantization = concatenation_scales},
      {.ops = {Op::PACK},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .output_type = kUsual | kI32Or64,
       .types = assumed_type<0, 1>,
       .operands = pack_operands,
       .quantization = copies_from_each,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::UNPACK},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .input_types = {kUsual | kI32},
       .types = assumed_type<0>,
       .operands = unpack_operands,
       .quantization = copies_to_each<0>,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::SPLIT},
       .inputs = at_least(2),
       .outputs = at_least(1),
       .input_types = {kAnyType, kUsual | kI32},
       .types = assumed_type<kSplitInput>,
       .operands = split_operands<kSplitInput, kSplitAxis>,
       .quantization = copies_to_each<kSplitInput>,
       .shapes = Shapes::kTrustedAtAnyRank},
      {.ops = {Op::SPLIT_V},
       .inputs = 3,
       .outputs = at_least(1),
       .input_types = {kUsual | kI32},
       .types = assumed_type<0>,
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
       .types = same_type<0>,
       .operands = batch_block_operands,
       .quantization = copies_values},
      {.ops = {Op::DEPTH_TO_SPACE},
       .input_types = {kF32 | kI8},
       .types = same_type<0>,
       .operands = depth_block_operands<fb::DepthToSpaceOptions>,
       .quantization = copies_values},
      {.ops = {Op::SPACE_TO_DEPTH},
       .input_types = {kF32 | kI8},
       .types = same_type<0>,
       .operands = depth_block_operands<fb::SpaceToDepthOptions>,
       .quantization = copies_values},
      {.ops = {Op::RESIZE_BILINEAR},
       .inputs = 2,
       .input_types = {kAnyType, kI32},
       .output_type = kF32 | kI8,
       .types = assumed_type<0>,
       .operands = bilinear_operands,
       .quantization = copies_values},
      {.ops = {Op::RESIZE_NEAREST_NEIGHBOR},
       .inputs = 2,
       .input_types = {kAnyType, kI32},
       .output_type = kUsual,
       .types = assumed_type<0>,
       .operands = nearest_operands,
       .quantization = copies_values},
  };
}

}  // namespace tfa::micro
