#include "answers/cures.h"

#include <algorithm>
#include <set>

#include "answers/fix.h"
#include "base/limits.h"

namespace tfa {
namespace {

using Complaint = std::pair<std::string_view, std::string>;  // a code and an op's name

// The errors and warnings of a check of one target.
struct Complaints {
  explicit Complaints(const CheckAnswer& check) {
    const auto add = [&](const Finding& finding) {
      if (finding.kind.severity == Severity::kNote) return;
      listed.emplace(finding.kind.code, finding.place.op_name);
      ++counts[finding.kind.code];
    };
    std::ranges::for_each(check.findings, add);
    const TargetAnswer& answer = check.targets.front();
    for (size_t i = 0; i < answer.finding_count(); ++i) answer.with_finding(i, add);
  }

  // A list that may have been cut short proves nothing.
  [[nodiscard]] bool lack(const Complaint& kind) const {
    const auto count = counts.find(kind.first);
    return count == counts.end() || (count->second < kMaxFindingsPerCode && !listed.contains(kind));
  }

  std::set<Complaint> listed;
  std::map<std::string_view, size_t> counts;
};

uint64_t steps_of_a_try(const Model& model) {
  constexpr uint64_t kForAnyModel = 100;
  return kForAnyModel + model.item_count();
}

bool is_worth_trying(const ShapedModel& shaped, const TargetAnswer& answer, Cures::Effort effort) {
  const Model& model = shaped.stored();
  const bool is_wanted = effort.needs_failure ? is_failure(answer.verdict)
                                              : answer.verdict != Verdict::kNoKnownBlocker;
  return is_wanted && shaped.given_inputs().empty() && model.input_bytes() <= effort.file_bytes &&
         steps_of_a_try(model) * all_rewrites().size() <= effort.steps;
}

std::string outcome(const TargetAnswer& after, const std::set<std::string>& cured) {
  constexpr size_t kMostNamed = 4;
  if (after.verdict == Verdict::kNoKnownBlocker) return "leaves no known blocker";
  std::string text = "cures ";
  size_t count = 0;
  for (const std::string& each : cured) {
    if (++count <= kMostNamed) text += concat(count == 1 ? "" : ", ", each);
  }
  if (count > kMostNamed) text += concat(" and ", count - kMostNamed, " more");
  return concat(text, ". The verdict is then: ", after.headline());
}

Cures::Win win_of(const FixAnswer& fix, bool is_inexact, bool is_cut_short) {
  const TargetAnswer& after = fix.after.targets.front();
  std::vector<std::string_view> rewrites;
  rewrites.reserve(fix.changes.size());
  for (const FixAnswer::Change& change : fix.changes) rewrites.push_back(change.rewrite->name);
  return {.is_inexact = is_inexact,
          .is_cut_short = is_cut_short,
          .rewrites = std::move(rewrites),
          .verdict = after.verdict,
          .headline = after.headline(),
          .partitions = after.partitions,
          .mac_share = after.mac_share,
          .first_cause = after.first_cause};
}

}  // namespace

Cures::Cures(const ShapedModel& model, const TargetAnswer& answer, Effort effort)
    : target_(answer.request.name.empty() ? answer.request.target->name : answer.request.name) {
  if (!is_worth_trying(model, answer, effort)) return;
  try {
    // Only what the command says: a budget is not among what it cures.
    try_fix(model, {answer.request.target, target_, answer.request.version}, effort.steps);
  } catch (const ModelError&) {  // `fix` would refuse it
    is_settled_ = true;
  }
}

void Cures::try_fix(const ShapedModel& model, const TargetRequest& request, uint64_t most_steps) {
  uint64_t steps = 0;
  const auto may_try = [&] { return (steps += steps_of_a_try(model.stored())) <= most_steps; };
  std::optional<CheckAnswer> best;
  for (const bool is_inexact : {false, true}) {
    FixAnswer fix(model, {&request, 1}, {.allows_inexact = is_inexact, .may_try = may_try});
    const bool is_cut_short = steps > most_steps;
    const bool is_win = is_better(fix.after, best ? *best : fix.before);
    // Half the way to a model that still fails is no answer.
    const bool is_open = is_cut_short && is_failure(fix.after.targets.front().verdict);
    if (is_win && !is_open) wins_.push_back(win_of(fix, is_inexact, is_cut_short));
    if (is_cut_short) return;
    if (fix.changes.empty()) continue;
    note_cured(fix, is_inexact);
    if (fix.after.targets.front().verdict == Verdict::kNoKnownBlocker) break;
    if (is_win) best = std::move(fix.after);
  }
  is_settled_ = true;
}

void Cures::note_cured(const FixAnswer& fix, bool is_inexact) {
  const Complaints before(fix.before);
  const Complaints after(fix.after);
  std::set<std::string> cured;
  for (const Complaint& kind : before.listed) {
    if (after.lack(kind) && is_inexact_.try_emplace(kind, is_inexact).second)
      cured.insert(kind.second.empty() ? std::string(kind.first) : kind.second);
  }
  if (cured.empty()) return;
  overview_ = concat(overview_ ? *overview_ + ' ' : "", '`', command(is_inexact), "` ",
                     outcome(fix.after.targets.front(), cured), '.');
}

std::string Cures::command(bool is_inexact) const {
  return concat("tflite-analyzer fix MODEL OUT --target ", target_, is_inexact ? " --inexact" : "");
}

std::optional<std::string> Cures::command(const Finding& finding) const {
  const auto known = is_inexact_.find({finding.kind.code, finding.place.op_name});
  if (known == is_inexact_.end()) return std::nullopt;
  return command(known->second);
}

}  // namespace tfa
