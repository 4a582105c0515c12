#include "analysis/memory/memory.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "analysis/memory/arena.h"
#include "model/call_graph.h"

namespace tfa {

namespace {

constexpr uint64_t kArenaAlignment = 16;
constexpr uint64_t kMostBytes = uint64_t{1} << 62;
// Micro's lifetimes start out as a time before the first, which it then plans like any other.
constexpr uint32_t kNever = 0;
constexpr uint32_t kNoOp = UINT32_MAX;

using Edge = CallGraph::Edge;

bool is_walked_in_place(Op op) { return op == Op::IF || op == Op::WHILE || op == Op::CALL_ONCE; }

// When each tensor is alive.
//
// Micro walks a subgraph at every call, which can take exponential time. Only the first walk and
// the last can set a lifetime's ends, so those between are skipped.
class Timeline {
 public:
  struct Moment {
    uint32_t subgraph;
    uint32_t op;
  };
  struct Lifetime {
    uint32_t first = kNever;
    uint32_t last = kNever;
  };

  explicit Timeline(const Model& model, std::optional<size_t> only = std::nullopt)
      : model_(model), calls_(model), states_(model.subgraphs().size()), only_(only) {
    size_t tensors = 0;
    for (const Subgraph& graph : model.subgraphs()) {
      states_[graph.index()].first_tensor = tensors;
      tensors += graph.tensor_count();
      std::erase_if(calls_.edges[graph.index()], [&](const Edge& edge) {
        const bool is_foreign = !is_walked_in_place(graph.op(edge.op).builtin());
        has_foreign_calls_ |= is_foreign;
        return is_foreign || edge.closes_cycle;
      });
    }
    lifetimes.resize(tensors);
    moments.reserve(1 + model.op_count() + states_.size());
    // Micro runs the first subgraph alone. A model that it cannot load runs each entry in turn.
    for (size_t root = 0; root < states_.size(); ++root) {
      const bool is_entry = root == 0 || (has_foreign_calls_ && !calls_.is_called[root]);
      if (only ? root != *only : !is_entry) continue;
      find_last_calls(root);
      walk(root);
    }
  }

  [[nodiscard]] bool skips(size_t subgraph) const {
    return (has_foreign_calls_ || only_) && !states_[subgraph].walked;
  }

  std::vector<Moment> moments{{0, kNoOp}};  // by time
  std::vector<Lifetime> lifetimes;          // the tensors of all subgraphs, in order

 private:
  struct State {
    size_t first_tensor = 0;
    const Edge* last_call = nullptr;
    bool walked = false;
  };
  struct Frame {
    const Subgraph* graph;
    bool is_last_walk;
    size_t op = 0;
    size_t edge = 0;
    bool op_has_begun = false;
  };

  void find_last_calls(size_t root) {
    std::vector<const Edge*> stack;
    const auto push = [&](size_t graph) {
      for (const Edge& edge : calls_.edges[graph]) stack.push_back(&edge);
    };
    for (push(root); !stack.empty();) {
      const Edge* edge = stack.back();
      stack.pop_back();
      if (states_[edge->callee].last_call != nullptr) continue;
      states_[edge->callee].last_call = edge;
      push(edge->callee);
    }
  }

  void walk(size_t root) {
    std::vector<Frame> stack{enter(root, true)};
    while (!stack.empty()) {
      Frame& frame = stack.back();
      const Subgraph& graph = *frame.graph;
      if (frame.op == graph.op_count()) {
        create(graph, graph.outputs());
        use(graph, graph.outputs());
        stack.pop_back();
        continue;
      }
      const Operator op = graph.op(frame.op);
      if (!frame.op_has_begun) {
        frame.op_has_begun = true;
        tick(graph.index(), frame.op);
        create(graph, op.outputs());
      }
      const std::vector<Edge>& edges = calls_.edges[graph.index()];
      if (frame.edge < edges.size() && edges[frame.edge].op == frame.op) {
        const Edge& edge = edges[frame.edge++];
        const State& callee = states_[edge.callee];
        const bool is_last = frame.is_last_walk && callee.last_call == &edge;
        if (is_last || !callee.walked) stack.push_back(enter(edge.callee, is_last));
        continue;
      }
      use(graph, op.inputs());
      use(graph, op.outputs());
      frame.op_has_begun = false;
      ++frame.op;
    }
  }

