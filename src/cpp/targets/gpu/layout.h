// How both GPU backends hold a tensor.
#pragma once

#include <cstdint>

#include "model/model.h"

namespace tfa::gpu {

// The batch, height, width and channels of a computed tensor of up to 4 dimensions. Its first
// dimension is always the batch, so [8] has one channel, and [8, 4] has four.
struct Layout {
  explicit Layout(const Tensor& tensor) {
    const Ints shape = tensor.shape();
    const size_t rank = shape.size();
    if (rank >= 1) batch = shape[0];
    if (rank >= 2) channels = shape[rank - 1];
    if (rank >= 3) width = shape[rank - 2];
    if (rank >= 4) height = shape[1];
  }
  bool operator==(const Layout&) const = default;

  // The size that holds this axis of a tensor of this rank. A negative axis counts from the end.
  int32_t& along(int64_t axis, size_t rank) {
    const int64_t from_end = axis < 0 ? -axis : static_cast<int64_t>(rank) - axis;
    if (from_end == static_cast<int64_t>(rank)) return batch;
    if (from_end == 1) return channels;
    return from_end == 2 ? width : height;
  }

  int32_t batch = 1;
  int32_t height = 1;
  int32_t width = 1;
  int32_t channels = 1;
};

// True for a shape such as [8] or [1, 1, 8].
inline bool is_vector(const Tensor& tensor) {
  return tensor.rank() > 0 &&
         tensor.elements() == static_cast<uint64_t>(tensor.shape()[tensor.rank() - 1]);
}

}  // namespace tfa::gpu
