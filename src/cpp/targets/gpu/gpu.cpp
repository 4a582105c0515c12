// The facts are in gpu/common/model_builder.cc and delegates/utils.cc of LiteRT f674577.
#include "targets/gpu/gpu.h"

#include <algorithm>

#include "targets/gpu/rules.h"
#include "targets/gpu/start.h"
#include "targets/kit/static_only.h"
#include "targets/litert/interpreter.h"
#include "targets/litert/preparation.h"

namespace tfa::gpu {
namespace {

bool is_comparison(Op op) {
  return op == Op::EQUAL || op == Op::NOT_EQUAL || op == Op::LESS || op == Op::LESS_EQUAL ||
         op == Op::GREATER || op == Op::GREATER_EQUAL;
}

bool takes_type(Op op, const Tensor& tensor, bool is_input) {
  if (tensor.is_constant() || tensor.is_variable() || is(tensor, kF16Or32)) return true;
  if (tensor.type() == Type::INT32) {
    return op == Op::CAST || (is_input && (op == Op::ONE_HOT || op == Op::GATHER));
  }
  if (tensor.type() == Type::BOOL) {
    return op == Op::CAST || op == Op::LOGICAL_AND ||
           (is_input ? is_select(op) : is_comparison(op));
  }
  return is(tensor, kQ8);
}

Obstacle tensor_obstacle(const Node& n) {
  const size_t inputs = n.op.inputs().size();
  for (size_t i = 0; i < inputs + n.op.outputs().size(); ++i) {
    const bool is_input = i < inputs;
    const Tensor tensor = is_input ? n.stored(i) : n.out(i - inputs);
    if (tensor.rank() > 4) return too_many_dimensions(tensor);
    if (!takes_type(n.op.builtin(), tensor, is_input)) return unsupported_type(tensor, is_input);
  }
  return {};
}

Obstacle obstacle_of(const Node& n) {
  const OpRule* rule = rules().find(n.op);
  if (rule == nullptr) return {"the delegate has no kernel for it"};
  // First, since a type is often what raised the version, and the checks rely on the rank.
  if (Obstacle found = tensor_obstacle(n)) return found;
  if (Obstacle found = limits_obstacle(n, rule->newest_version, rule->computed)) return found;
  return rule->check == nullptr ? Obstacle{} : rule->check(n);
}

std::vector<Obstacle> obstacles(const Subgraph& graph) { return judge_ops(graph, obstacle_of); }

constexpr Delegate kDelegate{
    obstacles,
    {"gpu-fallback", Severity::kWarning, kFallbackAdvice},
    FindingKind{"gpu-partition", Severity::kWarning,
                "Remove the ops that the delegate refuses, since they split the graph, or raise "
                "its max_delegated_partitions option."}};

constexpr FindingKind kUnprepared{"gpu-cpu-kernel", Severity::kError, kMeetTheKernel};

// LiteRT prepares every op on its built-in kernel before it asks a delegate that needs static
// sizes.
std::vector<Finding> unprepared_ops(const ShapedModel& shaped) {
  const Inference& inference = shaped.inference();
  ReadingBudget budget(shaped.stored());
  Findings found;
  for (const Subgraph& graph : shaped.inferred().subgraphs()) {
    if (!inference.is_reached(graph.index())) continue;
    Surroundings around(graph, Conversions(graph), &inference, &budget);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (inference.fault(graph.index(), i) != nullptr) continue;  // every target lists those
      const Obstacle kernel = litert::judge_kernel(Node(around, i));
      if (litert::fails_to_prepare(kernel))
        litert::blame_preparation(kUnprepared, graph, i, kernel, found);
    }
  }
  return std::move(found).finish();
}

}  // namespace

TargetResult check(const ShapedModel& shaped, const TargetRequest& request) {
  TargetResult result = delegate_static_only(shaped, kDelegate);
  if (!result.findings.empty() || !result.delegation) return result;
  // What a kernel refuses is among LiteRT's findings, which other targets need too.
  if (!litert::check_kernels(shaped, *request.shared).empty())
    result.findings = unprepared_ops(shaped);
  if (result.findings.empty()) result.findings = start_findings(shaped, *result.delegation);
  if (std::ranges::any_of(result.findings, stops)) result.delegation->refuse_all();
  return result;
}

}  // namespace tfa::gpu
