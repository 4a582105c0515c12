// Ops that ML Drift claims and then cannot build. CompiledModel then fails for the whole model.
#pragma once

#include <vector>

#include "ops/infer/shaped_model.h"
#include "targets/kit/delegation.h"
#include "targets/kit/node.h"

namespace tfa::mldrift {

bool builds(const ShapedModel& shaped, const Delegation& delegation,
            std::vector<Finding>& findings);

Obstacle misreading(const Node& n);
// The delegated ops that it builds, and gets wrong.
void find_wrong_values(const ShapedModel& shaped, const Delegation& delegation,
                       std::vector<Finding>& findings);

}  // namespace tfa::mldrift
