// Describes litert/core/model/model_load.cc and litert/runtime/compiled_model.cc of LiteRT f674577.
#include "targets/mldrift/compiled_model.h"

#include <algorithm>
#include <iterator>

#include "targets/kit/missing_ops.h"
#include "targets/kit/scaling.h"
#include "targets/kit/static_only.h"
#include "targets/litert/composites.h"
#include "targets/litert/interpreter.h"
#include "targets/litert/kernels.h"
#include "targets/litert/loader.h"
#include "targets/litert/needs.h"
#include "targets/litert/preparation.h"
#include "targets/xnnpack/xnnpack.h"

namespace tfa::mldrift {
namespace {

constexpr FindingKind kUnloadable{
    "mldrift-load", Severity::kError,
    "Convert the model without it, or use the Interpreter API and `--target gpu`."};
constexpr FindingKind kStateful = kUnloadable.with_remedy(
    "Unroll the recurrent layer and pass its state as inputs and outputs, or use the Interpreter "
    "API and `--target gpu`.");
constexpr FindingKind kUnprepared{"mldrift-cpu-kernel", Severity::kError, kMeetTheKernel};
constexpr FindingKind kUnresolved{
    "mldrift-custom-op", Severity::kError,
    "Register its kernel in CompiledModel's options, or convert the model without it."};
constexpr FindingKind kStranded{
    "mldrift-fails-on-invoke", Severity::kWarning,
    "Remove the causes of the `mldrift-fallback` warnings, so that the GPU runs this op."};
constexpr FindingKind kDynamicTensor{"dynamic-tensor", Severity::kError, {}};

// CompiledModel gives these a kernel that prepares, and fails if it is ever run.
bool has_placeholder_kernel(const OpCode& code) {
  constexpr std::string_view kNames[] = {"Convolution2DTransposeBias",
                                         "MaxPoolingWithArgmax2D",
                                         "MaxUnpooling2D",
                                         "Resampler",
                                         "moe",
                                         "custom_call.GroupNorm",
                                         "custom_call.LayerNorm",
                                         "custom_call.RmsNorm",
                                         "custom_call.PixelShuffle"};
  return code.is_custom() && std::ranges::find(kNames, code.name) != std::end(kNames);
}

// Of the custom ops that Python's interpreter has, those of the plain op resolver.
bool has_custom_kernel(const OpCode& code) {
  constexpr std::string_view kNames[] = {"NumericVerify", "Mfcc", "AudioSpectrogram",
                                         "TFLite_Detection_PostProcess", "aeq.hadamard_rotation"};
  return has_placeholder_kernel(code) || std::ranges::find(kNames, code.name) != std::end(kNames);
}

bool resolves(const OpCode& code) {
  if (code.is_custom()) return has_custom_kernel(code);
  return litert::has_cpu_kernel(code.builtin) &&
         (litert::is_undated(code.builtin, code.version) ||
          litert::first_runtime(code.builtin, code.version));
}

void check_tensor(const Subgraph& graph, size_t index, Findings& found) {
  const Tensor tensor = graph.tensor(index);
  const auto refuse = [&](const FindingKind& kind, const auto&... what) {
    found.add(kind, tensor_place(graph, index), "CompiledModel cannot load ", what...);
  };
  const size_t scales = scale_count(tensor);
  const size_t zero_points = tensor.quantization().zero_points().size();
  if (tensor.is_variable()) {
    refuse(kStateful, "a variable tensor");
  } else if (!is_known(tensor.type()) || is(tensor, kC128 | TypeSet(Type::VARIANT))) {
    refuse(kUnloadable, "a tensor of type ", tensor.type());
  } else if (!tables(tensor.raw().variant_tensors()).empty()) {
    refuse(kUnloadable, "a tensor that has variant_tensors");
  } else if (scales != zero_points &&
             (scales == 0 || zero_points == 0 || std::min(scales, zero_points) > 1)) {
    refuse(kUnloadable, "a tensor with ", scales, " scales and ", zero_points, " zero points");
  }
}

void check_signatures(const Model& model, Findings& found) {
  for (const fb::SignatureDef& signature : model.signatures()) {
    if (!model.has_subgraph(signature.subgraph_index())) continue;
    const Subgraph& graph = model.subgraphs()[signature.subgraph_index()];
    if (tables(signature.inputs()).size() != graph.inputs().size() ||
        tables(signature.outputs()).size() != graph.outputs().size()) {
      found.add(kUnloadable, subgraph_place(graph),
                "CompiledModel cannot load a signature that has more or fewer inputs or outputs "
                "than its subgraph");
    }
  }
}

// A delegate that needs static sizes makes LiteRT prepare every op first, to look for dynamic ones.
class Preparation {
 public:
  Preparation(const ShapedModel& shaped, SharedWork& shared)
      : shaped_(shaped),
        budget_(shaped.stored()),
        may_kernels_refuse_(!litert::check_kernels(shaped, shared).empty()) {
    for (const OpCode& code : shaped.stored().op_codes()) resolves_.push_back(resolves(code));
  }