  Frame enter(size_t subgraph, bool is_last_walk) {
    const Subgraph& graph = model_.subgraphs()[subgraph];
    states_[subgraph].walked = true;
    tick(subgraph, kNoOp);
    create(graph, graph.inputs());
    use(graph, graph.inputs());
    return {&graph, is_last_walk};
  }

  void tick(size_t subgraph, size_t op) {
    moments.push_back({static_cast<uint32_t>(subgraph), static_cast<uint32_t>(op)});
  }
  [[nodiscard]] uint32_t now() const { return static_cast<uint32_t>(moments.size() - 1); }

  void create(const Subgraph& graph, Ints tensors) {
    for (const int32_t tensor : tensors) {
      if (!graph.has_tensor(tensor)) continue;
      Lifetime& lifetime = lifetimes[states_[graph.index()].first_tensor + tensor];
      if (lifetime.first == kNever) lifetime.first = now();
    }
  }

  void use(const Subgraph& graph, Ints tensors) {
    for (const int32_t tensor : tensors) {
      if (!graph.has_tensor(tensor)) continue;
      lifetimes[states_[graph.index()].first_tensor + tensor].last = now();
    }
  }

  const Model& model_;
  CallGraph calls_;
  std::vector<State> states_;
  std::optional<size_t> only_;
  bool has_foreign_calls_ = false;
};

// OfflineMemoryAllocation: a version, a subgraph, a count, then an offset or -1 for each tensor.
class OfflinePlan {
 public:
  OfflinePlan(const Model& model, size_t tensors) {
    for (const fb::Metadata& entry : model.metadata()) {
      if (view(entry.name()) != "OfflineMemoryAllocation") continue;
      words_ = model.buffer(entry.buffer()).data.read();
      is_broken_ |= words_.size() / sizeof(int32_t) < kHeaderWords + tensors ||
                    static_cast<size_t>(word(kHeaderWords - 1)) != tensors;
    }
    if (is_broken_) words_ = {};
  }

  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] std::optional<uint32_t> offset(size_t tensor) const {
    const int32_t offset = words_.empty() ? -1 : word(kHeaderWords + tensor);
    if (offset < 0) return std::nullopt;
    return offset;
  }

 private:
  static constexpr size_t kHeaderWords = 3;

  [[nodiscard]] int32_t word(size_t index) const {
    int32_t value = 0;
    std::memcpy(&value, words_.data() + (index * sizeof value), sizeof value);
    return value;
  }

