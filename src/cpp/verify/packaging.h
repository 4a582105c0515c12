// Faults in how an app or firmware holds a model. Python's sources find them, and name them by
// code.
#pragma once

#include <string>
#include <vector>

#include "base/finding.h"

namespace tfa {

std::vector<Finding> packaging_findings(const std::vector<std::string>& codes);

}  // namespace tfa
