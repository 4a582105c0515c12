// The real values that a tensor of 8 or 16 bits with one scale can hold.
#pragma once

#include "model/model.h"

namespace tfa {

// Converters give such a range to a tensor that was always 0.
constexpr double kEmptyRange = 1e-5;

struct Grid {
  double step = 0;  // 0 for any other tensor
  double span = 0;
  double lowest = 0;
  double largest = 0;  // in magnitude

  explicit Grid(const Tensor& tensor);
};

bool has_grid(const Subgraph& graph);

// To three digits, which are enough to read.
float rounded(double value);

}  // namespace tfa
