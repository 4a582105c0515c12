#include "verify/verify.h"

#include "base/parallel.h"
#include "verify/checks.h"
#include "verify/metadata.h"

namespace tfa {

void Verification::check(const Slice& slice, Findings& findings) const {
  const Subgraph& graph = *slice.graph;
  if (slice.of == Slice::Of::kTensors) {
    for (size_t i = slice.begin; i < slice.end; ++i) check_tensor(graph, i, channels_, findings);
    return;
  }
  if (slice.is_first()) check_dataflow(graph, findings);
  for (size_t i = slice.begin; i < slice.end; ++i) check_op(graph, i, findings);
}

void Verification::probe(size_t slice) {
  Findings findings;
  check(slices_[slice], findings);
  is_clean_[slice] = findings.empty() ? 1 : 0;
}

std::vector<Finding> Verification::finish() const {
  Findings findings;
  check_model_tables(model_, findings);
  check_unfinished(model_, findings);
  check_metadata(model_, findings);
  check_compression(model_, channels_, findings);
  check_calls(model_, findings);
  check_variables(model_, findings);
  for (size_t i = 0; i < slices_.size(); ++i) {
    if (is_clean_[i] == 0) check(slices_[i], findings);
  }
  return std::move(findings).finish();
}

std::vector<Finding> verify(const Model& model) {
  const std::vector<Slice> slices = slices_of(model);
  Verification verification(model, slices, ScaleCheck::kAll);
  if (const size_t threads = threads_for(model.item_count()); threads > 1) {
    parallel_for(slices.size(), threads, [&](size_t i) { verification.probe(i); });
  }
  return verification.finish();
}

}  // namespace tfa
