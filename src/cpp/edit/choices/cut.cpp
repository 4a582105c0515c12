// Keeps the part of a subgraph between some tensors, which become its inputs and outputs.
#include <algorithm>
#include <set>

#include "edit/choices/descriptions.h"
#include "model/places.h"

namespace tfa {
namespace {

using Tensors = std::vector<TensorId>;

bool has(const auto& ids, TensorId id) { return std::ranges::find(ids, id) != ids.end(); }

std::string listed(const Subgraph& graph, const Tensors& ids) {
  constexpr size_t kMost = 12;
  std::string text;
  for (size_t i = 0; i < std::min(ids.size(), kMost); ++i)
    text += concat(i == 0 ? "" : ", ", tensor_words(graph, ids[i]));
  return ids.size() > kMost ? concat(text, " and ", ids.size() - kMost, " more") : text;
}

// A label comes first, then a signature's name, then a tensor's own.
Tensors matches(const Subgraph& graph, std::string_view name) {
  std::set<TensorId> in_signatures;
  for (const fb::SignatureDef& signature : graph.model().signatures()) {
    if (signature.subgraph_index() != graph.index()) continue;
    for (const auto* ports : {signature.inputs(), signature.outputs()}) {
      for (const fb::TensorMap& port : tables(ports))
        if (view(port.name()) == name)
          in_signatures.insert(static_cast<TensorId>(port.tensor_index()));
    }
  }
  Tensors named;
  for (TensorId id = 0; graph.has_tensor(id); ++id) {
    if (name.starts_with("T#") && name == concat(TensorLabel{graph.index(), id})) return {id};
    if (graph.tensor(id).name() == name) named.push_back(id);
  }
  return in_signatures.empty() ? named : Tensors(in_signatures.begin(), in_signatures.end());
}

Tensors find_tensors(const Subgraph& graph, const std::vector<std::string>& names, Ints old_ports) {
  Tensors ids;
  for (const std::string& name : names) {
    const Tensors found = matches(graph, name);
    if (found.empty()) {
      const bool has_others = entry_graphs(graph.model()).size() > 1;
      refuse(concat("has no tensor ", Quoted{name}, " in Subgraph#", graph.index(),
                    ". Give a whole name, or a label such as ", TensorLabel{graph.index(), 0},
                    ", as `dump` shows them.",
                    has_others ? " --signature chooses another subgraph." : ""));
    }
    if (found.size() > 1)
      refuse(concat("has several tensors of that name. Give one's label: ", listed(graph, found),
                    '.'));
    const Tensor tensor = graph.tensor(found[0]);
    const auto refuse_as = [&](std::string_view what) {
      refuse(concat("cannot be cut at ", tensor_words(graph, found[0]), ", which is ", what, '.'));
    };
    if (has(ids, found[0])) refuse_as("named twice");
    ids.push_back(found[0]);
    if (has(old_ports, found[0])) continue;
    if (tensor.is_constant()) refuse_as("a constant. Name a tensor that an op computes");
    if (tensor.is_variable() || tensor.type() == Type::RESOURCE || tensor.type() == Type::VARIANT)
      refuse_as("the model's own state or list, and no array. Name a tensor beside it");
  }
  return ids;
}

// The ops and tensors that the outputs need, back to the tensors that are given.
struct Part {
  Part(const Subgraph& graph, const Tensors& from, const Tensors& to)
      : is_given(graph.tensor_count()), is_needed(graph.tensor_count()), keeps(graph.op_count()) {
    for (const TensorId id : from) is_given[id] = true;
    for (const TensorId id : to)
      if (id >= 0) is_needed[id] = true;
    const auto is_resource = [&](TensorId id) { return graph.tensor(id).type() == Type::RESOURCE; };
    const bool has_state = std::ranges::any_of(graph.model().op_codes(), [](const OpCode& code) {
      return code.builtin == Op::VAR_HANDLE || code.builtin == Op::HASHTABLE;
    });
    const auto may_use_state = [&](const Operator& op) {
      return std::ranges::any_of(op.inputs(), is_resource) ||
             (has_state && op.facts().category == OpCategory::kControl);
    };
    walk(graph, [](const Operator&) { return false; });
    // A part that reads state needs whatever sets it.
    bool reads_state = false;
    for (size_t i = 0; i < keeps.size(); ++i) reads_state |= keeps[i] && may_use_state(graph.op(i));
    if (!reads_state) return;
    walk(graph, [&](const Operator& op) {
      return op.outputs().empty() || (may_use_state(op) && op.builtin() != Op::READ_VARIABLE &&
                                      op.builtin() != Op::HASHTABLE_FIND);
    });
  }