  Bytes words_;
  bool is_broken_ = false;
};

uint64_t aligned(uint64_t bytes) {
  return (std::min(bytes, kMostBytes) + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment;
}

struct Blocks {
  std::vector<ArenaBlock> blocks;
  std::vector<std::pair<uint32_t, uint32_t>> owners;  // the subgraph and tensor of each
  uint64_t total_bytes = 0;
  bool has_unknown_shape = false;
};

// Which tensors of a subgraph point into the data of a VAR_HANDLE op.
std::vector<bool> find_handles(const Subgraph& graph) {
  std::vector<bool> is_handle(graph.tensor_count());
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    if (op.builtin() != Op::VAR_HANDLE || !graph.has_tensor(op.output())) continue;
    is_handle[op.output()] = true;
  }
  return is_handle;
}

// A resource that is passed between subgraphs is a copy of its handle, and takes room.
enum class Resources : uint8_t { kLeftOut, kCopiesPlanned };

// Counts in `plan` what gets no block.
Blocks gather(const Model& model, const Timeline& timeline, const OfflinePlan& offline,
              Resources resources, MemoryPlan& plan) {
  Blocks found;
  found.blocks.reserve(timeline.lifetimes.size());
  found.owners.reserve(timeline.lifetimes.size());
  size_t next = 0;
  for (const Subgraph& graph : model.subgraphs()) {
    if (timeline.skips(graph.index())) {
      ++plan.skipped_subgraphs;
      next += graph.tensor_count();
      continue;
    }
    std::vector<bool> is_handle;
    for (size_t i = 0; i < graph.tensor_count(); ++i, ++next) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.type() == Type::RESOURCE) {
        if (resources == Resources::kLeftOut) continue;
        if (is_handle.empty()) is_handle = find_handles(graph);
        if (is_handle[i]) continue;
      }
      if (tensor.is_constant() && !tensor.is_variable()) continue;
      if (type_facts(tensor.type()).bits == 0) ++plan.unsized_tensors;
      plan.rests_on_placeholder |= tensor.is_dynamic();
      const uint64_t bytes = aligned(unpacked_bytes(tensor));
      if (bytes != 0 && tensor.has_unknown_shape() && resources == Resources::kLeftOut) {
        found.has_unknown_shape = true;
        continue;
      }
      const std::optional<uint32_t> offset = offline.offset(next);
      if (tensor.is_variable() && !offset) {
        plan.variable_bytes = saturating_add(plan.variable_bytes, bytes);
      } else if (bytes != 0) {
        const auto [first, last] = timeline.lifetimes[next];
        found.blocks.push_back({bytes, first, last, offset});
        found.owners.emplace_back(graph.index(), i);
        found.total_bytes = saturating_add(found.total_bytes, bytes);
        if (offset) ++plan.offline_tensors;
        if (last == kNever && !offset) plan.idle_bytes = saturating_add(plan.idle_bytes, bytes);
      }
    }
  }
  return found;
}

void find_peak(const Model& model, const Timeline& timeline, const Blocks& found,
               MemoryPlan& plan) {
  const std::vector<Timeline::Moment>& moments = timeline.moments;
  std::vector<uint64_t> live(moments.size() + 1);
  for (const ArenaBlock& block : found.blocks) {
    live[block.first] += block.bytes;
    live[block.last + 1] -= block.bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());

  const auto height = [&](size_t time) { return std::pair(live[time], moments[time].op != kNoOp); };
  size_t peak = moments.size() > 1 ? 1 : 0;
  for (size_t time = 1; time < moments.size(); ++time) {
    if (height(time) > height(peak)) peak = time;
    const auto [subgraph, op] = moments[time];
    if (op == kNoOp) continue;
    std::vector<uint64_t>& by_op = plan.live_bytes[subgraph];
    by_op.resize(model.subgraphs()[subgraph].op_count());
    by_op[op] = std::max(by_op[op], live[time]);
  }

  plan.lower_bound_bytes = live[peak];
  plan.peak_subgraph = moments[peak].subgraph;
  if (moments[peak].op != kNoOp) plan.peak_op = moments[peak].op;
  for (size_t i = 0; i < found.blocks.size(); ++i) {
    const ArenaBlock& block = found.blocks[i];
    if (block.first > peak || block.last < peak) continue;
    plan.peak_tensors.push_back({found.owners[i].first, found.owners[i].second, block.bytes});
  }
  std::ranges::stable_sort(plan.peak_tensors, std::greater{}, &LiveTensor::bytes);
}

// An offline plan, such as Vela's, may overlap tensors that are alive at once.
void limit_to_arena(uint64_t arena, MemoryPlan& plan) {
  if (plan.lower_bound_bytes > arena) plan.lower_bound_bytes = arena;
  for (std::vector<uint64_t>& by_op : plan.live_bytes) {
    for (uint64_t& bytes : by_op) bytes = std::min(bytes, arena);
  }
}

