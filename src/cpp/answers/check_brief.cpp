#include "answers/check_brief.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace tfa {
namespace {

bool is_same(const Finding& a, const Finding& b) {
  return std::tie(a.kind.code, a.kind.severity, a.kind.remedy, a.place.text, a.message) ==
         std::tie(b.kind.code, b.kind.severity, b.kind.remedy, b.place.text, b.message);
}

}  // namespace

CheckBrief::CheckBrief(const CheckAnswer& check) : of_no_target(check.findings) {
  for (const Budget& budget : check.budgets) {
    if (budget.finding) of_no_target.push_back(*budget.finding);
  }
  count(of_no_target);
  for (const TargetAnswer& answer : check.targets) {
    const bool is_named = !answer.request.is_implied;
    if (is_named) {
      count(answer.result.findings);
    } else {
      put_beside_table(answer);
    }
    if (answer.fallbacks.size() > 0 && (is_named || answer.fallbacks.are_errors()))
      causes[answer.fallbacks.severity()] += std::max<size_t>(answer.causes.size(), 1);
  }
  for (const SharedFindings& each : beside_table) count(each.findings);
}

void CheckBrief::put_beside_table(const TargetAnswer& answer) {
  std::vector<Finding> shown;
  for (const Finding& finding : answer.result.findings) {
    const bool is_warning = finding.kind.severity == Severity::kWarning;
    if ((is_error(finding) && answer.sets_status()) || (is_warning && answer.runs()))
      shown.push_back(finding);
  }
  if (shown.empty()) return;
  const auto same = std::ranges::find_if(beside_table, [&](const SharedFindings& each) {
    return std::ranges::equal(each.findings, shown, is_same);
  });
  if (same != beside_table.end()) return same->targets.push_back(answer.request.name);
  beside_table.push_back({{answer.request.name}, std::move(shown)});
}

void CheckBrief::count(const std::vector<Finding>& findings) {
  std::set<std::tuple<Severity, std::string_view, std::string_view, std::string_view>> seen;
  for (const auto& [kind, place, message] : findings) {
    if (seen.emplace(kind.severity, kind.code, place.op_name, message).second)
      ++causes[kind.severity];
  }
}

}  // namespace tfa
