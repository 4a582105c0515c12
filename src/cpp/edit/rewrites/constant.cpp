// Rewrites of ops that depend on no input, or on which no output depends.
#include <algorithm>
#include <map>

#include "edit/folding.h"
#include "edit/rewrite.h"
#include "edit/writer/writer.h"

namespace tfa {
namespace {

constexpr uint64_t kMostComputedBytes = 256 * kMiB;  // LiteRT holds them all at once
constexpr uint64_t kBytesOfAnOp = 256;               // about what dropping one saves

// The ops of one subgraph that are to be replaced by their results.
struct Fold {
  std::vector<bool> has_op;
  std::vector<TensorId> results = {};  // those that other ops read
  uint64_t computed_bytes = 0;
  int64_t growth = 0;  // of the file
};

class FoldFinder {
 public:
  explicit FoldFinder(const ShapedModel& model) : model_(model) {
    for (const Subgraph& graph : model.stored().subgraphs()) {
      for (size_t i = 0; i < graph.op_count(); ++i) {
        for (const TensorId id : graph.op(i).inputs()) ++reads_[graph.tensor(id).buffer().owner];
      }
    }
  }

  // All that can be folded, if the file grows little; or else the ops that each save room.
  Fold find(const Subgraph& graph) {
    Fold fold = find(graph, true);
    if (!fits(fold)) fold = find(graph, false);
    if (!fits(fold)) return {std::vector<bool>(graph.op_count())};
    room_ -= fold.growth;
    computed_bytes_ += fold.computed_bytes;
    return fold;
  }

 private:
  [[nodiscard]] bool fits(const Fold& fold) const {
    return fold.growth <= room_ && computed_bytes_ + fold.computed_bytes <= kMostComputedBytes;
  }

  [[nodiscard]] bool is_storable(const Subgraph& graph, TensorId id) const {
    const Tensor tensor = graph.tensor(id);
    return model_.inference().state(graph.index(), id).is_known && !tensor.is_constant() &&
           tensor.type() == tensor.raw().type() && type_facts(tensor.type()).bits >= 8 &&
           tensor.elements() > 0 && tensor.dense_bytes() <= kMostComputedBytes &&
           !tensor.quantization().has_blocks();
  }

  [[nodiscard]] bool saves_room(const Subgraph& graph, const Links& links,
                                const Operator& op) const {
    uint64_t freed = kBytesOfAnOp;
    uint64_t made = 0;
    for (const TensorId id : op.inputs()) {
      const Tensor input = graph.tensor(id);
      if (!input.is_constant()) {
        if (links.consumers(id).size() == 1) freed += input.dense_bytes();
      } else if (reads_.at(input.buffer().owner) == 1) {
        freed += input.data().size();
      }
    }
    for (const TensorId id : op.outputs()) made += graph.tensor(id).dense_bytes();
    return made <= freed;
  }

  [[nodiscard]] Fold find(const Subgraph& graph, bool may_grow) const {
    const Links links(graph);
    const std::vector<bool> is_port = find_ports(graph);
    Fold fold{std::vector<bool>(graph.op_count())};
    const auto is_at_hand = [&](TensorId id) {
      if (id < 0) return true;
      if (links.producer(id) != kNoOp) return static_cast<bool>(fold.has_op[links.producer(id)]);
      const Tensor tensor = graph.tensor(id);
      return tensor.is_constant() && !is_port[id] && tensor.compression() == nullptr &&
             !tensor.quantization().has_blocks();
    };
    const auto is_free = [&](TensorId id) { return is_storable(graph, id) && !is_port[id]; };
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      fold.has_op[i] = is_pure(graph, op) && op.intermediates().empty() &&
                       std::ranges::all_of(op.inputs(), is_at_hand) &&
                       std::ranges::all_of(op.outputs(), is_free) &&
                       (may_grow || saves_room(graph, links, op));
    }
    // Weights are packed on purpose: they stay so unless a folded op reads them.
    const auto is_folded = [&](uint32_t op) { return static_cast<bool>(fold.has_op[op]); };
    for (size_t i = graph.op_count(); i-- > 0;) {
      const Operator op = graph.op(i);
      const bool unpacks = op.builtin() == Op::DEQUANTIZE || op.builtin() == Op::DENSIFY;
      if (unpacks && std::ranges::none_of(links.consumers(op.output()), is_folded))
        fold.has_op[i] = false;
    }
    measure(graph, links, fold);
    return fold;
  }

