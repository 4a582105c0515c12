// XNNPACK packs the weights of each layer that it takes, in every subgraph, as the model loads.
#pragma once

#include <cstdint>

#include "model/model.h"

namespace tfa::xnnpack {

struct Packing {
  uint64_t bytes = 0;
  uint64_t once_bytes = 0;  // if layers that share weights also share the copy
};

Packing packing(const Model& model);

}  // namespace tfa::xnnpack
