#pragma once

#include <vector>

#include "model/model.h"

namespace tfa {

// By buffer, for its owner: the large FLOAT32 constants of a model with quantized weights, where
// every reader would as well take the result of a DEQUANTIZE. It reads no weights.
std::vector<bool> large_float_constants(const Model& model);

}  // namespace tfa
