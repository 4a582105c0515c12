// Writes labels and normalization into the task metadata of the first subgraph.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "edit/choices/choices.h"

namespace tfa {

// The caller holds the text and makes the zip, since the core inflates nothing.
struct Labels {
  size_t count;
  std::map<std::string, size_t> packed;  // each packed file, with its lines if it holds labels
  // A zip of the packed files without the `dropped` ones, and with the labels as `name`.
  std::function<std::vector<uint8_t>(const std::string& name,
                                     const std::vector<std::string>& dropped)>
      pack;
};

// Both are equally long.
struct MeanAndStd {
  [[nodiscard]] bool is_asked() const { return !mean.empty(); }

  std::vector<float> mean = {};
  std::vector<float> deviation = {};
};

void describe_task(const ShapedModel& model, const std::optional<Labels>& labels,
                   const MeanAndStd& normalization, Plan& plan, EditLog& log);

}  // namespace tfa
