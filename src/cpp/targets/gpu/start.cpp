// Describes DelegateKernelCore::Setup in gpu/delegate.cc of LiteRT f674577.
#include "targets/gpu/start.h"

#include "model/places.h"

namespace tfa::gpu {
namespace {

constexpr FindingKind kFails{
    "gpu-fails", Severity::kError,
    "Fold the op if its inputs are constants, or see whether `--target gpu:mldrift` takes it."};
constexpr FindingKind kWrongValues{
    .code = "gpu-wrong-values",
    .severity = Severity::kError,
    .remedy = "Run the model on the CPU, or see whether `--target gpu:mldrift` takes it.",
    .spoils_values = true};
constexpr FindingKind kBackend{
    "gpu-backend", Severity::kWarning,
    "The delegate tries OpenCL, and then OpenGL. Compare its results with the CPU's on a device "
    "with OpenCL and on one without, and have the app use the CPU if it fails to start."};

// OpenGL needs one batch size for all the tensors of a partition. Only the first change is told.
class BatchWatch {
 public:
  explicit BatchWatch(const Subgraph& graph) : graph_(graph), conversions_(graph) {}

  Obstacle change_at(const Operator& op) {
    for (const Ints& operands : {op.inputs(), op.outputs()}) {
      for (const int32_t index : operands) {
        const Tensor tensor = graph_.tensor(index);
        if (has_changed_ || !is_computed(tensor) || conversions_.is_made_from_constant(index))
          continue;
        if (!first_) first_ = tensor;
        has_changed_ = Layout(tensor).batch != Layout(*first_).batch;
        if (has_changed_) {
          return unless_shapes(false,
                               "the first dimension, its batch size, differs between tensors",
                               *first_, tensor);
        }
      }
    }
    return {};
  }

 private:
  const Subgraph& graph_;
  Conversions conversions_;
  std::optional<Tensor> first_;
  bool has_changed_ = false;
};

void start_partition(const Subgraph& graph, const std::vector<size_t>& ops,
                     const Inference& inference, ReadingBudget& budget, Findings& found) {
  Surroundings around(graph, unpackers(graph), &inference, &budget);
  BatchWatch batches(graph);
  std::optional<size_t> stops_opencl;
  bool stops_opengl = false;
  for (const size_t i : ops) {
    const Node n(around, i);
    if (n.unpacks() || inference.fault(graph.index(), i) != nullptr || !has_shapes(n)) continue;
    const auto tell = [&](const FindingKind& kind, std::string_view lead, const Obstacle& why) {
      if (!why) return false;
      found.add(why.remedy.empty() ? kind : kind.with_remedy(why.remedy), op_place(graph, i), lead,
                why.reason);
      return true;
    };
    if (tell(kFails, "the delegate takes it and then fails to start: ", parse_failure(n))) continue;
    tell(kWrongValues, "the delegate computes wrong values: ", misreading(n));
    tell(kBackend, "", backend_caveat(n));
    if (tell(kBackend, "the OpenCL backend fails to start: ", opencl_failure(n))) stops_opencl = i;
    for (const Obstacle& failure : {opengl_failure(n), batches.change_at(n.op)})
      stops_opengl |=
          tell(kBackend, "without OpenCL, the OpenGL backend fails to start: ", failure);
  }
  if (stops_opencl && stops_opengl) {
    found.add(
        kFails.with_remedy("Remove the causes of the `gpu-backend` warnings for one backend."),
        op_place(graph, *stops_opencl),
        "the delegate fails to start: OpenCL lacks this op, and OpenGL fails too");
  }
}

}  // namespace

bool has_shapes(const Node& n) {
  const auto is_given = [](const Slot& slot) {
    return !slot.exists() || slot.is_shape_known || (slot.rank() > 0 && !slot.is_dynamic());
  };
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (!is_given(n.in(i))) return false;
  }
  for (size_t i = 0; i < n.op.outputs().size(); ++i) {
    if (!is_given(n.out(i))) return false;
  }
  return true;
}

std::vector<Finding> start_findings(const ShapedModel& shaped, const Delegation& delegation) {
  ReadingBudget budget(shaped.stored());
  Findings found;
  for (const Subgraph& graph : shaped.inferred().subgraphs()) {
    const std::vector<size_t> ops =
        delegation.graphs[graph.index()].ops_with(GraphDelegation::Fate::kDelegated);
    if (!ops.empty()) start_partition(graph, ops, shaped.inference(), budget, found);
  }
  return std::move(found).finish();
}

}  // namespace tfa::gpu