  void walk(const Subgraph& graph, const auto& is_wanted) {
    const auto must_compute = [&](TensorId id) {
      return id >= 0 && is_needed[id] && !is_given[id];
    };
    for (size_t i = keeps.size(); i-- > 0;) {
      const Operator op = graph.op(i);
      keeps[i] = is_wanted(op) || std::ranges::any_of(op.outputs(), must_compute);
      for (const TensorId id : op.inputs())
        if (keeps[i] && id >= 0) is_needed[id] = true;
    }
  }

  std::vector<bool> is_given;
  std::vector<bool> is_needed;
  std::vector<bool> keeps;  // by op
};

// What still comes from the old inputs alone, where it meets what comes from the new ones.
Tensors open_ends(const Subgraph& graph, const Part& part, const Tensors& to) {
  std::vector<bool> is_new = part.is_given;
  std::vector<bool> is_old(graph.tensor_count());
  for (const TensorId id : graph.inputs())
    if (id >= 0) is_old[id] = !is_new[id];
  std::set<TensorId> open;
  const auto in = [](const std::vector<bool>& marks) {
    return [&marks](TensorId id) { return id >= 0 && marks[id]; };
  };
  for (size_t i = 0; i < graph.op_count(); ++i) {
    if (!part.keeps[i]) continue;
    const Operator op = graph.op(i);
    const bool reads_new = std::ranges::any_of(op.inputs(), in(is_new));
    const bool reads_old = std::ranges::any_of(op.inputs(), in(is_old));
    if (reads_new || op.outputs().empty())
      std::ranges::copy_if(op.inputs(), std::inserter(open, open.end()), in(is_old));
    for (const TensorId id : op.outputs()) {
      if (id < 0 || part.is_given[id]) continue;
      is_new[id] = reads_new;
      is_old[id] = reads_old && !reads_new;
    }
  }
  Tensors apart;
  std::ranges::copy_if(to, std::back_inserter(apart), in(is_old));
  if (open.empty() && !apart.empty()) {
    for (const TensorId id : graph.inputs())
      if (in(is_old)(id) && part.is_needed[id]) open.insert(id);
  }
  return {open.begin(), open.end()};
}

// A port that stays keeps its name, and a new one takes its tensor's.
void renew(PlannedSignature::Ports& ports, const Subgraph& graph, const Tensors& ids) {
  PlannedSignature::Ports renewed;
  std::set<std::string> taken;
  for (const auto& [name, id] : ports) taken.insert(name);
  for (const TensorId id : ids) {
    if (id < 0 || std::ranges::count(renewed, id, &std::pair<std::string, TensorId>::second) > 0)
      continue;
    const size_t before = renewed.size();
    std::ranges::copy_if(ports, std::back_inserter(renewed),
                         [&](const auto& port) { return port.second == id; });
    if (renewed.size() > before) continue;
    std::string name(graph.tensor(id).name());
    while (name.empty() || !taken.insert(name).second) name += concat("_", id);
    renewed.emplace_back(name, id);
  }
  ports = std::move(renewed);
}

void note_ports(const Subgraph& graph, End end, const Tensors& ids, const Descriptions& described,
                EditLog& log) {
  const bool is_input = end == End::kInput;
  Tensors dropped;
  bool loses_description = false;
  for (const TensorId id : is_input ? graph.inputs() : graph.outputs()) {
    if (id < 0 || has(ids, id)) continue;
    dropped.push_back(id);
    loses_description |= described.has(graph, end, id);
  }
  if (dropped.empty()) return;
  log.note("No longer ", is_input ? "an input: " : "an output: ", listed(graph, dropped), '.',
           loses_description ? " What the task metadata said of each was dropped." : "");
}

}  // namespace

void cut_graph(const ShapedModel& model, size_t subgraph, const Cut& cut, Plan& plan,
               EditLog& log) {
  const Subgraph& graph = model.stored().subgraphs()[subgraph];
  refuse_if_called(model.stored(), subgraph);
  Tensors from = find_tensors(graph, cut.from, graph.inputs());
  const Tensors to =
      cut.to.empty() ? sizes_of(graph.outputs()) : find_tensors(graph, cut.to, graph.outputs());
  const Part part(graph, from, to);
  for (const TensorId id : from) {
    if (part.is_needed[id] || has(graph.inputs(), id)) continue;
    refuse(concat("cannot be cut from ", tensor_words(graph, id),
                  ": with the other cuts, no output needs it. Leave it out, or --cut-to a tensor "
                  "that follows from it."));
  }
  if (cut.from.empty()) {
    // A new order of the same outputs drops no input.
    const bool is_whole =
        std::ranges::all_of(graph.outputs(), [&](TensorId id) { return has(to, id); });
    for (const TensorId id : graph.inputs())
      if (id >= 0 && (is_whole || part.is_needed[id])) from.push_back(id);
  } else if (const Tensors open = open_ends(graph, part, to); !open.empty()) {
    refuse(
        concat("cannot be cut there: the outputs need more than what --cut-from names. Name "
               "these too: ",
               listed(graph, open), '.'));
  }

  PlannedGraph& planned = plan.graphs[subgraph];
  for (const TensorId id : from) {
    const TensorState& state = model.inference().state(subgraph, id);
    if (has(graph.inputs(), id)) continue;
    if (state.is_known) {
      PlannedTensor& tensor = planned.tensors[id];
      tensor.shape = sizes_of(state.shape);
      tensor.has_rank = true;
      if (tensor.signature.size() != tensor.shape.size()) tensor.signature.clear();
    } else {
      log.note("The shape of ", tensor_words(graph, id),
               " is known only at run time, so the app may have to resize that input.");
    }
  }
  std::vector<PlannedOp> ops;
  size_t lost_effects = 0;
  for (size_t i = 0; i < graph.op_count(); ++i) {
    if (!part.keeps[i]) {
      lost_effects += graph.op(i).outputs().empty() ? 1 : 0;
      continue;
    }
    // An op that stays for another of its outputs must not write over an input.
    for (TensorId& id : ops.emplace_back(std::move(planned.ops[i])).outputs) {
      if (id < 0 || !part.is_given[id]) continue;
      PlannedTensor spare = planned.tensors[id];
      spare.name += "_unused";
      spare.source = nullptr;
      id = planned.add(std::move(spare));
    }
  }
  log.change("cut", "kept ", ops.size(), " of ", graph.op_count(), " ops, from ",
             from.empty() ? "no input" : listed(graph, from), " to ", listed(graph, to));
  if (lost_effects > 0)
    log.note("Ops that set state which the part does not read were dropped: ", lost_effects, '.');
  const Descriptions described(plan, log);
  note_ports(graph, End::kInput, from, described, log);
  note_ports(graph, End::kOutput, to, described, log);
  for (PlannedSignature& signature : plan.signatures) {
    if (signature.graph != subgraph) continue;
    if (from != planned.inputs) renew(signature.inputs, graph, from);
    if (to != planned.outputs) renew(signature.outputs, graph, to);
  }
  planned.ops = std::move(ops);
  planned.inputs = std::move(from);
  planned.outputs = to;
}

}  // namespace tfa
