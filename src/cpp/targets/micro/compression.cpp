#include "targets/micro/compression.h"

#include "model/places.h"

namespace tfa::micro {
namespace {

constexpr FindingKind kCompressionBuild{
    "micro-compression", Severity::kWarning,
    "Build TFLite Micro with USE_TFLM_COMPRESSION, or compress again with its current tool."};
constexpr FindingKind kNotDecompressed{"micro-compression", Severity::kError,
                                       "Leave this tensor uncompressed, or compress it with the "
                                       "current tool, which adds a DECODE op."};
constexpr FindingKind kTableLayout{
    "micro-compression", Severity::kError,
    "Compress it with one table for each scale, or with one table if it has no scales."};

// The inputs at which a kernel looks for COMPRESSION_METADATA. None of CMSIS-NN's own does.
bool decompresses(Op op, size_t position, Kernels kernels) {
  const bool is_reference = kernels == Kernels::kReference;
  const OpFacts& facts = op_facts(op);
  switch (op) {
    case Op::CONV_2D:
    case Op::DEPTHWISE_CONV_2D:
    case Op::FULLY_CONNECTED:
    case Op::TRANSPOSE_CONV:
      return is_reference && (position == facts.roles.position(Role::kWeights) ||
                              position == facts.roles.position(Role::kBias));
    case Op::ASSIGN_VARIABLE: return facts.operand_name(position) == "value";
    case Op::CONCATENATION:
    case Op::CUSTOM: return true;
    default: return false;
  }
}

void check_compressed_operands(const Subgraph& graph, size_t index, Kernels kernels,
                               std::vector<Finding>& findings) {
  const Operator op = graph.op(index);
  for (size_t k = 0; k < op.inputs().size(); ++k) {
    const Compression* lut = graph.input(op, k).compression();
    if (lut == nullptr || !lut->is_legacy || decompresses(op.builtin(), k, kernels)) continue;
    findings.push_back({kNotDecompressed, op_place(graph, index),
                        concat("its kernel takes the table indices in input ", k, " for values")});
  }
  for (size_t k = 0; k < op.outputs().size(); ++k) {
    const Compression* lut = graph.output(op, k).compression();
    if (lut == nullptr || lut->state != Compression::State::kLut) continue;
    const Quantization scaling = graph.output(op, k).quantization();
    if (scaling.scales().size() == 1 && scaling.axis() != 0) {
      findings.push_back({kTableLayout.with_remedy("Set quantized_dimension to 0."),
                          op_place(graph, index),
                          concat("the kernel refuses output ", k, ", which has one scale on axis ",
                                 scaling.axis())});
    }
    if (!lut->defies_scales) continue;
    findings.push_back(
        {kTableLayout, op_place(graph, index),
         concat("the tables of output ", k,
                " are not laid out as its scales are, so the kernel decodes wrong values")});
  }
}

}  // namespace

void check_compression(const Model& model, Kernels kernels, std::vector<Finding>& findings) {
  if (model.compressions().has_metadata) {
    findings.push_back({kCompressionBuild,
                        {},
                        "it has COMPRESSION_METADATA: a build without USE_TFLM_COMPRESSION takes "
                        "table indices for weights, and computes nonsense"});
  }
  if (model.compressions().tensors.empty()) return;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i)
      check_compressed_operands(graph, i, kernels, findings);
  }
}

}  // namespace tfa::micro
