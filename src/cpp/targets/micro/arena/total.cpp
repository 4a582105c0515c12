#include "targets/micro/arena/total.h"

#include <algorithm>
#include <map>
#include <set>

#include "targets/micro/arena/needs.h"

namespace tfa::micro {
namespace arena {
namespace {

constexpr uint64_t kMostBytes = uint64_t{1} << 62;
constexpr uint64_t kRequestsPerOp = 12;
constexpr uint64_t kPlannerBytesPerBuffer = 40;

// Numbers resource variables as MicroResourceVariables does.
class VariableNames {
 public:
  size_t id(const Operator& op) {
    const auto& options = op.options<fb::VarHandleOptions>();
    const std::string_view name = view(options.shared_name());
    // A handle with no container matches the name in any.
    const auto first = first_by_name_.try_emplace(name, ids_.size());
    if (options.container() == nullptr && !first.second) return first.first->second;
    return ids_.try_emplace({name, view(options.container())}, ids_.size()).first->second;
  }
  [[nodiscard]] size_t count() const { return ids_.size(); }

 private:
  std::map<std::string_view, size_t> first_by_name_;
  std::map<std::pair<std::string_view, std::string_view>, size_t> ids_;
};

// Micro takes those for activations, and plans room for them.
bool has_weights_outside(const Model& model) {
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.is_constant() && tensor.buffer().storage != Buffer::Storage::kInline) return true;
    }
  }
  return false;
}

bool is_listed_as_compressed(const Tensor& tensor) {
  return tensor.compression() != nullptr && tensor.compression()->is_legacy;
}

// The steps of AllocateTensors, in their order.
class Allocation {
 public:
  Allocation(const Model& model, Kernels kernels, bool is_64_bit) : model_(model) {
    ledger_.kernels = kernels;
    ledger_.is_64_bit = is_64_bit;
    ledger_.has_compression = model.compressions().has_metadata;
    for (const OpCode& code : model.op_codes()) {
      needs_.push_back(code.is_custom() ? custom_needs(code.name) : builtin_needs(code.builtin));
    }
  }

  TotalArena run() {
    TotalArena total;
    survey(total);
    if (has_weights_outside(model_)) {
      total.unknown_because = "TFLite Micro cannot read weights stored outside the FlatBuffer";
      return total;
    }
    keep_allocator(total.resource_variables);
    keep_graph();
    for_each_op([&](const Node& node, const Needs& needs) { keep_options(node, needs); });
    for_each_op([&](const Node& node, const Needs& needs) { init(node, needs); });
    for_each_op([&](const Node& node, const Needs& needs) { prepare(node, needs); });

    const HeadPlan head = plan_head(model_, ledger_.scratch);
    total.unknown_because = head.unknown_because;
    if (!head.bytes) return total;
    plan(head);
    keep_interface(&Subgraph::inputs);
    keep_interface(&Subgraph::outputs);

    const Amount least = round_up(std::max(peak_, ledger_.tail + *head.bytes), kAlignment);
    if (least >= kMostBytes) {
      total.unknown_because = "the kernels' buffers are too large to add up";
      return total;
    }
    total.total_bytes = least.value;
    // By luck the greedy planner may do better with the scratch buffers than without.
    total.activation_bytes = std::min(head.bytes_without_scratch, *head.bytes);
    total.scratch_bytes = *head.bytes - total.activation_bytes;
    total.persistent_bytes = ledger_.tail.value;
    total.planning_bytes = least.value - *head.bytes - ledger_.tail.value;
    return total;
  }

  std::vector<std::pair<size_t, size_t>> ops_with_scratch() {
    run();
    std::vector<std::pair<size_t, size_t>> ops;
    ops.reserve(ledger_.scratch.size());
    for (const ScratchBuffer& buffer : ledger_.scratch)
      ops.emplace_back(buffer.subgraph, buffer.op);
    return ops;
  }

 private:
  [[nodiscard]] const Needs* needs_of(const Operator& op) const {
    const size_t code = op.raw().opcode_index();
    return code < needs_.size() ? needs_[code] : nullptr;
  }

  void for_each_op(auto step) {
    for (const Subgraph& graph : model_.subgraphs()) {
      for (uint32_t i = 0; i < graph.op_count(); ++i) {
        const Node node{ledger_, graph, graph.op(i), i};
        if (const Needs* needs = needs_of(node.op)) step(node, *needs);
      }
    }
  }

  void survey(TotalArena& total) {
    const std::vector<size_t> uses = model_.op_code_uses();
    std::set<std::string_view> seen;
    for (size_t code = 0; code < uses.size(); ++code) {
      if (uses[code] == 0 || (code < needs_.size() && needs_[code] != nullptr)) continue;
      const std::string& name = model_.op_code(code).printable_name;
      if (seen.insert(name).second) total.uncounted_ops.push_back(name);
    }
    for_each_op([&](const Node& node, const Needs&) {
      if (node.op.builtin() == Op::VAR_HANDLE) variables_.id(node.op);
    });
    total.resource_variables = variables_.count();
    ledger_.is_variable_allocated.resize(variables_.count());
  }

