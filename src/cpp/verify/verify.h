// What is wrong with a model that can be read.
//
// An error means that LiteRT refuses the model or that its results cannot be trusted.
#pragma once

#include <vector>

#include "base/finding.h"
#include "model/model.h"

namespace tfa {

std::vector<Finding> verify(const Model& model);

}  // namespace tfa
