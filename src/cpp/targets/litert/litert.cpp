#include "targets/litert/litert.h"

#include <algorithm>

#include "model/places.h"
#include "targets/kit/missing_ops.h"
#include "targets/litert/features.h"
#include "targets/litert/interpreter.h"
#include "targets/litert/kernels.h"
#include "targets/litert/old_ranks.h"
#include "targets/xnnpack/xnnpack.h"

namespace tfa::litert {
namespace {

constexpr FindingKind kMissingOp{
    "litert-missing-op", Severity::kError,
    "Convert the model again to ops that LiteRT has, or register a kernel."};
constexpr FindingKind kOpVersion{
    "litert-op-version", Severity::kError,
    "Use a newer runtime, or convert with a converter as old as the runtime."};
constexpr FindingKind kRecentOpVersion{
    "litert-op-version", Severity::kError,
    "Use LiteRT's own package, which runs ahead of its number: ai-edge-litert 2.4.1 calls itself "
    "runtime 2.21.0 and has this op version."};
constexpr FindingKind kXnnpackOnly{"litert-custom-op", Severity::kWarning,
                                   "Keep the default XNNPACK delegate on, or register a kernel."};
constexpr FindingKind kFeature{
    "litert-feature", Severity::kError,
    "Use a newer runtime, or write the model with its data in the FlatBuffer."};
constexpr FindingKind kNewFeature = kFeature.with_remedy(
    "Use a newer runtime, or quantize and convert with tools as old as the runtime.");
constexpr FindingKind kNewRank = kFeature.with_remedy(
    "Use a newer runtime, or reshape around this op in the source model, to fewer dimensions.");
constexpr FindingKind kRecentFeature = kFeature.with_remedy(
    "Use LiteRT's own package, which runs ahead of its number: ai-edge-litert 2.4.1 calls itself "
    "runtime 2.21.0 and reads this.");
constexpr FindingKind kMisreadOp{
    "litert-op-code-field", Severity::kWarning,
    "Use runtime 2.4 or later, or `fix`, which writes deprecated_builtin_code too."};
constexpr FindingKind kMisreadByTarget{"litert-op-code-field", Severity::kError, kMisreadOp.remedy};
constexpr FindingKind kExternal{"litert-external-weights", Severity::kWarning,
                                "Give a recent LiteRT the file that holds the weights, or let "
                                "`fix` write them into the model."};
constexpr FindingKind kFlexOp{
    "litert-flex-op", Severity::kError,
    "Link the Flex delegate, or take this step out of the source model and do it in the app."};
constexpr FindingKind kCustomOp{"litert-custom-op", Severity::kError,
                                "Register its kernel or apply its delegate."};
constexpr FindingKind kFailsLate{"litert-fails-on-invoke", Severity::kWarning,
                                 "Supply the op, through its kernel or delegate, before invoking."};

constexpr RuntimeVersion kPackageRuntime{{2, 21, 0}};
// Before this, a custom op with no kernel is refused even if XNNPACK has one.
constexpr RuntimeVersion kXnnpackCustomOpsSince{{2, 17, 0}};
constexpr RuntimeVersion kHadamardSince{{2, 20, 0}};  // 2.19 lacks it, and 2.21 has it
constexpr RuntimeVersion kLastRuntime{{2, 23, 0}};

std::string needs(std::string_view what, RuntimeVersion first, RuntimeVersion runtime) {
  return concat(what, " needs runtime ", first.text(), ", which is newer than ", runtime.text());
}

std::optional<Finding> check_custom(const OpCode& code, std::optional<RuntimeVersion> runtime) {
  if (code.name == "aeq.hadamard_rotation" && runtime && *runtime < kHadamardSince) {
    return Finding{kNewFeature,
                   {},
                   concat("runtime ", runtime->text(), " has no kernel for ", Quoted{code.name})};
  }
  if (is_registered(code.name)) return std::nullopt;
  const auto supplier = supplier_of(code.name);
  return Finding{code.is_flex() ? kFlexOp : kCustomOp,
                 {},
                 concat("LiteRT has no kernel for ", Quoted{code.name},
                        supplier ? concat("; it comes from ", *supplier) : "")};
}

std::optional<Finding> check_code(const OpCode& code, std::optional<RuntimeVersion> runtime) {
  if (code.is_custom()) return check_custom(code, runtime);
  if (!has_cpu_kernel(code.builtin)) {
    return Finding{kMissingOp, {}, concat("LiteRT has no CPU kernel for ", code.printable_name)};
  }
  if (is_undated(code.builtin, code.version)) {
    if (!runtime || *runtime >= kLastRuntime) return std::nullopt;
    return Finding{kRecentOpVersion,
                   {},
                   concat(versioned_name(code), " is newer than runtime ", runtime->text())};
  }
  const auto first = first_runtime(code.builtin, code.version);
  if (!first) {
    return Finding{kOpVersion, {}, concat("no known runtime has ", versioned_name(code))};
  }
  if (!runtime || *first <= *runtime) return std::nullopt;
  return Finding{*first > kPackageRuntime ? kRecentOpVersion : kOpVersion,
                 {},
                 needs(versioned_name(code), *first, *runtime)};
}

void blame_ops(const Subgraph& graph, const std::vector<std::optional<Finding>>& by_code,
               const TargetRequest& request, TargetResult& result) {
  std::vector<Finding>& findings = result.findings;
  std::vector<Obstacle> left_by_xnnpack;
  // The runtime prepares ops only up to the first whose output has a size that depends on data.
  bool is_prepared = true;
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Op builtin = graph.op(i).builtin();
    if (builtin == Op::UNIQUE ||
        (builtin == Op::WHERE && !graph.input(graph.op(i), 0).is_constant()))
      is_prepared = false;
    const size_t code = graph.op(i).raw().opcode_index();
    if (code >= by_code.size()) continue;
    const auto& finding = by_code[code];
    if (!finding) continue;
    findings.push_back({finding->kind, op_place(graph, i), finding->message});
    if (!graph.op(i).code().is_custom()) continue;
    findings.back().kind = by_cause(finding->kind, graph, i);
    // XNNPACK is applied by default, and runs a few custom ops that have no kernel.
    if (left_by_xnnpack.empty()) left_by_xnnpack = xnnpack::obstacles(graph);
    if (!left_by_xnnpack[i] && request.version && *request.version < kXnnpackCustomOpsSince) {
      findings.back().message +=
          concat(". XNNPACK runs no custom op before runtime ", kXnnpackCustomOpsSince.text());
    } else if (!left_by_xnnpack[i]) {
      findings.back().kind = kXnnpackOnly;
      findings.back().message += ", but XNNPACK runs it";
    } else if (!is_prepared) {
      findings.back().kind = by_cause(kFailsLate, graph, i);
      if (request.is_strict) findings.back().kind.severity = Severity::kError;
      findings.back().message += ". The model loads without it, but then every invoke fails";
      if (!result.fails_when_invoked) result.fails_when_invoked = findings.back();
    }
  }
}

void check_features(const Model& model, RuntimeVersion runtime, std::vector<Finding>& findings) {
  for (const auto& [feature, subgraph, index, is_op] : feature_uses(model)) {
    const RuntimeVersion since = feature->since.value_or(kLastRuntime);
    const Subgraph& graph = model.subgraphs()[subgraph];
    if (feature == &kUnknownType) {
      findings.push_back({kNewFeature, tensor_place(graph, index),
                          concat("no known runtime has tensor type ", graph.tensor(index).type())});
      continue;
    }
    if (since <= runtime) continue;
    std::string message = feature->since
                              ? needs(feature->name, since, runtime)
                              : concat(feature->name, " is newer than runtime ", runtime.text());
    FindingKind kind = since > kPackageRuntime ? kRecentFeature : kNewFeature;
    if (is_op && feature == rank_feature(graph, graph.op(index))) {
      message += concat(": its input is ", Bracketed{graph.input(graph.op(index), 0).shape()},
                        " and its output ", Bracketed{graph.output(graph.op(index)).shape()});
      if (since <= kPackageRuntime) kind = kNewRank;
    }
    if (!feature->before.empty()) message += concat(". ", feature->before);
    findings.push_back(
        {kind, is_op ? op_place(graph, index) : tensor_place(graph, index), message});
  }
}

// One finding for each op code, and only where a runtime that old is in question.
void check_op_code_fields(const Model& model, std::optional<RuntimeVersion> runtime,
                          const OldestRuntime& oldest, std::vector<Finding>& findings) {
  FindingKind kind = kMisreadOp;
  if (runtime && runtime < kWideOpCodes.since) {
    kind = kMisreadByTarget;
  } else if (oldest.set_by.size() != 1 || oldest.set_by[0] != kWideOpCodes.name) {
    return;
  }
  for (size_t i = 0; i < model.op_codes().size(); ++i) {
    const std::optional<Op> other = misread_as(model, i);
    if (!other) continue;
    findings.push_back({kind,
                        {},
                        concat(model.op_code(i).printable_name,
                               " is set only in builtin_code, so a runtime before 2.4 reads it as ",
                               std::string_view(fb::EnumNameBuiltinOperator(*other)))});
  }
}

// LiteRT's packages have been numbered 1.0 to 1.4 and 2.0 to 2.4.
std::optional<std::string> numbering_hint(RuntimeVersion version) {
  const auto [major, minor, patch] = version.parts;
  constexpr uint32_t kPlayServices = 16;
  if (major >= kPlayServices) {
    return concat(version.text(),
                  " looks like a Google Play services version, which does not tell the runtime's. "
                  "The model was checked for the newest runtime. On the device, "
                  "TensorFlowLite.runtimeVersion() gives the number to use here.");
  }
  if (RuntimeVersion{{major, minor, 0}} > kLastRuntime) {
    return concat(version.text(),
                  " is newer than any runtime that the rules know, so the model was checked for ",
                  kLastRuntime.text(), '.');
  }
  if (major < 1 || major > 2 || minor > 4) return std::nullopt;
  return concat(major, '.', minor, " is read as TensorFlow ", major, '.', minor,
                ". If you mean the LiteRT package of that number, its runtime is much newer: "
                "for ai-edge-litert 2.4.1, use `litert` without a version.");
}

}  // namespace

