// What stops a model on TFLite Micro. That runtime ignores op versions.
#include "targets/micro/micro.h"

#include <algorithm>
#include <set>

#include "analysis/compiled/compiled.h"
#include "analysis/memory/memory.h"
#include "model/places.h"
#include "ops/infer/resize_stop.h"
#include "targets/kit/missing_ops.h"
#include "targets/micro/compression.h"
#include "targets/micro/interpreter.h"
#include "targets/micro/methods.h"

namespace tfa::micro {
namespace {

constexpr FindingKind kMissingOp{"micro-missing-op", Severity::kError,
                                 "Take this step out of the source model and do it in the app, or "
                                 "write a kernel and register it."};
constexpr FindingKind kOffsetWeights{
    .code = "micro-offset-weights",
    .severity = Severity::kError,
    .remedy = "Write the model with its weights in the FlatBuffer.",
    .spoils_values = true};
constexpr FindingKind kDynamicShape{
    "micro-dynamic-shape", Severity::kWarning,
    "If that is not the size you need, convert with a fixed shape."};
constexpr FindingKind kEthosU{"micro-ethos-u", Severity::kWarning,
                              "Build TFLite Micro with CO_PROCESSOR=ethos_u and the NPU's driver."};
constexpr FindingKind kArena{
    "micro-arena", Severity::kError,
    "Enlarge the arena, or shrink the tensors that `memory` lists at the peak."};
constexpr FindingKind kArenaUnproven = kArena.with_remedy(
    "Measure it on the device with arena_used_bytes(), and check without --arena.");

void check_op_codes(const Model& model, bool stops_at_first_error, std::vector<Finding>& findings) {
  std::set<const OpCode*> missing;
  for (const OpCode& code : model.op_codes()) {
    if (resolver_method(code).empty()) missing.insert(&code);
  }
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const OpCode& code = graph.op(i).code();
      if (!is_known(code.builtin) || missing.contains(&code)) {
        findings.push_back(
            {by_cause(kMissingOp, graph, i), op_place(graph, i),
             concat("TFLite Micro has no kernel for ",
                    code.is_custom() ? concat(Quoted{code.name}) : code.printable_name)});
        if (stops_at_first_error) return;
      } else if (code.name == "ethos-u") {
        findings.push_back({kEthosU, op_place(graph, i), "it runs only on an Ethos-U NPU"});
      }
    }
  }
}

void check_storage(const Model& model, std::vector<Finding>& findings) {
  size_t outside = 0;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.buffer().storage == Buffer::Storage::kOffset || tensor.is_external()) ++outside;
    }
  }
  if (outside == 0) return;
  findings.push_back({kOffsetWeights,
                      {},
                      concat("TFLite Micro never reads constants stored by offset or in another "
                             "file (",
                             outside, " here): the model loads and computes nonsense")});
}

// One warning for each dynamic input: the other dynamic tensors mostly follow from those. A
// dynamic batch gets none, since converters write one by default and its stored size is the one
// meant.
void check_inputs(const Subgraph& graph, std::vector<Finding>& findings) {
  for (const int32_t index : std::set<int32_t>(graph.inputs().begin(), graph.inputs().end())) {
    const Ints shape = graph.tensor(index).dynamic_shape();
    const auto dynamic_axes = std::ranges::count_if(shape, [](int32_t size) { return size < 0; });
    if (dynamic_axes == (shape.at_or(0, 0) < 0 ? 1 : 0)) continue;
    findings.push_back({kDynamicShape, tensor_place(graph, static_cast<size_t>(index)),
                        "TFLite Micro cannot resize: a dynamic dimension keeps its stored size"});
  }
}

// A custom op does not count: the application can register a kernel for it.
bool is_blocked(const Model& model, const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    const Place& place = finding.place;
    const bool is_at_foreign_op = [&] {
      if (!place.subgraph || !place.op) return false;
      const OpCode& code = model.subgraphs()[*place.subgraph].op(*place.op).code();
      return code.is_custom() && !code.is_flex() && resolver_method(code).empty();
    }();
    return stops(finding) && !is_at_foreign_op;
  });
}

Finding too_small(std::string_view bound, uint64_t needed, uint64_t given) {
  return {
      kArena, {}, concat("the model needs ", bound, needed, " bytes, and the arena has ", given)};
}

