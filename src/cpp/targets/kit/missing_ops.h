// What to do about an op that has no kernel. That goes by why the converter wrote it.
#pragma once

#include "base/finding.h"
#include "model/model.h"

namespace tfa {

// `kind`, with the remedy for this op's cause if that is known.
FindingKind by_cause(const FindingKind& kind, const Subgraph& graph, size_t op);

}  // namespace tfa
