// A TILE repeats blocks of values, and so does an upsampling to the nearest neighbor.
#include <algorithm>

#include "edit/rewrites/equivalent.h"
#include "schema/type_set.h"

namespace tfa {
namespace {

// Each of `blocks` equal parts of the tensor, `times` times in a row.
struct Repeat {
  int64_t blocks;
  int64_t times;
};

// Kernels find the source of a position with a float scale, or with one of 16 fractional bits.
bool kernels_find_sources(int64_t size, int64_t times) {
  constexpr int64_t kOne = 1 << 16;
  if (size * times >= kOne) return false;
  const float scale = static_cast<float>(size) / static_cast<float>(size * times);
  const int64_t fixed_scale = (kOne / times) + 1;
  for (int64_t i = 0; i < size * times; ++i) {
    if (static_cast<int64_t>(static_cast<float>(i) * scale) != i / times ||
        std::min(i * fixed_scale / kOne, size - 1) != i / times) {
      return false;
    }
  }
  return true;
}

// Empty if a kernel would pick other values.
std::optional<TensorId> write_repeat(OpSite& s, TensorId tensor, Repeat repeat) {
  Sizes shape = s.shape(tensor);
  int64_t count = 1;
  for (const int32_t size : shape) count *= size;
  size_t axis = 2;
  if (shape.size() == 4 && int64_t{shape[0]} * shape[1] == repeat.blocks) {
    axis = 1;
  } else if (shape.size() != 4 || count / shape[3] != repeat.blocks) {
    shape = {1, 1, static_cast<int32_t>(repeat.blocks),
             static_cast<int32_t>(count / repeat.blocks)};
  }
  if (!kernels_find_sources(shape[axis], repeat.times)) return std::nullopt;
  const TensorId image = s.reshaped(tensor, shape);
  shape[axis] *= static_cast<int32_t>(repeat.times);
  const TensorId result = s.tensor_like(tensor, shape);
  s.write(Op::RESIZE_NEAREST_NEIGHBOR, {image, s.int32s({shape[1], shape[2]})}, result);
  return result;
}

bool only_reshapes(const Operator& op) {
  return op.builtin() == Op::RESHAPE || op.builtin() == Op::EXPAND_DIMS;
}

}  // namespace

// It also takes the RESHAPE after a TILE, and reads past the one before, whose ranks are higher.
bool tile_as_resize(OpSite& s) {
  const std::optional<Operator> tile = s.is(Op::RESHAPE) ? s.producer(s.op.input(0)) : s.op;
  if (!tile || tile->builtin() != Op::TILE || !s.has_fixed_shapes()) return false;
  const Tensor input = s.pass.graph.input(*tile, 0);
  const std::optional<Integers> multiples = s.values(tile->input(1));
  const auto is_usable = [&](TensorId id) {
    const Tensor tensor = s.pass.graph.tensor(id);
    return tensor.exists() && !tensor.has_unknown_shape() && !tensor.is_dynamic() &&
           !tensor.is_variable() && tensor.quantization().scales().size() <= 1 &&
           is_coded_alike(s.planned(id), s.planned(s.op.output()));
  };
  if (!multiples || multiples->size() != input.rank() || !is_usable(tile->input(0)) ||
      !(kF32 | kQ8 | kI16).has(input.type()) || s.out().elements() == 0 ||
      s.out().elements() > INT32_MAX) {
    return false;
  }
  const std::optional<Operator> before = s.producer(tile->input(0));
  const bool reads_past = before && only_reshapes(*before) && is_usable(before->input(0));
  std::optional<TensorId> tensor = reads_past ? before->input(0) : tile->input(0);
  int64_t blocks = 1;
  for (size_t axis = 0; axis < input.rank() && tensor; ++axis) {
    const int64_t times = (*multiples)[axis];
    if (times > 1) tensor = write_repeat(s, *tensor, {blocks, times});
    blocks *= times * input.shape()[axis];
  }
  if (!tensor) return false;
  if (!s.written.empty() && s.shape(*tensor) == s.shape(s.op.output())) {
    s.written.back().outputs = {s.op.output()};
  } else {
    s.write_reshape(*tensor, s.op.output());
  }
  return true;
}

}  // namespace tfa
