// Attention masks that quantization took away, as far as scales and constants show it.
//
// A quantizer leaves -inf and the lowest float out of a tensor's range. A mask of 0 and -inf then
// gets the range 0 to 0, and masked logits the range of the others.
#pragma once

#include <vector>

#include "base/finding.h"
#include "model/model.h"

namespace tfa {

// Each is reported once, at the first tensor that cannot hold it.
std::vector<Finding> find_erased_masks(const Model& model);

}  // namespace tfa
