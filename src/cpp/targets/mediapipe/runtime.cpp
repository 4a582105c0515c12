#include "targets/mediapipe/runtime.h"

#include <algorithm>

#include "base/escape.h"
#include "targets/kit/demands.h"
#include "targets/litert/litert.h"

namespace tfa::mediapipe {
namespace {

// Each is registered for one version.
constexpr std::pair<std::string_view, int32_t> kCustomOps[] = {
    {"Convolution2DTransposeBias", 1},
    {"FusedBatchNormV3", 1},
    {"KmeansEmbeddingLookup", 1},
    {"Landmarks2TransformMatrix", 2},
    {"MaxPoolingWithArgmax2D", 1},
    {"MaxUnpooling2D", 1},
    {"NGramHash", 1},
    {"RaggedTensorToTensor", 1},
    {"TFSentencepieceTokenizeOp", 1},
    {"TransformLandmarks", 2},
    {"TransformTensorBilinear", 2},
};

constexpr FindingKind kUnknownOp{
    "mediapipe-op", Severity::kError,
    "Convert the model again without this op, or run it with LiteRT and supply the op there."};

constexpr FindingKind kUnverified =
    kModel.with_remedy("Run it with LiteRT, which lacks this check.");

// To the verifier, even an empty list of data makes a constant.
bool lists_data(const Model& model, const Tensor& tensor) {
  const Tables<fb::Buffer> buffers = tables(model.raw().buffers());
  const uint32_t buffer = tensor.raw().buffer();
  return buffer != 0 && buffer < buffers.size() && buffers[buffer].data() != nullptr;
}

Unmet verified(const Subgraph& graph) {
  std::vector<bool> is_set(graph.tensor_count());
  for (const int32_t id : graph.inputs()) {
    if (graph.has_tensor(id)) is_set[static_cast<size_t>(id)] = true;
  }
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const auto at_op = [&](Finding finding) {
      finding.place = op_place(graph, i);
      return finding;
    };
    for (const int32_t id : graph.op(i).inputs()) {
      if (!graph.has_tensor(id) || is_set[static_cast<size_t>(id)]) continue;
      const Tensor tensor = graph.tensor(id);
      if (tensor.is_constant() || tensor.is_variable() || lists_data(graph.model(), tensor))
        continue;
      return at_op(refusal(kUnverified,
                           concat("nothing writes its input ", TensorLabel{graph.index(), id}),
                           concat("Input tensor ", id, " to op ", i)));
    }
    for (const int32_t id : graph.op(i).outputs()) {
      if (!graph.has_tensor(id)) continue;
      is_set[static_cast<size_t>(id)] = true;
      if (graph.tensor(id).is_constant() || !lists_data(graph.model(), graph.tensor(id))) continue;
      return at_op(refusal(kUnverified, "its output's buffer has an empty list of data",
                           concat("Output tensor ", id, " to op ", i)));
    }
  }
  return {};
}

const OpCode* custom_code_at(const Model& model, const Place& place) {
  if (!place.subgraph || !place.op) return nullptr;
  const OpCode& code = model.subgraphs()[*place.subgraph].op(*place.op).code();
  return code.is_custom() ? &code : nullptr;
}

}  // namespace

Unmet verified_graphs(const Subject& s) {
  for (const Subgraph& graph : s.model.subgraphs()) {
    if (Unmet unmet = verified(graph)) return unmet;
  }
  return {};
}

std::vector<Finding> runtime_findings(const ShapedModel& shaped, const TargetRequest& request) {
  TargetRequest strict = request;
  strict.is_strict = true;  // a task that is created and can never be called is of no use
  std::vector<Finding> kept;
  for (Finding& finding : litert::check(shaped, strict).findings) {
    if (!is_error(finding)) continue;  // LiteRT's warnings are about settings that a task fixes
    const OpCode* code = custom_code_at(shaped.stored(), finding.place);
    if (finding.kind.code == "xnnpack-fails") {
      finding.kind.remedy = kMeetTheKernel;
    } else if (code != nullptr && !litert::is_registered(code->name)) {
      const std::pair<std::string_view, int32_t> op{code->name, code->version};
      if (std::ranges::count(kCustomOps, op) > 0) continue;
      finding.kind = kUnknownOp;
      finding.message = concat(
          "neither LiteRT nor MediaPipe has version ", code->version, " of ", Quoted{code->name},
          ". At the first call, MediaPipe says: \"Failed to allocate tensors\"");
    }
    kept.push_back(std::move(finding));
  }
  return kept;
}

}  // namespace tfa::mediapipe