  void measure(const Subgraph& graph, const Links& links, Fold& fold) const {
    const auto stays = [&](uint32_t op) { return !fold.has_op[op]; };
    std::map<uint32_t, size_t> folded_reads;
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (!fold.has_op[i]) continue;
      for (const TensorId id : graph.op(i).inputs()) {
        const Buffer& buffer = graph.tensor(id).buffer();
        if (++folded_reads[buffer.owner] == reads_.at(buffer.owner))
          fold.growth -= static_cast<int64_t>(buffer.data.size());
      }
      for (const TensorId id : graph.op(i).outputs()) {
        const uint64_t bytes = graph.tensor(id).dense_bytes();
        fold.computed_bytes += bytes;
        if (std::ranges::none_of(links.consumers(id), stays)) continue;
        fold.results.push_back(id);
        fold.growth += static_cast<int64_t>(bytes);
      }
      fold.growth -= static_cast<int64_t>(kBytesOfAnOp);
    }
  }

  const ShapedModel& model_;
  std::map<uint32_t, size_t> reads_;  // by buffer, in all subgraphs
  int64_t room_ = static_cast<int64_t>((kMiB / 16) + (model_.stored().bytes().size() / 10));
  uint64_t computed_bytes_ = 0;
};

// A model of one subgraph without inputs, whose outputs are the results of all the folds.
Region model_of(const ShapedModel& model, Plan plan, const std::vector<Fold>& folds) {
  PlannedGraph whole{{}, {}, {}, {}, {}, plan.graphs[0].source};
  for (const Subgraph& graph : model.inferred().subgraphs()) {
    PlannedGraph& part = plan.graphs[graph.index()];
    const auto first = static_cast<TensorId>(whole.tensors.size());
    for (TensorId id = 0; graph.has_tensor(id); ++id) {
      part.tensors[id].shape = sizes_of(graph.tensor(id).shape());
      part.tensors[id].signature.clear();
      whole.add(std::move(part.tensors[id]));
    }
    for (size_t i = 0; i < part.ops.size(); ++i) {
      if (!folds[graph.index()].has_op[i]) continue;
      PlannedOp& op = whole.ops.emplace_back(std::move(part.ops[i]));
      for (TensorId& id : op.inputs) id += id < 0 ? 0 : first;
      for (TensorId& id : op.outputs) id += first;
    }
    for (const TensorId id : folds[graph.index()].results) whole.outputs.push_back(first + id);
  }
  plan.graphs = {std::move(whole)};
  plan.signatures.clear();
  plan.metadata.clear();
  drop_unused(plan);
  for (PlannedBuffer& buffer : plan.buffers) buffer.is_by_offset = false;
  return write_model(plan);
}

size_t fold_constants(const ShapedModel& model, Plan& plan, const Guide& guide) {
  if (!guide.evaluate) return 0;
  FoldFinder finder(model);
  std::vector<Fold> folds;
  std::vector<uint64_t> sizes;
  for (const Subgraph& graph : model.inferred().subgraphs()) {
    for (const TensorId id : folds.emplace_back(finder.find(graph)).results)
      sizes.push_back(graph.tensor(id).dense_bytes());
  }
  if (sizes.empty()) return 0;
  const File file(model_of(model, plan, folds));
  std::vector<std::vector<uint8_t>> values = guide.evaluate(file.all().read());
  if (!std::ranges::equal(values, sizes, {}, std::ranges::size)) return 0;

  size_t count = 0;
  auto next = values.begin();
  for (const Subgraph& graph : model.inferred().subgraphs()) {
    PlannedGraph& planned = plan.graphs[graph.index()];
    const Fold& fold = folds[graph.index()];
    for (const TensorId id : fold.results) {
      make_constant(planned.tensors[id], graph.tensor(id).shape(),
                    plan.add_buffer(std::move(*next++)));
    }
    count += drop_ops(planned, fold.has_op);
  }
  return count;
}

size_t count_parts(const Plan& plan) {
  size_t count = plan.codes.size();
  for (const PlannedGraph& graph : plan.graphs) count += graph.ops.size() + graph.tensors.size();
  return count;
}

size_t drop_dead_parts(const ShapedModel& /*model*/, Plan& plan) {
  const size_t before = count_parts(plan);
  drop_unused(plan);
  return before - count_parts(plan);
}

constexpr Rewrite kConstantRewrites[] = {
    {.name = "dropped-unused",
     .removes = "ops, tensors and op codes that no output needs",
     .does = "drops them",
     .on_model = drop_dead_parts},
    {.name = "folded-constants",
     .removes = "ops that depend on no input",
     .does = "runs them once in LiteRT and stores the results, unless those are large",
     .across_ops = fold_constants},
};

}  // namespace

std::span<const Rewrite> constant_rewrites() { return kConstantRewrites; }

}  // namespace tfa
