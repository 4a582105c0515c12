#include "edit/rewrite.h"

#include <algorithm>

#include "edit/op_version.h"

namespace tfa {

std::span<const Rewrite> all_rewrites() {
  static const std::vector<Rewrite> all = [] {
    std::vector<Rewrite> rows;
    for (const auto family :
         {constant_rewrites(), shape_rewrites(), storage_rewrites(), broadcast_rewrites(),
          movement_rewrites(), matmul_rewrites(), rank_rewrites(), equivalent_rewrites(),
          spelled_out_rewrites(), layer_form_rewrites(), quantization_rewrites()}) {
      rows.insert(rows.end(), family.begin(), family.end());
    }
    std::ranges::stable_sort(rows, {}, &Rewrite::rounding);
    return rows;
  }();
  return all;
}

size_t apply_rewrite(const Rewrite& rewrite, const ShapedModel& model, Plan& plan,
                     const Guide& guide) {
  if (rewrite.on_model != nullptr) return rewrite.on_model(model, plan);
  if (rewrite.across_ops != nullptr) return rewrite.across_ops(model, plan, guide);
  const Variation variation(model);
  size_t count = 0;
  for (size_t index = 0; index < model.stored().subgraphs().size(); ++index) {
    Pass pass(model, variation, plan, index);
    std::vector<PlannedOp> ops;
    for (size_t i = 0; i < pass.graph.op_count(); ++i) {
      OpSite site(pass, i, pass.planned.ops[i]);
      // An op whose operands do not fit it has no meaning to keep.
      if (guide.is_wanted(index, i) && model.inference().fault(index, i) == nullptr &&
          rewrite.at_op(site)) {
        for (PlannedOp& op : site.written) update_version(plan, pass.planned, op);
        std::ranges::move(site.written, std::back_inserter(ops));
        ++count;
      } else {
        ops.push_back(site.original);
      }
    }
    pass.planned.ops = std::move(ops);
  }
  return count;
}

}  // namespace tfa
