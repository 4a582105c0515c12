// Which of the names in a fused op's name is that of the layer that does its work.
#pragma once

#include <string_view>

#include "model/links.h"
#include "model/model.h"

namespace tfa {

// "torch.nn.modules.linear.Linear_q_proj" as "Linear_q_proj".
std::string_view without_module(std::string_view part);

// The "/"-separated path of the op's layer, or "". It points into the model.
std::string_view layer_path(const Subgraph& graph, const Operator& op, const Links& links);

}  // namespace tfa
