// The delegate claims an op on a few checks, and XNNPACK makes more as it builds the partition.
// If one of those fails, so does the whole model: nothing falls back.
#pragma once

#include "targets/kit/node.h"
#include "targets/xnnpack/scales.h"

namespace tfa::xnnpack {

// For an op that the delegate claims, with its stored shapes and types.
Obstacle failure(const Node& n, Scales& scales);
// For the same op with its inferred shapes: sizes that a built-in kernel may overlook.
// XNNPACK has built it from the shapes in `as_stored`.
Obstacle misfit(const Node& n, const Node& as_stored);

// For an op that XNNPACK builds and runs: why its values are wrong.
Obstacle miscomputation(const Node& as_stored);

}  // namespace tfa::xnnpack
