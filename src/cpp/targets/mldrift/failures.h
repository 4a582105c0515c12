// Ops that ML Drift claims and then cannot build. CompiledModel then fails for the whole model.
#pragma once

#include <vector>

#include "targets/kit/delegation.h"

namespace tfa::mldrift {

bool builds(const Model& model, const Delegation& delegation, std::vector<Finding>& findings);

// The delegated ops that it builds, and gets wrong.
void find_wrong_values(const Model& model, const Delegation& delegation,
                       std::vector<Finding>& findings);

}  // namespace tfa::mldrift
