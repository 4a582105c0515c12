#include "answers/weights.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/grouping/alike.h"

namespace tfa {

WeightsAnswer::WeightsAnswer(const Model& model, const WeightKernels& kernels,
                             const Progress& progress)
    : weights(analyze_weights(model, kernels, progress)) {
  figures.reserve(weights.constants.size());
  for (const ConstantWeights& constant : weights.constants) {
    const Tensor tensor = constant.first.tensor();
    const Statistics& values = constant.statistics;
    Figures& own = figures.emplace_back();
    if (values.finite > 0) {
      // Adding zero turns -0 into 0: which of the two is met first depends on the kernel.
      own.min = values.real.min + 0.0;
      own.max = values.real.max + 0.0;
      own.mean = values.mean;
      own.deviation = std::sqrt(values.spread / static_cast<double>(values.finite));
    }
    if (const uint64_t count = tensor.elements(); count > 0) {
      own.zero_share = static_cast<double>(values.zeros) / static_cast<double>(count);
      const double levels = values.stored.max - values.stored.min + 1;
      if (has_levels(tensor)) own.range_used = std::ldexp(levels, -type_facts(tensor.type()).bits);
    }
    if (constant.output_axis) own.dead_channels = constant.dead_channels;
  }
}

std::vector<std::vector<size_t>> WeightsAnswer::largest_groups() const {
  std::vector<size_t> read;
  for (size_t i = 0; i < weights.constants.size(); ++i) {
    if (weights.constants[i].problem.empty()) read.push_back(i);
  }
  const auto elements = [&](size_t i) { return weights.constants[i].first.tensor().elements(); };
  const auto key_of = [&](size_t i) {
    const Tensor tensor = weights.constants[i].first.tensor();
    const Statistics& values = weights.constants[i].statistics;
    return std::tuple(elements(i), tensor.type(), values.nans, values.infinities,
                      name_pattern(tensor.name()));
  };
  std::vector<std::vector<size_t>> groups;
  for (Alike& group : largest_alike(read, key_of, elements)) {
    groups.push_back(std::move(group.members));
  }
  return groups;
}

std::vector<size_t> WeightsAnswer::narrowest() const {
  constexpr uint64_t kFewestValues = 16;  // a few span no range, however well they are quantized
  std::vector<size_t> narrow;
  for (size_t i = 0; i < figures.size(); ++i) {
    const ConstantWeights& constant = weights.constants[i];
    const double used = figures[i].range_used.value_or(1);
    if (constant.problem.empty() && used < 0.5 &&
        constant.first.tensor().elements() >= kFewestValues) {
      narrow.push_back(i);
    }
  }
  std::ranges::stable_sort(narrow, {}, [&](size_t i) { return figures[i].range_used; });
  return narrow;
}

WeightsAnswer::Figures WeightsAnswer::pooled(const std::vector<size_t>& group) const {
  Figures all = figures[group[0]];
  if (group.size() == 1) return all;
  const auto count = static_cast<double>(group.size());
  double sum = 0;
  for (const size_t i : group) {
    const Figures& own = figures[i];
    sum += own.mean.value_or(0);
    all.min = std::min(all.min, own.min);
    all.max = std::max(all.max, own.max);
    if (own.range_used)
      all.range_used = std::min(all.range_used.value_or(*own.range_used), *own.range_used);
  }
  if (!all.mean) return all;
  const double mean = sum / count;
  double spread = 0;
  for (const size_t i : group) {
    spread += std::pow(figures[i].deviation.value_or(0), 2) +
              std::pow(figures[i].mean.value_or(0) - mean, 2);
  }
  all.mean = mean;
  all.deviation = std::sqrt(spread / count);
  return all;
}

}  // namespace tfa
