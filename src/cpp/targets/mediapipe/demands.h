// What the tasks demand. Each gives the first fault of its own part of the model.
#pragma once

#include "targets/mediapipe/subject.h"

namespace tfa::mediapipe {

// inputs.cpp
Unmet image_input(const Subject& s);
Unmet image_normalization(const Subject& s);
Unmet image_without_alpha(const Subject& s);
Unmet segmenter_input(const Subject& s);
Unmet segmenter_alpha(const Subject& s);
Unmet audio_input(const Subject& s);
Unmet audio_fits(const Subject& s);

// text.cpp
Unmet text_inputs(const Subject& s);
Unmet tokenizer(const Subject& s);

// outputs.cpp
Unmet score_types(const Subject& s);
Unmet float_or_uint8_outputs(const Subject& s);
Unmet outputs_described(const Subject& s);
Unmet outputs_named(const Subject& s);
Unmet score_metadata(const Subject& s);
Unmet score_counts(const Subject& s);
Unmet embeddings(const Subject& s);
Unmet mask_labels(const Subject& s);
Unmet masks(const Subject& s);

// detector.cpp
Unmet detector_has_metadata(const Subject& s);
Unmet detector_outputs(const Subject& s);
Unmet detector_metadata(const Subject& s);
Unmet detections(const Subject& s);

// files.cpp
Unmet readable_labels(const Subject& s, const Port& port, FileType type);
// Zero if there are none, or if that is unknown.
size_t label_count(const Subject& s, const Port& port, FileType type);
Unmet readable_calibration(const Subject& s, const Port& port);
Unmet calibration_fits(const Subject& s, const Port& port, uint64_t scores);

}  // namespace tfa::mediapipe
