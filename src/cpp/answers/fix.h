// The answer of `fix`. It knows no target: it asks `check`, tries the rewrites on the ops that are
// in the way, keeps those that help, and asks again.
#pragma once

#include <functional>
#include <map>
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
  // Asked before each try. From its first no, the search ends with what it has.
  std::function<bool()> may_try = [] { return true; };
};

struct FixAnswer {
  struct Change {
    const Rewrite* rewrite;
    size_t places;
  };

  // Input shapes that `model` was given are written into the result. Throws ModelError.
  FixAnswer(const ShapedModel& model, std::span<const TargetRequest> requests,
            const FixOptions& options);

  std::vector<Change> changes;  // each rewrite once, in the order of its first use
  // By name, the rewrites whose result could not be written, and the writer's reason.
  std::map<std::string_view, std::string> declined;
  std::shared_ptr<const Revision> result;
  CheckAnswer before;
  CheckAnswer after;
};

// Whether it has fewer errors, or as many and fewer ops that a delegate refuses.
bool is_better(const CheckAnswer& one, const CheckAnswer& other);

}  // namespace tfa
