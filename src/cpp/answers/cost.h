// The answer of `cost`.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/cost/reads.h"
#include "analysis/grouping/scopes.h"
#include "answers/totals.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

struct CostAnswer {
  struct OpRow {
    size_t subgraph;
    size_t op;
    std::string_view type;
    uint32_t scope;                        // in `scopes`
    std::optional<uint64_t> macs;          // of all the times that it runs
    std::optional<uint64_t> macs_per_run;  // unless it runs once
    uint64_t called_macs;
    uint64_t parameters;
    WeightRead read;
  };
  struct TypeRow {
    std::string_view type;
    size_t ops = 0;
    std::optional<uint64_t> macs = std::nullopt;
    uint64_t parameters = 0;
    WeightTotal read = {};
  };
  // Ops that cost the same, and whose scopes differ only in numbers.
  struct LikeOps {
    const OpRow* first;
    size_t count;
    std::string scope;
    uint64_t macs = 0;  // this and what follows are of all together
    WeightRead read = {};
  };

  // `only` is null for the whole model, or a signature whose subgraph exists.
  explicit CostAnswer(const ShapedModel& model, const fb::SignatureDef* only = nullptr);

  [[nodiscard]] std::vector<LikeOps> costliest(size_t most) const;

  std::optional<std::string_view> signature;
  WeightTotal read;
  Totals totals;
  std::vector<EntryPoint> signatures;
  Scopes scopes;
  std::vector<OpRow> ops;  // without those that are known to cost nothing
  std::vector<TypeRow> by_type;
  std::vector<ScopeShare> macs_by_scope;
  std::vector<ScopeShare> parameters_by_scope;

 private:
  CostAnswer(const ShapedModel& shaped, const Cost& cost, const fb::SignatureDef* only);
};

}  // namespace tfa