  void keep_array(Amount count, Size each) {
    ledger_.keep(count * ledger_.size(each), ledger_.size(kPointer));
  }

  void keep_allocator(size_t variables) {
    keep_array(1, kArenaBufferAllocator);
    keep_array(1, kGreedyMemoryPlanner);
    keep_array(1, kMicroAllocator);
    if (variables != 0) {
      ledger_.keep(ledger_.size(kResourceVariables));
      ledger_.keep(ledger_.size(kResourceVariable) * variables);
    }
    keep_array(1, kBuiltinDataAllocator);
  }

  void keep_graph() {
    keep_array(model_.subgraphs().size(), kSubgraphAllocations);
    for (const Subgraph& graph : model_.subgraphs()) {
      keep_array(graph.tensor_count(), kEvalTensor);
      keep_array(graph.op_count(), kNodeAndRegistration);
      if (ledger_.has_compression) keep_compression_tables(graph);
    }
  }

  // Two records for each compressed tensor, and then a pointer for every tensor.
  void keep_compression_tables(const Subgraph& graph) {
    size_t count = 0;
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      if (is_listed_as_compressed(graph.tensor(i))) ++count;
    }
    keep_array(2 * count, kCompressionRecord);
    if (count != 0) keep_array(graph.tensor_count(), kPointer);
  }

  static void unpack_inputs(const Node& node) {
    for (size_t i = 0; i < node.op.inputs().size(); ++i) {
      if (is_listed_as_compressed(node.input(i)))
        node.request_scratch(unpacked_bytes(node.input(i)));
    }
  }

  void keep_options(const Node& node, const Needs& needs) {
    // Options of under 4 bytes hold only flags, and those that grow with pointers hold pointers.
    const Size size = needs.options;
    const Amount word = size.on_64_bit == size.on_32_bit ? 4 : node.size(kPointer);
    ledger_.keep(node.size(size), size.on_32_bit < 4 ? 1 : word);
  }

  static void init(const Node& node, const Needs& needs) {
    const Amount bytes = node.size(needs.op_data) + (node.is_cmsis() ? needs.cmsis_op_data : 0);
    if (bytes != 0) node.keep(bytes);
    if (needs.init != nullptr) needs.init(node);
  }

  // Until the plan is made the head holds the requests for scratch, with room for one op's more.
  void reset_top() {
    ledger_.top = ledger_.size(kScratchBufferRequest) * (ledger_.scratch.size() + kRequestsPerOp);
  }

  void prepare(const Node& node, const Needs& needs) {
    reset_top();
    needs.borrows(node);
    if (node.op.builtin() == Op::VAR_HANDLE) {
      ledger_.handles[{node.graph.index(), node.op.output()}] = variables_.id(node.op);
    }
    if (needs.prepare != nullptr) needs.prepare(node);
    if (ledger_.has_compression && needs.reads_compressed) unpack_inputs(node);
    // Micro would let the tail grow over the borrowed tensors, but then reads them damaged.
    peak_ = std::max(peak_, ledger_.top + ledger_.tail);
  }

  void plan(const HeadPlan& head) {
    const size_t scratch = ledger_.scratch.size();
    if (scratch != 0) keep_array(scratch, kPointer);
    for (const uint64_t bytes : head.tail_variables) ledger_.keep(bytes);

    reset_top();
    const Amount pointer = ledger_.size(kPointer);
    const size_t tensors = model_.item_count() - model_.op_count();
    ledger_.borrow(pointer * model_.subgraphs().size(), pointer);
    ledger_.borrow(ledger_.size(kAllocationInfo) * (tensors + scratch), pointer);
    ledger_.borrow(Amount(head.buffers) * kPlannerBytesPerBuffer, kAlignment);
    peak_ = std::max(peak_, ledger_.top + round_up(ledger_.tail, kAlignment));
  }

  void keep_interface(Ints (Subgraph::*side)() const) {
    if (model_.subgraphs().empty()) return;
    const Subgraph& graph = model_.subgraphs().front();
    const Ints tensors = (graph.*side)();
    ledger_.keep(ledger_.size(kPointer) * tensors.size());
    for (const int32_t tensor : tensors) {
      for_tensor_parts(ledger_, graph.tensor(tensor),
                       [&](Amount bytes, Amount alignment) { ledger_.keep(bytes, alignment); });
    }
  }

  const Model& model_;
  std::vector<const Needs*> needs_;  // by op code
  Ledger ledger_;
  VariableNames variables_;
  Amount peak_ = 0;  // the most in use before the head is laid out
};

}  // namespace
}  // namespace arena

TotalArena total_arena(const Model& model, Kernels kernels, size_t pointer_bytes) {
  return arena::Allocation(model, kernels, pointer_bytes == sizeof(uint64_t)).run();
}

std::vector<std::pair<size_t, size_t>> ops_with_scratch(const Model& model, Kernels kernels) {
  return arena::Allocation(model, kernels, false).ops_with_scratch();
}

}  // namespace tfa::micro
