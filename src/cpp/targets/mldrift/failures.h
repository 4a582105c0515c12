// Ops that ML Drift claims and then cannot build. CompiledModel then fails for the whole model.
#pragma once

#include <vector>

#include "ops/infer/shaped_model.h"
#include "targets/kit/delegation.h"
#include "targets/kit/node.h"

namespace tfa::mldrift {

bool builds(const ShapedModel& shaped, const Delegation& delegation,
            std::vector<Finding>& findings);

// The GPU holds a tensor's last dimension in slices.
inline constexpr int32_t kChannelsInASlice = 4;
inline constexpr std::string_view kFlattenIt =
    "Reshape its input to [rows, depth of the weights], and the result back.";
inline constexpr std::string_view kFillTheSlice =
    "Append -inf to its input until the last dimension is a multiple of 4.";

// The parser does not reshape the result of such a FULLY_CONNECTED.
inline bool has_quantized_weights(const Node& n) {
  const Tensor weights = n.stored(Role::kWeights);
  return weights.is_constant() && weights.quantization().is_quantized();
}

Obstacle misreading(const Node& n);
// The delegated ops that it builds, and gets wrong.
void find_wrong_values(const ShapedModel& shaped, const Delegation& delegation,
                       std::vector<Finding>& findings);

}  // namespace tfa::mldrift
