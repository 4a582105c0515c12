// Judges each op as TFLite Micro's interpreter would prepare and invoke it.
#pragma once

#include <vector>

#include "base/finding.h"
#include "targets/micro/arena/total.h"

namespace tfa::micro {

// The first subgraph, and those that it calls in any number of steps.
std::vector<bool> invoked_subgraphs(const Model& model);

// Returns true if a kernel refuses an op outright, as opposed to aborting or failing later.
bool check_kernels(const Model& model, Kernels kernels, std::vector<Finding>& findings,
                   bool stops_at_first_error = false);

}  // namespace tfa::micro