  bool run(std::vector<Finding>& findings) && {
    for (const Subgraph& graph : shaped_.inferred().subgraphs()) check_graph(graph);
    const std::vector<size_t> uses = shaped_.stored().op_code_uses();
    for (size_t i = 0; i < resolves_.size(); ++i) {
      const OpCode& code = shaped_.stored().op_code(i);
      if (resolves_[i] || uses[i] > 0 || code.is_custom()) continue;
      found_.add(kUnprepared.with_remedy("Remove the unused op code."), {},
                 "LiteRT has no kernel for version ", code.version, " of ", code.printable_name,
                 ", which the model lists");
    }
    return append(std::move(found_), findings) && !has_refusal_;
  }

 private:
  void check_graph(const Subgraph& graph) {
    Surroundings around(graph, Conversions(graph), &shaped_.inference(), &budget_);
    left_by_xnnpack_.clear();
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Node n(around, i);
      const size_t code = n.op.raw().opcode_index();
      if (code >= resolves_.size()) continue;
      if (!resolves_[code] && n.op.code().is_custom()) {
        found_.add(by_cause(kUnresolved, graph, i), op_place(graph, i),
                   "CompiledModel has no kernel for ", Quoted{n.op.code().name},
                   ", so it cannot compile the model for the GPU");
      } else if (!resolves_[code] || litert::unreadable_options(n.op)) {
        has_refusal_ = true;
      } else if (!shaped_.inference().is_reached(graph.index())) {
        continue;
      } else if (const Fault* fault = shaped_.inference().fault(graph.index(), i)) {
        has_refusal_ = true;
        if (is_replaced(graph)) blame(graph, i, {fault->message});
      } else if (const Obstacle kernel = may_kernels_refuse_ ? litert::judge_kernel(n) : Obstacle{};
                 litert::fails_to_prepare(kernel)) {
        has_refusal_ = true;
        if (is_replaced(graph) || xnnpack_takes(graph, i)) blame(graph, i, kernel);
      }
    }
  }

  void blame(const Subgraph& graph, size_t op, const Obstacle& obstacle) {
    litert::blame_preparation(kUnprepared, graph, op, obstacle, found_);
  }

  bool is_replaced(const Subgraph& graph) {
    if (is_replaced_.empty()) is_replaced_ = litert::replaced_by_xnnpack(shaped_.stored());
    return is_replaced_[graph.index()];
  }

  bool xnnpack_takes(const Subgraph& graph, size_t op) {
    if (left_by_xnnpack_.empty())
      left_by_xnnpack_ = xnnpack::obstacles(shaped_.stored().subgraphs()[graph.index()]);
    return !left_by_xnnpack_[op];
  }

  const ShapedModel& shaped_;
  ReadingBudget budget_;
  bool may_kernels_refuse_;
  Findings found_;
  bool has_refusal_ = false;
  std::vector<bool> resolves_;             // by op code
  std::vector<bool> is_replaced_;          // by subgraph; empty until it is needed
  std::vector<Obstacle> left_by_xnnpack_;  // by op of the subgraph at hand; likewise
};

}  // namespace

bool append(Findings&& found, std::vector<Finding>& findings) {
  const bool is_fine = found.empty();
  std::ranges::move(std::move(found).finish(), std::back_inserter(findings));
  return is_fine;
}

bool loads(const Model& model, std::vector<Finding>& findings) {
  Findings found;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) check_tensor(graph, i, found);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (op.builtin() > Op::STABLEHLO_COMPOSITE) {  // seen in ai-edge-litert 2.4.1
        found.add(kUnloadable, op_place(graph, i),
                  "CompiledModel cannot load an op that is newer than STABLEHLO_COMPOSITE");
      } else if (!op.intermediates().empty()) {
        found.add(kStateful, op_place(graph, i),
                  "CompiledModel cannot load an op with intermediates");
      } else if (!view(op.raw().mutating_variable_inputs()).empty()) {
        found.add(kUnloadable, op_place(graph, i),
                  "CompiledModel cannot load an op with mutating_variable_inputs");
      }
    }
  }
  check_signatures(model, found);
  return append(std::move(found), findings);
}

bool prepares(const ShapedModel& shaped, SharedWork& shared, std::vector<Finding>& findings) {
  const bool has_kernels = Preparation(shaped, shared).run(findings);
  const std::vector<Finding> dynamic = dynamic_tensor_findings(
      shaped, kDynamicTensor, ". So CompiledModel fails to compile for the GPU");
  findings.insert(findings.end(), dynamic.begin(), dynamic.end());
  return has_kernels && dynamic.empty();
}

void find_stranded_ops(const Model& model, bool is_strict, TargetResult& result) {
  if (!result.delegation || std::ranges::none_of(model.op_codes(), has_placeholder_kernel)) return;
  const Delegation& delegation = *result.delegation;
  FindingKind kind = kStranded;
  if (is_strict) kind.severity = Severity::kError;
  Findings found;
  for (const Subgraph& graph : model.subgraphs()) {
    const auto& fates = delegation.graphs[graph.index()].fates;
    const std::vector<Obstacle> left_by_xnnpack = xnnpack::obstacles(graph);
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (fates[i] != GraphDelegation::Fate::kDelegated && left_by_xnnpack[i] &&
          has_placeholder_kernel(graph.op(i).code())) {
        found.add(
            kind, op_place(graph, i),
            "it is not delegated and has no CPU kernel. The model compiles, but every run fails");
      }
    }
  }
  const size_t first = result.findings.size();
  if (!append(std::move(found), result.findings))
    result.fails_when_invoked = result.findings[first];
}

}  // namespace tfa::mldrift
