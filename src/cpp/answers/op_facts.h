// What a profile's times are set beside.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/cost/cost.h"
#include "analysis/cost/reads.h"
#include "analysis/grouping/scopes.h"
#include "analysis/size/size.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

struct OpScopes {
  explicit OpScopes(const Model& model);

  Scopes scopes;
  std::vector<uint32_t> of_op;  // the ops of all subgraphs, in order
};

struct OpFactsAnswer {
  explicit OpFactsAnswer(const ShapedModel& source)
      : model(source.inferred()),
        cost(source),
        size(source.stored()),
        reads(model),
        scopes(model) {}

  const Model& model;
  Cost cost;
  Size size;
  WeightReads reads;
  OpScopes scopes;
};

// The scope under which to report each op, so that the rows are few and none hides much.
struct ScopeGroupsAnswer {
  // `amounts` has one for each op, such as its time.
  ScopeGroupsAnswer(const Model& model, const std::vector<uint64_t>& amounts);

  OpScopes groups;
};

}  // namespace tfa
