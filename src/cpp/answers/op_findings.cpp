#include "answers/op_findings.h"

#include <algorithm>
#include <set>

#include "ops/infer/op_context.h"
#include "targets/litert/composites.h"
#include "targets/registry.h"
#include "verify/coarse_scales.h"
#include "verify/verify.h"

namespace tfa {
namespace {

constexpr std::string_view kResizeFirst =
    "Resize the input before allocating (resize_tensor_input), and check that size with "
    "--input-shape.";
constexpr FindingKind kPlaceholder{"input-placeholder", Severity::kError, kResizeFirst};
constexpr FindingKind kPlainPlaceholder{"input-placeholder", Severity::kWarning, kResizeFirst};
constexpr FindingKind kNotResizable{
    "input-not-resizable", Severity::kWarning,
    "Feed it the stored size. To use others, build this op's shape from its input's (or use -1) "
    "in the source model, and convert again."};

constexpr FindingKind kCompressedForMicro{"litert-compression", Severity::kError,
                                          "Give LiteRT the model as it was before compression."};

// The inputs of entry points that have a -1 in their signature, and no given shape.
InputShapes placeholders(const ShapedModel& model) {
  const Model& stored = model.stored();
  std::set<size_t> entries{0};
  for (const fb::SignatureDef& signature : stored.signatures())
    entries.insert(signature.subgraph_index());
  InputShapes found;
  for (const size_t entry : entries) {
    if (!stored.has_subgraph(entry)) continue;
    const Subgraph& graph = stored.subgraphs()[entry];
    for (const int32_t input : graph.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (!tensor.is_dynamic() || tensor.dynamic_shape().size() != tensor.rank() ||
          tensor.is_constant() || model.given_inputs().contains({entry, input})) {
        continue;
      }
      found[{entry, input}].assign(tensor.shape().begin(), tensor.shape().end());
    }
  }
  return found;
}

// Tries a few sizes that suit most strides and windows, on all dynamic axes and on some of them.
bool runs_at_another_size(const ShapedModel& model, const InputShapes& resizable) {
  struct Trial {
    int32_t batch;  // 0 keeps the stored size, and -1 doubles it
    int32_t others;
  };
  constexpr Trial kTrials[] = {{-1, -1}, {-1, 0},  {0, -1},  {0, 32},
                               {0, 224}, {0, 256}, {32, 32}, {0, 257}};
  for (const Trial& trial : kTrials) {
    InputShapes inputs = resizable;
    for (auto& [place, shape] : inputs) {
      const Ints signature =
          model.stored().subgraphs()[place.first].tensor(place.second).dynamic_shape();
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const int32_t size = axis == 0 ? trial.batch : trial.others;
        if (signature[axis] >= 0 || size == 0) continue;
        shape[axis] = size > 0 ? size : 2 * std::clamp(shape[axis], 1, INT32_MAX / 2);
      }
    }
    if (inputs == resizable) continue;
    inputs.insert(model.given_inputs().begin(), model.given_inputs().end());
    if (Inference(model.stored(), inputs).faults.empty()) return true;
  }
  return false;
}

// An input of unknown rank is stored like a scalar. Only `has_rank` tells them apart, and old
// converters set it nowhere.
bool runs_at_another_rank(const ShapedModel& model) {
  constexpr size_t kMostAxes = 4;
  if (model.inference().faults.empty() || !model.stored().has_subgraph(0)) return false;
  const Subgraph& graph = model.stored().subgraphs()[0];
  bool stores_ranks = false;
  for (size_t i = 0; i < graph.tensor_count(); ++i)
    stores_ranks |= graph.tensor(i).raw().has_rank();
  for (size_t rank = 1; stores_ranks && rank <= kMostAxes; ++rank) {
    InputShapes inputs = model.given_inputs();
    for (const int32_t input : graph.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (tensor.exists() && tensor.rank() == 0 && !tensor.raw().has_rank() &&
          !tensor.is_constant())
        inputs.try_emplace({0, input}, rank, 1);
    }
    if (inputs.size() == model.given_inputs().size()) return false;
    if (Inference(model.stored(), inputs).faults.empty()) return true;
  }
  return false;
}

class KnownErrors {
 public:
  explicit KnownErrors(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const Place& place = finding.place;
      if (!stops(finding) || !place.subgraph) continue;
      if (place.op) ops_.emplace(*place.subgraph, *place.op);
      if (place.tensor) tensors_.emplace(*place.subgraph, *place.tensor);
    }
  }

  [[nodiscard]] bool covers(const Subgraph& graph, size_t op) const {
    const auto has_error = [&](int32_t tensor) {
      return tensors_.contains({graph.index(), tensor});
    };
    return ops_.contains({graph.index(), op}) ||
           std::ranges::any_of(graph.op(op).inputs(), has_error);
  }

 private:
  std::set<std::pair<size_t, size_t>> ops_;
  std::set<std::pair<size_t, size_t>> tensors_;
};

