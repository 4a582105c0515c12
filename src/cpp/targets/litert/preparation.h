// Both GPU backends are tried only after every op has been prepared on its built-in CPU kernel.
#pragma once

#include "model/places.h"
#include "targets/kit/node.h"

namespace tfa::litert {

inline bool fails_to_prepare(const Obstacle& kernel) {
  return kernel.stops() && kernel.effect != Obstacle::Effect::kFailsOnInvoke;
}

inline void blame_preparation(const FindingKind& kind, const Subgraph& graph, size_t op,
                              const Obstacle& kernel, Findings& found) {
  found.add(kernel.remedy.empty() ? kind : kind.with_remedy(kernel.remedy), op_place(graph, op),
            "its built-in CPU kernel must prepare before the GPU is tried, but ", kernel.reason);
}

}  // namespace tfa::litert
