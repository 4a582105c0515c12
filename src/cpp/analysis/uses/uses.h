// What a tensor is for, as the ops that read it show: an attention mask, or an index.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/links.h"
#include "model/model.h"

namespace tfa {

// The tensors on the way into a softmax, where a hugely negative value means "leave out".
// With `only_added`, those that get there without being multiplied or subtracted.
std::vector<int32_t> before_softmax(const Subgraph& graph, bool only_added);

struct IndexUse {
  std::optional<int32_t> rows;  // of the smallest table that it indexes
  bool is_only_index = true;
};

IndexUse index_use(const Subgraph& graph, const Links& links, int32_t tensor);

}  // namespace tfa
