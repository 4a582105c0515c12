#include "edit/choices/ports.h"

#include <algorithm>
#include <set>

#include "model/call_graph.h"
#include "model/places.h"

namespace tfa {
namespace {

constexpr uint8_t kIsInput = 1;
constexpr uint8_t kIsOutput = 2;

}  // namespace

std::vector<size_t> entry_graphs(const Model& model) {
  std::set<size_t> graphs{0};
  for (const fb::SignatureDef& each : model.signatures()) graphs.insert(each.subgraph_index());
  return {graphs.begin(), graphs.end()};
}

void refuse_if_called(const Model& model, size_t subgraph) {
  if (!CallGraph(model).is_called[subgraph]) return;
  refuse(concat("has an op that calls Subgraph#", subgraph,
                ", so its place, inputs and outputs cannot be changed."));
}

std::string tensor_words(const Subgraph& graph, TensorId id) {
  return concat(TensorLabel{graph.index(), id}, ' ', Quoted{graph.tensor(id).name()});
}

Ports::Ports(const Subgraph& subgraph, End which, Plan& plan)
    : graph(subgraph),
      end(which),
      links(subgraph),
      plan_(plan),
      planned_(plan.graphs[subgraph.index()]),
      ends_(subgraph.tensor_count()),
      is_dropped_(subgraph.op_count()) {
  for (const TensorId id : graph.inputs())
    if (id >= 0) ends_[id] |= kIsInput;
  for (const TensorId id : graph.outputs())
    if (id >= 0) ends_[id] |= kIsOutput;
}

std::vector<TensorId> Ports::distinct() const {
  std::vector<TensorId> ports;
  std::set<TensorId> seen;
  for (const TensorId id : end == End::kInput ? graph.inputs() : graph.outputs()) {
    if (id >= 0 && seen.insert(id).second) ports.push_back(id);
  }
  return ports;
}

std::string Ports::words(TensorId port) const {
  const std::string where = graph.index() == 0 ? "" : concat(" of Subgraph#", graph.index());
  return concat(end == End::kInput ? "input " : "output ", Quoted{graph.tensor(port).name()},
                where);
}

std::vector<Operator> Ports::ops_beside(TensorId id) const {
  std::vector<Operator> ops;
  if (end == End::kInput) {
    for (const uint32_t index : links.consumers(id)) ops.push_back(graph.op(index));
  } else if (links.producer(id) != kNoOp) {
    ops.push_back(graph.op(links.producer(id)));
  }
  return ops;
}

std::optional<Ports::Step> Ports::step_in(TensorId outer) const {
  const bool is_input = end == End::kInput;
  const std::span<const uint32_t> readers = links.consumers(outer);
  const bool is_port = ends_[outer] != 0;
  if (ends_[outer] == (kIsInput | kIsOutput)) return std::nullopt;
  if (readers.size() != (is_input || !is_port ? 1 : 0)) return std::nullopt;
  const int64_t index = is_input ? int64_t{readers[0]} : links.producer(outer);
  if (index == kNoOp) return std::nullopt;
  const Operator op = graph.op(index);
  const TensorId inner = is_input ? op.output() : op.input(0);
  if (op.outputs().size() != 1 || (is_input && op.input(0) != outer) ||
      links.producer(inner) == kNoOp || ends_[inner] != 0 || renamed_.contains(inner)) {
    return std::nullopt;
  }
  return Step{static_cast<size_t>(index), inner};
}

TensorId Ports::detach(TensorId port) {
  if (ends_[port] == (kIsInput | kIsOutput))
    refuse(concat("returns its ", words(port), " as it is, so it cannot be changed at one end."));
  if (graph.tensor(port).is_constant() || graph.tensor(port).is_variable())
    refuse(concat("stores the values of its ", words(port), ", so it cannot be changed."));
  PlannedTensor copy = tensor(port);
  copy.name += "_inner";
  copy.source = nullptr;
  return renamed_[port] = planned_.add(std::move(copy));
}

void Ports::bypass(TensorId outer, const Step& step) {
  drop(step);
  renamed_[step.inner] = outer;
}

void Ports::connect(TensorId port, TensorId inner, const PlannedCode& code, TensorId operand) {
  const bool is_input = end == End::kInput;
  PlannedOp& op = added_.emplace_back(PlannedOp{.code = plan_.code_for(code),
                                                .inputs = {is_input ? port : inner},
                                                .outputs = {is_input ? inner : port}});
  if (operand >= 0) op.inputs.push_back(operand);
}

TensorId Ports::int32s(const Sizes& values, std::string name) {
  return planned_.add({.name = std::move(name),
                       .type = Type::INT32,
                       .shape = {static_cast<int32_t>(values.size())},
                       .buffer = plan_.add_buffer(bytes_of_values(values))});
}

void Ports::finish() {
  if (renamed_.empty() && added_.empty()) return;
  refuse_if_called(*plan_.source, graph.index());
  const auto rename = [&](TensorId& id) {
    if (const auto found = renamed_.find(id); found != renamed_.end()) id = found->second;
  };
  // An inner tensor that two outputs share may have become the first of them.
  for (PlannedOp& op : added_)
    if (end == End::kOutput) rename(op.inputs[0]);
  std::vector<PlannedOp> ops;
  for (size_t i = 0; i < planned_.ops.size(); ++i) {
    if (is_dropped_[i]) continue;
    PlannedOp& op = ops.emplace_back(std::move(planned_.ops[i]));
    std::ranges::for_each(op.inputs, rename);
    std::ranges::for_each(op.outputs, rename);
  }
  ops.insert(end == End::kInput ? ops.begin() : ops.end(), added_.begin(), added_.end());
  planned_.ops = std::move(ops);
}

}  // namespace tfa
