// How the weights of each part of an LLM are stored.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "analysis/cost/constants.h"
#include "analysis/cost/precision.h"
#include "analysis/llm/trace.h"

namespace tfa {

enum class WeightRole : uint8_t { kEmbedding, kAttention, kMlp, kHead, kOther };

std::string_view role_name(WeightRole role);

// One for each of the trace's projections.
std::vector<WeightRole> roles_of_projections(const Trace& trace, uint64_t hidden_size);

class Recipe {
 public:
  using Format = std::pair<WeightRole, WeightFormat>;
  struct Amount {
    uint64_t weights = 0;
    uint64_t bytes = 0;  // with their scales

    [[nodiscard]] std::optional<double> bits_per_weight() const;
  };

  void add(WeightRole role, const InlinedGraph::Value& weights);
  void add_experts(const InlinedGraph& graph, const Trace::Mixture& mixture);

  [[nodiscard]] const std::map<Format, Amount>& parts() const { return parts_; }
  // A table that is both the embedding and the head counts once here.
  [[nodiscard]] const Amount& total() const { return total_; }

 private:
  void add(const InlinedGraph::Value& weights, const Format& format, Amount amount);

  std::map<Format, Amount> parts_;
  Amount total_;
  std::map<std::pair<const Model*, ConstantKey>, std::set<WeightRole>> seen_;
};

}  // namespace tfa
