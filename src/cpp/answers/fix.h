// The answer of `fix`. It knows no target: it asks `check`, tries the rewrites on the ops that are
// in the way, keeps those that help, and asks again.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "answers/check.h"
#include "edit/revision.h"
#include "edit/rewrite.h"

namespace tfa {

struct FixOptions {
  bool allows_inexact = false;
  std::function<void()> poll = [] {};  // may throw to stop
  Evaluate evaluate = {};
};

struct FixAnswer {
  struct Change {
    const Rewrite* rewrite;
    size_t places;
  };

  FixAnswer(const ShapedModel& model, std::span<const TargetRequest> requests,
            const FixOptions& options);

  std::vector<Change> changes;  // each rewrite once, in the order of its first use
  std::shared_ptr<const Revision> result;
  CheckAnswer before;
  CheckAnswer after;
};

}  // namespace tfa
