// What stops the LiteRT inside MediaPipe, which has XNNPACK and some custom ops of its own.
#pragma once

#include "targets/mediapipe/subject.h"
#include "targets/target.h"

namespace tfa::mediapipe {

// MediaPipe runs LiteRT's optional verifier, which refuses some graphs that LiteRT runs.
Unmet verified_graphs(const Subject& s);

std::vector<Finding> runtime_findings(const ShapedModel& shaped, const TargetRequest& request);

}  // namespace tfa::mediapipe
