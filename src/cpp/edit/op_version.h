// The version that an op must declare, so that runtimes too old for it refuse it.
#pragma once

#include "edit/plan.h"

namespace tfa {

// Gives the op the version that its operands and options need, and returns that version. A higher
// one stays if it may stand for something that we cannot see.
int32_t update_version(Plan& plan, const PlannedGraph& graph, PlannedOp& op);

}  // namespace tfa
