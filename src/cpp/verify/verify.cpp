#include "verify/verify.h"

#include "base/parallel.h"
#include "model/slices.h"
#include "verify/checks.h"

namespace tfa {

std::vector<Finding> verify(const Model& model) {
  const std::vector<Slice> slices = slices_of(model);
  const auto check = [&](size_t task, Findings& findings) {
    if (task == 0) return check_model_tables(model, findings);
    if (task == 1) return check_calls(model, findings);
    const Slice& slice = slices[task - 2];
    if (slice.of == Slice::Of::kTensors) {
      for (size_t i = slice.begin; i < slice.end; ++i) check_tensor(*slice.graph, i, findings);
      return;
    }
    if (slice.is_first()) check_dataflow(*slice.graph, findings);
    for (size_t i = slice.begin; i < slice.end; ++i) check_op(*slice.graph, i, findings);
  };

  // All cores look for the tasks that find anything. Those few then run again in order, so that
  // the list and its cap do not depend on timing.
  std::vector<uint8_t> found(slices.size() + 2, 1);
  if (const size_t threads = threads_for(model.item_count()); threads > 1) {
    parallel_for(found.size(), threads, [&](size_t task) {
      Findings findings;
      check(task, findings);
      found[task] = findings.empty() ? 0 : 1;
    });
  }
  Findings findings;
  for (size_t task = 0; task < found.size(); ++task) {
    if (found[task] != 0) check(task, findings);
  }
  return std::move(findings).finish();
}

}  // namespace tfa
