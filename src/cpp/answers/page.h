// All that the page shows beyond the model's own tables.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analysis/grouping/folding.h"
#include "analysis/grouping/groups.h"
#include "answers/check.h"
#include "answers/overlay.h"
#include "answers/summary.h"
#include "answers/weight_tiles.h"

namespace tfa {

struct Drawing {
  explicit Drawing(const Subgraph& graph)
      : links(graph), folding(graph, links), groups(find_groups(graph, links, folding)) {}

  Links links;
  Folding folding;
  Groups groups;
};

struct PageAnswer {
  // `tasks` is other work, to share the threads with.
  PageAnswer(const ShapedModel& shaped, Tasks tasks);

  std::vector<Drawing> drawings;  // by subgraph
  SummaryParts parts;
  std::unique_ptr<SummaryAnswer> summary;
  std::unique_ptr<Size> size;
  std::map<Type, WeightTiles> weights;
  std::vector<TargetAnswer> targets;      // those of `check --target all`
  std::vector<size_t> findings_left_out;  // by target, which keeps only the first of each code
  std::vector<AmountOverlay> amounts;
  std::vector<LabelOverlay> labels;
};

LabelOverlay target_overlay(const Model& model, const std::vector<Drawing>& drawings,
                            const TargetAnswer& answer, const std::vector<Finding>& verified);

// The subgraph and op. A finding about a tensor shows on the op that writes it, or else on the
// first that reads it.
std::optional<std::pair<size_t, size_t>> op_showing(const Place& place,
                                                    const std::vector<Drawing>& drawings);

}  // namespace tfa
