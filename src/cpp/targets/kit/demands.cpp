#include "targets/kit/demands.h"

#include <cmath>

namespace tfa {
namespace {

constexpr std::string_view kChangeType =
    "Convert with a type that the kernel takes: plain float32, or full int8 quantization with a "
    "representative dataset.";

}  // namespace

Obstacle judge_demands(const RuleTable<Demands>& table, const Node& n) {
  const Demands* demands = table.find(n.op);
  if (demands == nullptr) return {};
  for (size_t i = 0; i < demands->inputs.size(); ++i) {
    if (Obstacle found = type_in(n.in(i), demands->inputs[i])) return found;
  }
  if (Obstacle found = type_in(n.out(), demands->output)) return found;
  return demands->check == nullptr ? Obstacle{} : demands->check(n);
}

Obstacle type_in(const Slot& slot, TypeSet types) {
  return about(slot, types.has(slot.type()), kChangeType, " is ", slot.type(),
               ", and the kernel takes ", types);
}

Obstacle types_match(const Slot& reference, const Slot& slot) {
  return about(slot, !reference.exists() || slot.type() == reference.type(),
               "Give both one type: cast, quantize or dequantize one of them before this op.",
               " is ", slot.type(), ", and must be ", reference.type(), " like ", reference.name);
}

Obstacle rank_within(const Slot& slot, size_t least, size_t most) {
  const bool is_too_high = slot.rank() > most;
  return about(slot, !slot.is_shape_known || (slot.rank() >= least && !is_too_high),
               "Reshape around this op in the source model, to a rank that the kernel takes. If "
               "the converter removes the reshapes, give the inputs that rank where they are made.",
               " has rank ", slot.rank(), ", and the kernel takes ",
               std::string_view(is_too_high ? "at most " : "at least "),
               is_too_high ? most : least);
}

Obstacle is_stored_constant(const Slot& slot) {
  return about(slot, slot.is_constant(),
               "Convert with fixed input shapes, so that the converter folds it.",
               " is computed at run time, and the kernel needs a constant");
}

Obstacle taken_as_one_type(const Slot& reference, const Slot& slot) {
  const auto are = [&](TypeSet types) { return is(reference, types) && is(slot, types); };
  const double shift =
      static_cast<double>(zero_point_of(reference)) - static_cast<double>(zero_point_of(slot));
  Obstacle mismatch = types_match(reference, slot).wrong_values();
  mismatch.is_conditional = std::abs(shift) < 128 &&
                            (are(kQ8) || are(kI16 | kU16) || are(kI32 | kU32) || are(kI64 | kU64));
  return mismatch;
}

void Blame::add(size_t op, FindingKind kind, const Obstacle& obstacle, std::string_view lead) {
  if (!obstacle) return;
  constexpr std::string_view kConsequences[] = {
      "", ", so the process aborts", ", so every invoke fails", ", so it computes wrong values"};
  if (!obstacle.remedy.empty()) kind.remedy = obstacle.remedy;
  kind.spoils_values = obstacle.effect == Obstacle::Effect::kWrongValues;
  if (obstacle.is_conditional) kind.severity = Severity::kWarning;
  const bool fails_on_invoke = obstacle.effect == Obstacle::Effect::kFailsOnInvoke;
  const std::string_view consequence = fails_on_invoke && graph_.index() > 0
                                           ? ", so an invoke that reaches it fails"
                                           : kConsequences[static_cast<size_t>(obstacle.effect)];
  Finding finding{kind, op_place(graph_, op),
                  concat(lead, obstacle.reason, consequence,
                         obstacle.is_conditional ? concat(' ', obstacle.condition) : "")};
  for (const int32_t input : graph_.op(op).inputs()) {
    const auto writer = blamed_.find(input);
    if (writer == blamed_.end()) continue;
    // Every op is prepared before the first is invoked.
    if (writer->second.fails_on_invoke && !fails_on_invoke && stops(finding)) {
      findings_[writer->second.finding] = std::move(finding);
      writer->second.fails_on_invoke = false;
    }
    return;
  }
  for (const int32_t output : graph_.op(op).outputs()) {
    if (graph_.has_tensor(output) && obstacle.blames_output && stops(finding)) {
      blamed_[output] = {findings_.size(), fails_on_invoke};
    }
  }
  findings_.push_back(std::move(finding));
}

}  // namespace tfa