Place place_of(const Model& model, std::pair<size_t, size_t> op) {
  return op_place(model.subgraphs()[op.first], op.second);
}

// The first op that fails when each dynamic axis is doubled.
std::optional<Finding> why_not_resizable(const ShapedModel& model, InputShapes inputs) {
  const Model& stored = model.stored();
  for (auto& [place, shape] : inputs) {
    const Ints signature = stored.subgraphs()[place.first].tensor(place.second).dynamic_shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (signature[axis] < 0) shape[axis] = 2 * std::clamp(shape[axis], 1, INT32_MAX / 2);
    }
  }
  const auto [input, tried] = *inputs.begin();
  inputs.insert(model.given_inputs().begin(), model.given_inputs().end());
  const Inference resized(stored, inputs);
  if (resized.faults.empty()) return std::nullopt;
  const auto& [op, fault] = *resized.faults.begin();
  return Finding{kNotResizable, place_of(stored, op),
                 concat(tensor_place(stored.subgraphs()[input.first], input.second).text,
                        " is declared resizable, but no other size that was tried runs. At ",
                        Bracketed{tried}, ", ", fault.message)};
}

}  // namespace

OpFindings::OpFindings(const ShapedModel& model, const std::vector<Finding>& verified)
    : warnings(find_coarse_scales(model.stored())), model_(model) {
  const auto& faults = model.inference().faults;
  const InputShapes resizable = placeholders(model);
  runs_at_another_size_ =
      (!resizable.empty() && runs_at_another_size(model, resizable)) || runs_at_another_rank(model);
  if (faults.empty() && !resizable.empty() && !runs_at_another_size_) {
    if (auto finding = why_not_resizable(model, resizable)) warnings.push_back(std::move(*finding));
  }
  const KnownErrors known(verified);
  Findings found;
  for (const auto& [op, fault] : faults) {
    if (known.covers(model.stored().subgraphs()[op.first], op.second)) continue;
    if (runs_at_another_size_) {
      found.add(kPlaceholder, place_of(model.stored(), op),
                "the model cannot run at its inputs' stored placeholder size: ", fault.message);
      break;
    }
    FindingKind kind = fault.kind;
    if (!model.given_inputs().empty() && kind.code == kBadShape.code) {
      kind.remedy =
          "Choose an input shape that this op can take, or convert the model for this one.";
    }
    found.add(kind, place_of(model.stored(), op), fault.message);
  }
  faults_ = std::move(found).finish();
  litert::excuse_replaced_ops(model.stored(), faults_);
}

TargetResult OpFindings::check(TargetRequest request) const {
  request.shared = shared_;
  TargetResult result = request.target->check(model_, request);
  // Micro's rules go by stored shapes. But no converter could store given ones that do not fit.
  const bool is_reconverted =
      !request.target->traits.uses_litert_loader && !model_.given_inputs().empty();
  if (is_reconverted && !faults_.empty()) {
    std::erase_if(result.findings, [&](const Finding& finding) {
      const Place& place = finding.place;
      return place.subgraph && place.op && finding.kind.code != "micro-missing-op" &&
             model_.inference().fault(*place.subgraph, *place.op) != nullptr;
    });
  }
  if (request.target->traits.uses_litert_loader || is_reconverted) {
    result.findings.insert(result.findings.begin(), faults_.begin(), faults_.end());
  }
  if (request.target->traits.uses_litert_loader && model_.stored().compressions().has_metadata) {
    result.findings.push_back(
        {kCompressedForMicro,
         {},
         "its weights are compressed for TFLite Micro, and LiteRT cannot read them"});
  }
  return result;
}

bool OpFindings::micro_runs_it() const {
  // An NPU's compiler is not a runtime, so only Micro's own targets count.
  return std::ranges::any_of(all_targets(), [&](const Target& target) {
    return target.traits.takes_arena &&
           std::ranges::none_of(
               target.check(model_, {.target = &target, .stops_at_first_error = true}).findings,
               is_error);
  });
}

std::vector<Finding> OpFindings::joined_with(const std::vector<Finding>& verified) const {
  std::vector<Finding> faults = faults_;
  for (Finding& fault : faults) {
    if (runs_at_another_size_) fault.kind = kPlainPlaceholder;
    fault.kind.stops_only_litert = model_.given_inputs().empty();
  }
  std::vector<Finding> all = errors_first({verified, faults, warnings});
  const auto may_run = [](const Finding& each) {
    return is_error(each) && each.kind.stops_only_litert;
  };
  if (std::ranges::none_of(all, may_run) || !micro_runs_it()) return all;
  for (Finding& finding : all) {
    if (!may_run(finding)) continue;
    finding.kind.severity = Severity::kWarning;
    finding.message += ". LiteRT refuses this, and TFLite Micro does not check it";
  }
  return errors_first({all});
}

std::vector<Finding> all_findings(const ShapedModel& model) {
  const std::vector<Finding> verified = verify(model.stored());
  return OpFindings(model, verified).joined_with(verified);
}

}  // namespace tfa
