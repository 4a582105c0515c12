// What inference finds wrong with a model, as findings.
#pragma once

#include <vector>

#include "base/finding.h"
#include "targets/target.h"

namespace tfa {

class OpFindings {
 public:
  // A fault at an op, or next to a tensor, that has an error in `verified` is left out as its echo.
  OpFindings(const ShapedModel& model, const std::vector<Finding>& verified);

  // The target's own result, led by the faults if they stop it. Calls share their work, and
  // may run at once.
  [[nodiscard]] TargetResult check(TargetRequest request) const;

  // `verified` and all of these for no runtime in particular, errors first. What only LiteRT
  // refuses is a warning if TFLite Micro runs the model.
  [[nodiscard]] std::vector<Finding> joined_with(const std::vector<Finding>& verified) const;

  // Warnings about coarse scales and resizable inputs, which hold whatever the target.
  std::vector<Finding> warnings;

 private:
  [[nodiscard]] bool micro_runs_it() const;

  const ShapedModel& model_;
  std::vector<Finding> faults_;
  bool runs_at_another_size_ = false;
  std::shared_ptr<SharedWork> shared_ = std::make_shared<SharedWork>();
};

// Verification's findings and these together, errors first.
std::vector<Finding> all_findings(const ShapedModel& model);

}  // namespace tfa
