#include "answers/op_findings.h"

#include <algorithm>
#include <set>

#include "analysis/uses/erased_masks.h"
#include "ops/infer/op_context.h"
#include "ops/infer/other_sizes.h"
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

Finding not_resizable(const Model& model, const OtherSizes::Failure& failure) {
  const auto& [subgraph, tensor] = failure.input;
  return {kNotResizable, place_of(model, failure.op),
          concat(tensor_place(model.subgraphs()[subgraph], tensor).text,
                 " is declared resizable, but no other size that was tried runs. At ",
                 Bracketed{failure.shape}, ", ", failure.message)};
}

}  // namespace

OpFindings::OpFindings(const ShapedModel& model, const std::vector<Finding>& verified)
    : warnings(
          errors_first({find_erased_masks(model.stored()), find_coarse_scales(model.stored())})),
      model_(model) {
  const auto& faults = model.inference().faults;
  const OtherSizes others(model);
  runs_at_another_size_ = others.one_runs;
  if (others.failure) warnings.push_back(not_resizable(model.stored(), *others.failure));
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
      request.target->runtime != Runtime::kLitert && !model_.given_inputs().empty();
  if (is_reconverted && !faults_.empty()) {
    std::erase_if(result.findings, [&](const Finding& finding) {
      const Place& place = finding.place;
      return place.subgraph && place.op && finding.kind.code != "micro-missing-op" &&
             model_.inference().fault(*place.subgraph, *place.op) != nullptr;
    });
  }
  if (request.target->runtime == Runtime::kLitert || is_reconverted) {
    result.findings.insert(result.findings.begin(), faults_.begin(), faults_.end());
  }
  if (request.target->runtime == Runtime::kLitert && model_.stored().compressions().has_metadata) {
    result.findings.push_back(
        {kCompressedForMicro,
         {},
         "its weights are compressed for TFLite Micro, and LiteRT cannot read them"});
  }
  return result;
}

bool OpFindings::micro_runs_it() const {
  return std::ranges::any_of(all_targets(), [&](const Target& target) {
    return target.runtime == Runtime::kMicro &&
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