TargetResult check(const ShapedModel& shaped, const TargetRequest& request) {
  const Model& model = shaped.stored();
  const std::optional<RuntimeVersion> runtime = request.version;
  TargetResult result;
  result.needs.emplace(model);
  if (runtime) result.hint = numbering_hint(*runtime);
  std::vector<Finding>& findings = result.findings;
  std::vector<std::optional<Finding>> by_code;
  const std::vector<size_t> uses = model.op_code_uses();
  for (const OpCode& code : model.op_codes()) {
    const bool unused = uses[by_code.size()] == 0;
    const auto& finding = by_code.emplace_back(check_code(code, runtime));
    if (finding && unused && !code.is_custom()) {
      findings.push_back(*finding);
      findings.back().message += "; no op uses it, but every listed op code must resolve";
    }
  }
  for (const Subgraph& graph : model.subgraphs()) {
    blame_ops(graph, by_code, request, result);
  }
  if (runtime && *runtime < kOffsetsSince && stores_by_offset(model)) {
    findings.push_back({kFeature, {}, needs(kOffsets, kOffsetsSince, *runtime)});
  }
  const std::optional<RuntimeVersion> oldest = result.needs->oldest.version;
  if (!oldest || *oldest > runtime.value_or(kLastRuntime)) {
    check_features(model, runtime.value_or(kLastRuntime), findings);
  }
  check_op_code_fields(model, runtime, result.needs->oldest, findings);
  if (has_external_weights(model)) {
    findings.push_back(
        {kExternal, {}, "weights are in another file; the first runtime that reads it is unknown"});
  }
  const std::vector<Finding>& of_kernels = check_kernels(shaped, *request.shared);
  findings.insert(findings.end(), of_kernels.begin(), of_kernels.end());
  return result;
}

}  // namespace tfa::litert
