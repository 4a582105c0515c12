// Finds resource variables that are read, and that no op of any subgraph sets.
#include <algorithm>
#include <map>

#include "model/call_graph.h"
#include "model/places.h"
#include "verify/checks.h"

namespace tfa {
namespace {

constexpr FindingKind kNeverSet{
    .code = "variable-never-set",
    .severity = Severity::kError,
    .remedy =
        "The file lacks these values. Export the model with them as constants, or with an init "
        "subgraph that assigns them. Keras 3 layers in a plain tf.Module are a known cause.",
    .spoils_values = true};

struct Variable {
  std::string_view name;
  bool is_set = false;
  bool is_handed_on = false;  // its handle goes to a caller, a callee or a custom op
};

class Variables {
 public:
  explicit Variables(const Model& model) : reads_(model.subgraphs().size()) {
    for (const Subgraph& graph : model.subgraphs()) collect(graph);
    // Handles are not followed, so one that was handed in may be any that was handed on.
    for (auto& [key, variable] : named_) {
      if (!variable.is_handed_on) continue;
      handed_in_.is_handed_on = true;
      variable.is_set |= sets_unnamed_;
      handed_in_.is_set |= variable.is_set;
    }
    // Where no op hands one on, the application supplies it.
    handed_in_.is_set |= !handed_in_.is_handed_on;
  }

  // One finding for the subgraph, at its first such read.
  void report(const Subgraph& graph, Findings& findings) const {
    const std::vector<Read>& reads = reads_[graph.index()];
    const auto is_unset = [](const Read& read) { return !read.variable->is_set; };
    const auto first = std::ranges::find_if(reads, is_unset);
    if (first == reads.end()) return;
    const std::string_view name = first->variable->name;
    const auto count = std::ranges::count_if(reads, is_unset);
    findings.add(kNeverSet, op_place(graph, first->op), "it reads ",
                 name.empty() ? "a variable" : concat("the variable ", Quoted{name}),
                 ", which no op ever sets, so the values are arbitrary or the invoke fails",
                 count == 1 ? "" : concat(". The subgraph has ", count, " such reads"));
  }

 private:
  struct Read {
    size_t op;
    const Variable* variable;
  };

  void collect(const Subgraph& graph) {
    std::map<int32_t, Variable*> handles;  // by tensor
    const auto behind = [&](int32_t tensor) {
      const auto found = handles.find(tensor);
      return found == handles.end() ? &handed_in_ : found->second;
    };
    const auto hand_on = [&](int32_t tensor) {
      if (handles.contains(tensor)) behind(tensor)->is_handed_on = true;
    };
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (op.builtin() == Op::VAR_HANDLE) {
        const auto& options = op.options<fb::VarHandleOptions>();
        const std::string_view name = view(options.shared_name());
        handles[op.output()] =
            &named_.try_emplace({view(options.container()), name}, Variable{name}).first->second;
      } else if (op.builtin() == Op::READ_VARIABLE) {
        reads_[graph.index()].push_back({i, behind(op.input(0))});
      } else if (op.builtin() == Op::ASSIGN_VARIABLE) {
        behind(op.input(0))->is_set = true;
        sets_unnamed_ |= !handles.contains(op.input(0));
      } else {
        for (const int32_t input : op.inputs()) {
          hand_on(input);
          sets_unnamed_ |= op.code().is_custom() && graph.tensor(input).type() == Type::RESOURCE;
        }
      }
    }
    std::ranges::for_each(graph.outputs(), hand_on);
  }

  // By container and name, as the runtimes tell them apart.
  std::map<std::pair<std::string_view, std::string_view>, Variable> named_;
  Variable handed_in_;  // stands for each whose VAR_HANDLE is in another subgraph
  bool sets_unnamed_ = false;
  std::vector<std::vector<Read>> reads_;  // by subgraph
};

}  // namespace

void check_variables(const Model& model, Findings& findings) {
  if (std::ranges::count(model.op_codes(), Op::READ_VARIABLE, &OpCode::builtin) == 0) return;
  std::vector<bool> can_run = CallGraph(model).is_called;
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (model.has_subgraph(signature.subgraph_index())) can_run[signature.subgraph_index()] = true;
  }
  const Variables variables(model);
  for (const Subgraph& graph : model.subgraphs()) {
    if (graph.index() == 0 || can_run[graph.index()]) variables.report(graph, findings);
  }
}

}  // namespace tfa
