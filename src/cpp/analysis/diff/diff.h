// What differs between two models.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/model.h"

namespace tfa {

struct Site {
  std::optional<size_t> subgraph;
  size_t index = 0;
  std::string_view name;
};

struct Detail {
  std::string field;
  std::string before;
  std::string after;
};

// Added if there is no `before`, removed if there is no `after`.
struct Change {
  std::string_view what;  // op, input, output, subgraph, signature or metadata
  std::string type;
  std::optional<Site> before;
  std::optional<Site> after;
  std::vector<Detail> details;
};

// Two constants that paired ops read in the same place.
struct ConstantPair {
  const Subgraph* old_graph;
  const Subgraph* new_graph;
  int32_t old_tensor;
  int32_t new_tensor;
  size_t old_quantization;  // see QuantizationIds
  size_t new_quantization;
};

struct Diff {
  Diff() = default;
  // Throws ModelError if the details would be past the limit for the two files.
  Diff(const Model& before, const Model& after);

  std::vector<Change> changes;
  std::vector<ConstantPair> constants;
  size_t matched_ops = 0;
  size_t renamed_ops = 0;
  bool has_unread_settings = false;  // an axis or the like is in a file that was not read
};

struct ValueError {
  enum class Outcome : uint8_t { kSame, kDifferent, kNotCompared };

  Outcome outcome = Outcome::kSame;
  std::string note;  // why there are no figures
  std::optional<double> max;
  std::optional<double> rms;
  std::optional<double> relative;  // the RMS error over the RMS of the old values
};

// One for each pair. `poll` is called now and then, from any thread, and may throw to stop it.
std::vector<ValueError> compare_values(const std::vector<ConstantPair>& pairs,
                                       const std::function<void()>& poll);

}  // namespace tfa
