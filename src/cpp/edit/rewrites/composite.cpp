// Puts the ops of a composite's decomposition in its place.
#include <algorithm>
#include <map>

#include "edit/rewrites/equivalent.h"

namespace tfa {
namespace {

// Composites that nest can stand for exponentially many ops.
constexpr size_t kMostGrowth = 32;

// Null for any other op.
const PlannedGraph* body_of(const Plan& plan, const PlannedOp& op) {
  if (plan.codes[op.code].builtin != Op::STABLEHLO_COMPOSITE ||
      op.options.tag != kTag<fb::StableHLOCompositeOptions>) {
    return nullptr;
  }
  const FieldInfo& field = *op.options.stored.info()->find("decomposition_subgraph_index");
  return &plan.graphs.at(static_cast<size_t>(op.options.get(field).at(0)));
}

// The caller's tensor for each input and output of the body. Empty if they differ in more than
// their names, or if a value passes through the body without an op to write it.
std::optional<std::map<TensorId, TensorId>> join_ends(const OpSite& s, const PlannedOp& call,
                                                      const PlannedGraph& body) {
  std::map<TensorId, TensorId> outer;
  const auto dynamic_shape = [](const PlannedTensor& tensor) {
    return tensor.signature.empty() ? tensor.shape : tensor.signature;
  };
  const auto join = [&](TensorId inner, TensorId own) {
    if (inner < 0 || own < 0) return false;
    const PlannedTensor& a = body.tensors[inner];
    const PlannedTensor& b = s.planned(own);
    return s.pass.plan.buffers[a.buffer].size() == 0 && is_coded_alike(a, b) &&
           a.shape == b.shape && dynamic_shape(a) == dynamic_shape(b) &&
           outer.emplace(inner, own).second;
  };
  if (!std::ranges::equal(body.inputs, call.inputs, join) ||
      !std::ranges::equal(body.outputs, call.outputs, join)) {
    return std::nullopt;
  }
  return outer;
}

// Empty if the op must stay as it is.
std::vector<PlannedOp> expand(OpSite& s, const PlannedOp& call, const PlannedGraph& body) {
  // All calls share the body's variables.
  const auto is_state = [](const PlannedTensor& tensor) {
    return tensor.is_variable || tensor.type == Type::VARIANT;
  };
  std::optional<std::map<TensorId, TensorId>> ends = join_ends(s, call, body);
  if (!ends || std::ranges::any_of(body.tensors, is_state)) return {};

  std::vector<TensorId> outer;
  for (TensorId id = 0; std::cmp_less(id, body.tensors.size()); ++id)
    outer.push_back(ends->contains(id) ? ends->at(id) : s.tensor_like(s.op.output(), {}));
  const auto translate = [&](TensorId& id) { id = id < 0 ? id : outer[id]; };
  for (TensorId id = 0; std::cmp_less(id, body.tensors.size()); ++id) {
    if (ends->contains(id)) continue;
    PlannedTensor copy = body.tensors[id];
    copy.name = s.planned(outer[id]).name;
    copy.source = nullptr;
    translate(copy.block_scales);
    translate(copy.block_zero_points);
    s.planned(outer[id]) = std::move(copy);
  }
  std::vector<PlannedOp> ops = body.ops;
  for (PlannedOp& op : ops) {
    for (std::vector<TensorId>* ids : {&op.inputs, &op.outputs, &op.intermediates})
      std::ranges::for_each(*ids, translate);
    op.debug_index = s.original.debug_index;
    op.source = nullptr;
  }
  return ops;
}

}  // namespace

bool inline_composite(OpSite& s) {
  const Plan& plan = s.pass.plan;
  if (body_of(plan, s.original) == nullptr || s.op.output() < 0) return false;
  size_t items = 0;
  for (const PlannedGraph& graph : plan.graphs) items += graph.tensors.size();
  bool has_changed = false;
  std::vector<PlannedOp> pending{s.original};
  while (!pending.empty()) {
    PlannedOp op = std::move(pending.back());
    pending.pop_back();
    const PlannedGraph* body = body_of(plan, op);
    std::vector<PlannedOp> ops;
    if (body != nullptr) {
      items += body->tensors.size() + body->ops.size();
      if (items > kMostGrowth * plan.source->item_count()) return false;
      ops = expand(s, op, *body);
    }
    has_changed = has_changed || !ops.empty();
    if (ops.empty()) s.written.push_back(std::move(op));
    std::move(ops.rbegin(), ops.rend(), std::back_inserter(pending));
  }
  return has_changed;
}

}  // namespace tfa
