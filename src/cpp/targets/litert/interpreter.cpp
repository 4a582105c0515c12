#include "targets/litert/interpreter.h"

#include "targets/litert/composites.h"
#include "targets/litert/demands.h"
#include "targets/litert/loader.h"
#include "targets/xnnpack/failures.h"
#include "targets/xnnpack/xnnpack.h"

namespace tfa::litert {
namespace {

constexpr FindingKind kKernel{"litert-kernel", Severity::kError, kMeetTheKernel};
constexpr FindingKind kOptions{"litert-options", Severity::kError,
                               "Convert the model again, or fix the tool that wrote the options."};
constexpr FindingKind kWrongValues{"litert-wrong-values", Severity::kError, kQuantizeAgain};
constexpr FindingKind kNeedsXnnpack{"litert-needs-xnnpack", Severity::kWarning,
                                    "Keep the default XNNPACK delegate on."};
constexpr FindingKind kXnnpackFails{"xnnpack-fails", Severity::kError, kMeetTheKernel};
constexpr std::string_view kOnlyWithXnnpack = "it runs only thanks to XNNPACK: without that, ";
constexpr std::string_view kTurnOff =
    "Turn XNNPACK off, since the built-in kernel takes this op. In Python, pass "
    "experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES.";

class Interpreter {
 public:
  Interpreter(const ShapedModel& model, const Delegation& xnnpack)
      : model_(model),
        xnnpack_(xnnpack),
        budget_(model.stored()),
        scales_(model.stored()),
        is_replaced_(replaced_by_xnnpack(model.stored())) {}

  void check(std::vector<Finding>& findings) {
    for (size_t i = 0; i < model_.stored().subgraphs().size(); ++i) {
      if (model_.inference().is_reached(i)) check_graph(i, findings);
    }
  }

 private:
  void check_graph(size_t index, std::vector<Finding>& findings) {
    // XNNPACK chooses and builds its ops before any shape is inferred.
    const Subgraph& stored = model_.stored().subgraphs()[index];
    const std::vector<Obstacle>& left = xnnpack_.graphs[index].obstacles;
    Surroundings as_stored(stored, xnnpack::unpackers(stored));
    const Subgraph& graph = model_.inferred().subgraphs()[index];
    Surroundings around(graph, Conversions(graph), &model_.inference(), &budget_);
    Blame blame(graph, findings);
    const bool is_replaced = is_replaced_[index];
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (model_.inference().fault(index, i) != nullptr) continue;
      if (const Obstacle unreadable = unreadable_options(graph.op(i))) {
        blame.add(i, kOptions, unreadable);
        continue;
      }
      const Obstacle kernel = judge_kernel(Node(around, i));
      if (is_replaced) {
        blame.add(i, kNeedsXnnpack, when(kernel.stops(), kernel), kOnlyWithXnnpack);
      } else if (left[i]) {
        blame.add(i, kernel.stops() ? kKernel : kWrongValues, kernel);
      } else if (Obstacle failure =
                     first_of({xnnpack::failure(Node(as_stored, i), scales_),
                               xnnpack::misfit(Node(around, i), Node(as_stored, i))})) {
        // Neither a kernel that spoils the values nor a missing one is a cure.
        if (!kernel && !graph.op(i).code().is_custom()) failure.remedy = kTurnOff;
        blame.add(i, kXnnpackFails, failure, "XNNPACK takes it and then fails the whole model: ");
      } else if (const Obstacle other = xnnpack::miscomputation(Node(as_stored, i))) {
        blame.add(i, kWrongValues, other);
      } else {
        blame.add(i, kNeedsXnnpack, kernel,
                  kernel.stops() ? kOnlyWithXnnpack
                                 : "it is right only thanks to XNNPACK: without that, ");
      }
    }
  }

  const ShapedModel& model_;
  const Delegation& xnnpack_;
  ReadingBudget budget_;
  xnnpack::Scales scales_;
  std::vector<bool> is_replaced_;  // by subgraph
};

const Delegation& xnnpack_delegation(const ShapedModel& model, SharedWork& shared) {
  return shared.xnnpack.get([&] { return xnnpack::delegation(model.stored()); });
}

}  // namespace

Obstacle judge_kernel(const Node& n) {
  static const RuleTable<Demands> table(
      all_rows({layer_demands(), math_demands(), movement_demands()}));
  return judge_demands(table, n);
}

const std::vector<Finding>& check_kernels(const ShapedModel& model, SharedWork& shared) {
  return shared.litert_kernels.get([&] {
    std::vector<Finding> findings;
    Interpreter(model, xnnpack_delegation(model, shared)).check(findings);
    return findings;
  });
}

TargetResult check_xnnpack(const ShapedModel& shaped, const TargetRequest& request) {
  std::vector<Finding> findings;
  for (const Finding& finding : check_kernels(shaped, *request.shared)) {
    const std::string_view code = finding.kind.code;
    if (code == kXnnpackFails.code || code == kWrongValues.code) findings.push_back(finding);
  }
  Delegation delegation = xnnpack_delegation(shaped, *request.shared);
  if (std::ranges::any_of(findings, stops)) delegation.refuse_all();
  return {std::move(findings), std::move(delegation)};
}

}  // namespace tfa::litert
