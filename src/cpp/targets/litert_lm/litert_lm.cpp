#include "targets/litert_lm/litert_lm.h"

#include "targets/litert/litert.h"

namespace tfa::litert_lm {
namespace {

constexpr FindingKind kNoBundle{
    "litert-lm-format", Severity::kError,
    "Pack it as a .litertlm with its tokenizer and LLM metadata, using litert-lm-builder."};

// The engine is built with a recent LiteRT and XNNPACK, and supplies the weights sections.
void add_op_findings(const ShapedModel& shaped, const TargetRequest& request,
                     TargetResult& result) {
  TargetResult on_cpu = litert::check(shaped, request);
  result.fails_when_invoked = std::move(on_cpu.fails_when_invoked);
  for (Finding& finding : on_cpu.findings) {
    const std::string_view code = finding.kind.code;
    if (is_error(finding) || (code != "litert-external-weights" && code != "litert-custom-op"))
      result.findings.push_back(std::move(finding));
  }
}

}  // namespace

Finding refusal(const FindingKind& kind, std::string place, std::string_view what,
                std::string_view error) {
  return {kind, {.text = std::move(place)}, concat(what, ". LiteRT-LM says \"", error, '"')};
}

TargetResult check(const ShapedModel& shaped, const TargetRequest& request) {
  Packing packing;
  if (request.packing) {
    packing = *request.packing;
  } else {
    packing.faults.push_back(refusal(kNoBundle, "model", "it is not in a .litertlm or .task bundle",
                                     "Invalid magic number"));
  }
  TargetResult result{packing.faults};
  if (packing.is_main) {
    for (Finding& finding : check_signatures(shaped.stored(), packing))
      result.findings.push_back(std::move(finding));
  } else if (packing.faults.empty()) {
    result.hint = "This is about its ops alone. The main model's verdict is the bundle's.";
  }
  if (packing.is_for_cpu && !packing.is_for_npu) {
    add_op_findings(shaped, request, result);
  } else {
    result.hint = "It is packed for a GPU or an NPU, whose demands on the model were not checked.";
  }
  return result;
}

}  // namespace tfa::litert_lm
