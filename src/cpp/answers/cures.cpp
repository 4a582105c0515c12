#include "answers/cures.h"

#include <algorithm>
#include <set>

#include "answers/fix.h"
#include "base/limits.h"

namespace tfa {
namespace {

using Complaint = std::pair<std::string_view, std::string>;  // a code and an op's name

struct OutOfSteps : std::exception {};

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

}  // namespace

Cures::Cures(const ShapedModel& model, const TargetAnswer& answer, Effort effort)
    : target_(answer.request.name.empty() ? answer.request.target->name : answer.request.name) {
  if (!is_worth_trying(model, answer, effort)) return;
  // Only what the command says: a budget is not among what it cures.
  const TargetRequest requests[] = {{answer.request.target, target_, answer.request.version}};
  uint64_t steps = 0;
  const auto step = [&] {
    steps += steps_of_a_try(model.stored());
    if (steps > effort.steps) throw OutOfSteps();
  };
  try {
    for (const bool is_inexact : {false, true}) {
      const FixAnswer fix(model, requests, {.allows_inexact = is_inexact, .poll = step});
      if (fix.changes.empty()) continue;
      const Complaints before(fix.before);
      const Complaints after(fix.after);
      std::set<std::string> cured;
      for (const Complaint& kind : before.listed) {
        if (after.lack(kind) && is_inexact_.try_emplace(kind, is_inexact).second)
          cured.insert(kind.second.empty() ? std::string(kind.first) : kind.second);
      }
      const TargetAnswer& result = fix.after.targets.front();
      if (cured.empty()) continue;
      overview_ = concat(overview_ ? *overview_ + ' ' : "", '`', command(is_inexact), "` ",
                         outcome(result, cured), '.');
      if (result.verdict == Verdict::kNoKnownBlocker) return;
    }
  } catch (const OutOfSteps&) {
    return;
  } catch (const ModelError&) {  // `fix` would refuse it
    return;
  }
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
