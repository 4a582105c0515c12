// The classic delegate's second step: it builds a graph of its own from the ops that it claimed.
#pragma once

#include <optional>
#include <vector>

#include "targets/gpu/common.h"
#include "targets/target.h"

namespace tfa::gpu {

inline constexpr std::string_view kGiveThemFour =
    "Reshape its inputs to 4 dimensions, the first of them 1, and the result back.";

// Where inference gives no shape, the stored one may be a placeholder, or look like a scalar's.
bool has_shapes(const Node& n);

// Each of these is asked only about an op that the delegate has claimed.
Obstacle parse_failure(const Node& n);   // on any backend
Obstacle misreading(const Node& n);      // why any backend computes wrong values
Obstacle opencl_failure(const Node& n);  // after which the delegate tries OpenGL
Obstacle opengl_failure(const Node& n);
Obstacle backend_caveat(const Node& n);  // short of a failure. The reason names the backend

// Of a PAD or PADV2: whether its value is 0, and the op whose window the delegate moves it into.
bool pads_with_zero(const Node& n);
std::optional<Op> absorbs_padding(const Node& n);
// What ML Drift too misreads in any kind of PAD.
Obstacle merged_padding(const Node& n);
Obstacle shifted_padding(const Node& n);

std::vector<Finding> start_findings(const ShapedModel& shaped, const Delegation& delegation);

}  // namespace tfa::gpu
