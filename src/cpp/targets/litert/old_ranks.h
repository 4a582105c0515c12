// Kernels that take more dimensions than they once did, under the same op version.
#pragma once

#include "targets/litert/features.h"

namespace tfa::litert {

// Null unless the op has more dimensions than some older runtime takes.
const Feature* rank_feature(const Subgraph& graph, const Operator& op);

}  // namespace tfa::litert
