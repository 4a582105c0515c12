// The targets for MediaPipe Tasks on the CPU, with each task's default options.
#pragma once

#include "targets/target.h"

namespace tfa::mediapipe {

TargetResult check_image_classifier(const ShapedModel& shaped, const TargetRequest& request);
TargetResult check_object_detector(const ShapedModel& shaped, const TargetRequest& request);
TargetResult check_image_segmenter(const ShapedModel& shaped, const TargetRequest& request);
TargetResult check_image_embedder(const ShapedModel& shaped, const TargetRequest& request);
TargetResult check_audio_classifier(const ShapedModel& shaped, const TargetRequest& request);
TargetResult check_text_classifier(const ShapedModel& shaped, const TargetRequest& request);

}  // namespace tfa::mediapipe
