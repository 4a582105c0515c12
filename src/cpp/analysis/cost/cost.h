// Multiply-accumulates and parameters. docs/answers.md states the convention.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ops/infer/shaped_model.h"

namespace tfa {

class ConstantIds;

struct OpCost {
  uint64_t macs = 0;  // its own
  uint64_t called_macs = 0;
  uint64_t parameters = 0;  // a shared constant counts at its first reader
  bool is_counted = true;
};

struct GraphCost {
  std::vector<OpCost> ops;
  uint64_t macs = 0;  // with the subgraphs that it calls
  // How often it runs when each entry point runs once: 0 for the cheaper branch of an IF.
  uint64_t runs = 0;
  bool is_entry = false;
  bool is_included = true;  // false if `only_entry` does not reach it
  // These three also cover the subgraphs that it calls.
  bool has_uncounted = false;
  bool rests_on_placeholder =
      false;              // true if `macs` counts a dynamic dimension at its stored size
  bool has_loop = false;  // one that counts as a single pass, since its passes are unknown
};

struct Cost {
  // With `only_entry`, the totals are those of that subgraph and what it calls.
  explicit Cost(const ShapedModel& model, std::optional<size_t> only_entry = std::nullopt)
      : Cost(model.inferred(), only_entry, &model.inference()) {}
  // Without `inference`, a loop counts as one pass.
  explicit Cost(const Model& model, std::optional<size_t> only_entry = std::nullopt,
                const Inference* inference = nullptr);

  // Empty when there are ops that cannot be counted, and no others that have MACs.
  [[nodiscard]] static std::optional<uint64_t> known(uint64_t count, bool has_uncounted) {
    return count == 0 && has_uncounted ? std::nullopt : std::optional(count);
  }

  std::vector<GraphCost> graphs;
  uint64_t macs = 0;  // of each entry point, run once
  uint64_t parameters = 0;
  bool rests_on_placeholder = false;
  bool has_loop = false;
  std::map<std::string_view, size_t> uncounted;  // by op name

 private:
  friend class ReachedParameters;

  struct Constant {
    size_t id;  // the same for all tensors with the same data
    uint64_t elements;
  };

  void include_only(size_t entry);
  void count_parameters(const Subgraph& graph, ConstantIds& ids, std::vector<bool>& seen);

  size_t constant_ids_ = 0;
  std::vector<std::vector<Constant>> constants_;  // by subgraph
  std::vector<std::vector<size_t>> callees_;
};

// Counts the distinct parameters of a subgraph and of all that it calls.
class ReachedParameters {
 public:
  ReachedParameters(const Model& model, const Cost& cost);

  // Empty once all counts together have taken more steps than the file's size allows.
  std::optional<uint64_t> from(size_t subgraph);

 private:
  const Cost& cost_;
  uint64_t steps_left_;
  size_t walk_ = 0;
  std::vector<size_t> constant_walk_;  // the last walk that came by each
  std::vector<size_t> graph_walk_;
};

// An op's MACs in all the runs of its subgraph.
inline double macs_of(const GraphCost& graph, size_t op) {
  return static_cast<double>(graph.ops[op].macs) * static_cast<double>(graph.runs);
}

}  // namespace tfa