void add_scratch(const Timeline& timeline, const std::vector<ScratchBuffer>& scratch,
                 Blocks& found) {
  const size_t first = found.blocks.size();
  for (const ScratchBuffer& buffer : scratch) {
    found.blocks.push_back({aligned(buffer.bytes), kNever, kNever, std::nullopt});
    found.total_bytes = saturating_add(found.total_bytes, found.blocks.back().bytes);
  }
  const auto owner = [](const ScratchBuffer& b) { return std::pair(b.subgraph, b.op); };
  for (uint32_t time = 1; time < timeline.moments.size(); ++time) {
    const auto [subgraph, op] = timeline.moments[time];
    const auto owned = std::ranges::equal_range(scratch, std::pair(subgraph, op), {}, owner);
    for (auto buffer = owned.begin(); buffer != owned.end(); ++buffer) {
      ArenaBlock& block = found.blocks[first + static_cast<size_t>(buffer - scratch.begin())];
      if (block.first == kNever) block.first = time;
      block.last = time;
    }
  }
  std::erase_if(found.blocks, [](const ArenaBlock& block) { return block.bytes == 0; });
}

std::vector<uint64_t> tail_variables(const Model& model, const OfflinePlan& offline) {
  std::vector<uint64_t> sizes;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      // Here Micro reads the offsets from their start for every subgraph.
      const Tensor tensor = graph.tensor(i);
      if (tensor.is_variable() && !offline.offset(i)) sizes.push_back(unpacked_bytes(tensor));
    }
  }
  return sizes;
}

std::optional<uint64_t> place(const Blocks& found, const OfflinePlan& offline,
                              std::string_view& unknown_because) {
  if (found.total_bytes >= kMostBytes) {
    unknown_because = "the tensors' shapes are too large to add up";
    return std::nullopt;
  }
  if (offline.is_broken()) {
    unknown_because = "the OfflineMemoryAllocation metadata does not match the tensors";
    return std::nullopt;
  }
  const std::optional<uint64_t> size = arena_size(found.blocks);
  if (!size) unknown_because = "too many lifetimes overlap to plan them quickly";
  return size;
}

}  // namespace

uint64_t unpacked_bytes(const Tensor& tensor) {
  const bool is_id = tensor.type() == Type::RESOURCE;
  const uint64_t width = is_id ? sizeof(int32_t) : (type_facts(tensor.type()).bits + 7U) / 8;
  return saturating_mul(tensor.elements(), width);
}

MemoryPlan plan_memory(const Model& model, std::optional<size_t> only) {
  MemoryPlan plan;
  plan.live_bytes.resize(model.subgraphs().size());
  const Timeline timeline(model, only);
  const OfflinePlan offline(model, timeline.lifetimes.size());
  const Blocks found = gather(model, timeline, offline, Resources::kLeftOut, plan);
  if (found.total_bytes < kMostBytes) find_peak(model, timeline, found, plan);
  if (found.has_unknown_shape) {
    plan.unknown_because = "the shapes of some tensors are unknown";
  } else {
    plan.arena_bytes = place(found, offline, plan.unknown_because);
  }
  if (plan.offline_tensors != 0 && plan.arena_bytes) limit_to_arena(*plan.arena_bytes, plan);
  return plan;
}

HeadPlan plan_head(const Model& model, const std::vector<ScratchBuffer>& scratch) {
  HeadPlan head;
  const Timeline timeline(model);
  const OfflinePlan offline(model, timeline.lifetimes.size());
  MemoryPlan counts;
  Blocks found = gather(model, timeline, offline, Resources::kCopiesPlanned, counts);
  head.buffers = found.blocks.size() + scratch.size();
  head.tail_variables = tail_variables(model, offline);
  head.bytes = place(found, offline, head.unknown_because);
  head.bytes_without_scratch = head.bytes.value_or(0);
  if (head.bytes && !scratch.empty()) {
    add_scratch(timeline, scratch, found);
    head.bytes = place(found, offline, head.unknown_because);
  }
  return head;
}

}  // namespace tfa
