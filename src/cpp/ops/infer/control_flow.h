// Carries shapes into the subgraphs that an op calls, and their results back.
#pragma once

#include <optional>
#include <vector>

#include "ops/infer/op_context.h"

namespace tfa {

struct CallPlan {
  std::vector<size_t> callees;
  std::vector<TensorState> arguments;
};

// Empty if the op is not control flow, or names a subgraph that does not exist or fit: that is a
// finding of its own.
std::optional<CallPlan> plan_call(OpContext& c);

struct CallResult {
  std::vector<TensorState> outputs;
  bool has_dynamic_tensors = false;
};

// False if the body is seen to change the shape of a loop variable.
bool passes_are_alike(const CallPlan& loop, const CallResult& body);

// `results` has one for each of plan.callees.
void finish_call(OpContext& c, const CallPlan& plan, const std::vector<CallResult>& results);

}  // namespace tfa