// Passes only an arena that is known to be large enough. `least` is a lower bound, if there is one.
void check_fit(uint64_t given, std::optional<uint64_t> least, Firmware& firmware,
               std::vector<Finding>& findings) {
  const auto unknown_fit = [&](std::optional<uint64_t> bytes, std::string_view why) {
    if (bytes && *bytes > given) return findings.push_back(too_small("at least ", *bytes, given));
    const std::string bound = bytes ? concat(", and at least ", *bytes, " bytes") : "";
    firmware.unproven_fit = {
        kArenaUnproven, {}, concat("the arena's size is unknown", bound, ": ", why)};
  };
  const TotalArena& arena = firmware.arena;
  if (!arena.total_bytes) return unknown_fit(least, arena.unknown_because);
  const uint64_t needed = *arena.total_bytes;
  const auto clamped = [](uint64_t bytes) {
    return static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX));
  };
  firmware.headroom_bytes = clamped(given) - clamped(needed);
  if (!arena.uncounted_ops.empty()) {
    unknown_fit(needed, concat("that leaves out what ", arena.uncounted_ops.front(), " allocates"));
  } else if (needed > given) {
    findings.push_back(too_small("", needed, given));
  }
}

// True if a kernel refuses its op. Ethos-U leaves ops to the reference kernels, and so asks too.
bool add_kernel_findings(const Model& model, Kernels kernels, const TargetRequest& request,
                         std::vector<Finding>& findings) {
  if (kernels != Kernels::kReference || request.stops_at_first_error) {
    return check_kernels(model, kernels, findings, request.stops_at_first_error);
  }
  const auto& known = request.shared->micro_reference_kernels.get([&] {
    SharedWork::KernelFindings found;
    found.is_refused = check_kernels(model, kernels, found.findings);
    return found;
  });
  findings.insert(findings.end(), known.findings.begin(), known.findings.end());
  return known.is_refused;
}

TargetResult check_with(Kernels kernels, const ShapedModel& shaped, const TargetRequest& request) {
  const Model& model = shaped.for_micro();
  TargetResult result;
  std::vector<Finding>& findings = result.findings;
  check_op_codes(model, request.stops_at_first_error, findings);
  // The application's own kernel would have to set the shapes that the file lacks.
  const bool lacks_kernel = std::ranges::any_of(findings, stops);
  if (!request.stops_at_first_error || std::ranges::none_of(findings, stops)) {
    check_storage(model, findings);
  }
  const std::optional<Compiled> compiled = Compiled::find(model);
  bool allocates = !is_blocked(model, findings) && (!compiled || compiled->runs_on_micro);
  if (!request.stops_at_first_error || std::ranges::none_of(findings, stops)) {
    if (add_kernel_findings(model, kernels, request, findings)) allocates = false;
    check_compression(model, kernels, findings);
  }
  if (!request.stops_at_first_error) {
    result.oldest_library = check_history(model, kernels, request.version, findings);
    if (request.version) result.hint = history_hint(*request.version);
  }
  if (request.stops_at_first_error) allocates = std::ranges::none_of(findings, stops);
  if (request.wants_arena || request.arena_bytes) {
    Firmware firmware;
    firmware.arena.unknown_because = "TFLite Micro cannot run the model";
    const std::optional<ResizeStop> stop = ResizeStop::find(shaped);
    if (allocates && stop) firmware.arena.unknown_because = stop->reason;
    const Model& planned = lacks_kernel ? shaped.for_planning() : model;
    if (allocates && !stop) firmware.arena = total_arena(planned, kernels);
    // The error that keeps the model from allocating already fails the check.
    if (request.arena_bytes && (allocates || std::ranges::none_of(findings, stops))) {
      std::optional<uint64_t> least;
      if (allocates && !stop && !firmware.arena.total_bytes)
        least = plan_memory(planned).lower_bound_bytes;
      check_fit(*request.arena_bytes, least, firmware, findings);
    }
    if (!request.stops_at_first_error)
      firmware.setup_code = setup_code(model, firmware.arena, *request.target);
    result.firmware = std::move(firmware);
  }
  if (model.has_subgraph(0)) check_inputs(model.subgraphs().front(), findings);
  return result;
}

}  // namespace

TargetResult check(const ShapedModel& shaped, const TargetRequest& request) {
  return check_with(Kernels::kReference, shaped, request);
}

TargetResult check_cmsis_nn(const ShapedModel& shaped, const TargetRequest& request) {
  return check_with(Kernels::kCmsisNn, shaped, request);
}

TargetResult check_cmsis_nn_mve(const ShapedModel& shaped, const TargetRequest& request) {
  return check_with(Kernels::kCmsisNnMve, shaped, request);
}

}  // namespace tfa::micro
