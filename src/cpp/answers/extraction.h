// What `extract` writes of a model's constants.
#pragma once

#include <cstdint>
#include <vector>

#include "model/model.h"

namespace tfa {

struct Extraction {
  struct Constant {
    size_t subgraph;
    size_t index;
    size_t first;  // in `constants`: the first that reads the same bytes in the same way
  };

  Extraction(const Model& source, bool dequantize);

  // The values that the files will hold, with each byte of a string as one. A tensor that claims
  // more than can be read is left out: for a sparse or compressed one, that is `most_expanded`.
  [[nodiscard]] uint64_t value_count(uint64_t most_expanded) const;

  const Model& model;
  std::vector<Constant> constants;
};

}  // namespace tfa
