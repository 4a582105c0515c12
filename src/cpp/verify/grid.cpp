#include "verify/grid.h"

#include <algorithm>
#include <cmath>

namespace tfa {

Grid::Grid(const Tensor& tensor) {
  const Type type = tensor.type();
  if (type != Type::INT8 && type != Type::UINT8 && type != Type::INT16) return;
  const Quantization quantization = tensor.quantization();
  if (quantization.kind() != Quantization::Kind::kPerTensor) return;
  const float scale = quantization.scales()[0];
  if (!std::isfinite(scale) || scale <= 0) return;
  const double steps = type == Type::INT16 ? 65535 : 255;
  const double lowest_level = (type == Type::UINT8 ? 0 : -(steps + 1) / 2) -
                              static_cast<double>(quantization.zero_points().at_or(0, 0));
  step = scale;
  span = steps * step;
  lowest = lowest_level * step;
  largest = std::max(std::abs(lowest), std::abs(lowest + span));
}

bool has_grid(const Subgraph& graph) {
  for (size_t i = 0; i < graph.tensor_count(); ++i) {
    if (Grid(graph.tensor(i)).step != 0) return true;
  }
  return false;
}

float rounded(double value) {
  if (value == 0) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))) - 2);
  return static_cast<float>(std::clamp(std::round(value / unit) * unit, -3.4e38, 3.4e38));
}

}  // namespace tfa
