// A model's task metadata, to be changed and written again.
#pragma once

#include "edit/writer/draft.h"

namespace tfa {

// Empty if the model has none that can be read.
Draft draft_task_metadata(const Model& model);
// The writer takes it as it is, so the plan must keep the order of subgraphs and ports.
void store_task_metadata(const Draft& root, Plan& plan);

}  // namespace tfa
