// What the summary, cost and diff all say of a model's MACs and parameters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/cost/cost.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

using NamedCounts = std::vector<std::pair<std::string_view, size_t>>;

NamedCounts commonest_first(const std::map<std::string_view, size_t>& counts);

struct Totals {
  Totals(const ShapedModel& model, const Cost& cost);

  std::optional<uint64_t> macs;
  std::optional<uint64_t> parameters;
  bool has_more_macs;  // these two say that the count is a lower bound
  bool has_more_parameters;
  NamedCounts uncounted_ops;
  bool rests_on_placeholder;
  bool counts_one_loop_pass;
  std::optional<std::string> resize_stops_at;
};

struct EntryPoint {
  const fb::SignatureDef* signature;  // null for the first subgraph if no signature names it
  size_t subgraph;
  std::optional<uint64_t> macs;
  std::optional<uint64_t> parameters;
};

// Those that `cost` takes for entry points.
std::vector<EntryPoint> entry_points(const Model& model, const Cost& cost);

struct ScopeShare {
  std::string scope;
  uint64_t amount;
};

class Scopes;
// `own` has an amount for each scope.
std::vector<ScopeShare> roll_up(const Scopes& scopes, const std::vector<uint64_t>& own);

}  // namespace tfa
