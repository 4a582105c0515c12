// What the rewrites that only move values about have in common.
#pragma once

#include <initializer_list>
#include <optional>

#include "edit/site.h"

namespace tfa::moving {

inline constexpr size_t kGpuRank = 4;

// Whether RESHAPE, SLICE and their like can take the tensor, in any shape of as many values.
bool is_movable(const Tensor& tensor);
// Whether that holds for all of the op's operands, and their shapes are fixed.
bool has_movable_operands(const OpSite& s);
// Whether a stored value means the same in both.
bool are_alike(const Tensor& a, const Tensor& b);
// Whether the op's inputs broadcast against each other.
bool broadcasts(Op op);

// These two take the shapes of movable tensors, whose sizes fit.
int32_t product(const Sizes& sizes, size_t from = 0, size_t to = SIZE_MAX);
Sizes with_rank(Sizes shape, size_t rank);  // by leading ones
inline size_t axis_from_start(int64_t axis, size_t rank) {
  return static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
}

// Makes the op that was written last give `output`, which holds the values of `result`.
// Where their shapes differ, a RESHAPE does.
void deliver(OpSite& s, TensorId result, TensorId output);
// The op itself, on other inputs and with a result of another shape.
void write_in_shape(OpSite& s, std::vector<TensorId> inputs, const Sizes& shape, Options options);

// A view of an op's axes as 4, in which neighbours that the op treats alike are one.
class Regrouping {
 public:
  // Neighbouring axes of one kind may merge, unless they are kApart. kUnit merges with any.
  using Kinds = std::vector<int>;
  static constexpr int kApart = -1;
  static constexpr int kUnit = 0;

  // By which of the `parts` are spread along each axis of `whole`.
  static Kinds kinds_of(const Sizes& whole, const std::vector<Sizes>& parts = {});
  // Merges from the front until `most` axes are left. Axes of size 1 then lead, to make 4.
  static std::optional<Regrouping> of(const Kinds& kinds, size_t most = kGpuRank);

  [[nodiscard]] int32_t axis(size_t old_axis) const { return axes_[old_axis]; }
  [[nodiscard]] Sizes sizes(const Sizes& shape) const;  // also for strides and multiples
  [[nodiscard]] Sizes offsets(const Sizes& values) const;

 private:
  Sizes axes_;
};

// What a slice takes along each axis. Strides are positive.
struct Window {
  explicit Window(const Sizes& whole)
      : begins(whole.size(), 0), counts(whole), strides(whole.size(), 1) {}

  Sizes begins;
  Sizes counts;
  Sizes strides;
};

// These return a tensor of up to 4 dimensions that holds the result's values in their order.
// They read `input` as if it had `shape`.
std::optional<TensorId> sliced(OpSite& s, TensorId input, const Sizes& shape, const Window& window,
                               size_t most = kGpuRank);
std::optional<TensorId> tiled(OpSite& s, TensorId input, const Sizes& shape, const Sizes& whole);
TensorId transposed(OpSite& s, TensorId input, const Sizes& shape, const Sizes& permutation);

}  // namespace tfa::moving
