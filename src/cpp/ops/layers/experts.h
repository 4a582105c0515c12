// The custom op `moe`, which takes each token through a few of many gated MLPs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/model.h"

namespace tfa {

inline constexpr std::string_view kExpertsOp = "moe";

struct Experts {
  // Positions among the op's inputs. One tensor holds a matrix of every expert.
  struct Matrix {
    size_t weights;
    std::optional<size_t> scales;
    uint64_t depth;  // how many weights make one output
  };

  // Empty for any other op, or if its options and its operands disagree.
  static std::optional<Experts> of(const Subgraph& graph, const Operator& op);

  [[nodiscard]] uint64_t macs() const {
    return saturating_mul(saturating_mul(routes, matrices.size()), matrix_size);
  }

  uint64_t count = 0;
  uint64_t routes = 0;  // the tokens, times the experts that are active for each
  uint64_t matrix_size = 0;
  bool is_packed = false;               // its INT8 tensors hold two 4-bit weights in each value
  std::array<Matrix, 3> matrices = {};  // gate, up and down
};

}  // namespace tfa
