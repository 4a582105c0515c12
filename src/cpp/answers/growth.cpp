#include "answers/growth.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "base/escape.h"

namespace tfa {
namespace {

constexpr FindingKind kGrew{"budget-growth", Severity::kError,
                            "Undo what made it grow, or allow more with --max-growth."};
constexpr FindingKind kHiddenGrowth{
    "budget-unproven", Severity::kError,
    "The new model has parts that cannot be counted. Judge it by hand."};
constexpr FindingKind kUnseenGrowth{"budget-unproven", Severity::kWarning,
                                    "Growth in what is not counted goes unnoticed."};

// In whole numbers, so that 0.3 allows exactly 30%.
uint64_t grown(uint64_t value, double share) {
  constexpr uint64_t kBillion = 1'000'000'000;
  const auto times = static_cast<uint64_t>(std::min(share, 1e18));
  const auto billionths = static_cast<uint64_t>(std::llround(std::fmod(share, 1) * kBillion));
  const uint64_t part =
      (value / kBillion * billionths) + (value % kBillion * billionths / kBillion);
  return saturating_add(saturating_mul(value, times + 1), part);
}

std::string percentage(double share, std::chars_format format, int precision) {
  std::array<char, 32> text{};
  char* const begin = text.data();
  char* const end = std::to_chars(begin, begin + text.size(), share * 100, format, precision).ptr;
  return std::string(begin, end) + '%';
}

// True if the change itself made the figure less certain, and so could hide its growth.
bool hides_more(const Figure& before, const Figure& after) {
  if (before.value && !after.value) return true;
  if (!before.value && before.gaps.empty()) return false;
  std::map<std::pair<Gap::Kind, std::string_view>, size_t> times;
  for (const Gap& gap : before.gaps) times[{gap.kind, gap.subject}] = gap.times;
  return std::ranges::any_of(after.gaps, [&](const Gap& gap) {
    return !gap.is_usual() && gap.times > times[{gap.kind, gap.subject}];
  });
}

Place member_place(std::string_view member) { return {concat(Printable{member})}; }

}  // namespace

void Growth::hold(const Figure& before, const Figure& after, Place place) {
  const uint64_t old = before.value.value_or(0);
  const uint64_t limit = grown(old, allowed_);
  const std::string its = concat("its ", measure_label(after.measure));
  const std::string past =
      concat("past the ", percentage(allowed_, std::chars_format::general, 6), " allowed");
  std::optional<Finding> finding;
  if (before.value && after.value && *after.value > limit) {
    std::string by;
    if (old > 0) {
      const double share = (static_cast<double>(*after.value) / static_cast<double>(old)) - 1;
      by = " by " + percentage(share, std::chars_format::fixed, 1);
    }
    finding = {
        kGrew, std::move(place),
        concat(its, " grew", by, ", from ", before.text(), " to ", after.text(), ", ", past)};
  } else if (!before.is_proven() || !after.is_proven()) {
    const std::string was =
        before == after ? "in both it is " : concat("it was ", before.explained(), ", and is ");
    finding = {hides_more(before, after) ? kHiddenGrowth : kUnseenGrowth, std::move(place),
               concat(its, " may have grown ", past, ": ", was, after.explained())};
  }
  if (finding) findings.push_back(*finding);
  budgets.push_back(
      {Budget::of(after, only_if(before.value.has_value(), limit), std::move(finding)),
       before.value});
}

void Growth::add_new_model(std::string_view member) {
  findings.push_back(
      {kGrew, member_place(member), "this model is new, so all of its cost is growth"});
}

void Growth::add_member(const std::string& member, const Growth& own) {
  for (const Held& held : own.budgets) budgets.push_back({held.budget, held.before, member});
  for (const Finding& each : own.findings)
    findings.push_back({each.kind, member_place(member), each.message});
}

bool Growth::passes() const { return std::ranges::none_of(findings, is_error); }

std::string_view Growth::verdict() const {
  if (!passes()) return "Over the budget for growth.";
  return findings.empty() ? "Growth is within the budget."
                          : "What can be counted is within the budget.";
}

}  // namespace tfa
