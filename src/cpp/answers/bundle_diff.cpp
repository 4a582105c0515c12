#include "answers/bundle_diff.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "answers/bundle_answers.h"
#include "base/commas.h"

namespace tfa {
namespace {

using Fields = ComparedBundle::Fields;
using Texts = std::set<std::string>;

std::string only_in(const Texts& ours, const Texts& theirs) {
  std::vector<std::string> own;
  std::ranges::set_difference(ours, theirs, std::back_inserter(own));
  if (own.empty()) return "none";
  return render([&](Text& out) { join(out, own, ", ", [&](const auto& text) { out << text; }); });
}

std::vector<Detail> changed_fields(const Fields& before, const Fields& after) {
  std::map<std::string_view, Texts> unpaired(after.begin(), after.end());
  std::vector<Detail> details;
  const auto compare = [&](const std::string& field, const Texts& old) {
    const Texts fresh = std::exchange(unpaired[field], {});
    if (old != fresh) details.push_back({field, only_in(old, fresh), only_in(fresh, old)});
  };
  for (const auto& [field, texts] : before) compare(field, texts);
  for (const auto& [field, texts] : after) compare(field, {});
  return details;
}

// Members that do the same job are paired, whatever kind of container names them.
using Job = std::tuple<Member::Kind, std::string, size_t>;  // the last counts its like before it

std::vector<Job> jobs_of(const Bundle& bundle, bool pairs_mains) {
  const std::set<const Member*> sole{pairs_mains ? bundle.main() : nullptr,
                                     bundle.part(Member::Kind::kTokenizer),
                                     bundle.part(Member::Kind::kLlmMetadata)};
  std::map<std::pair<Member::Kind, std::string>, size_t> seen;
  std::vector<Job> jobs;
  for (const Member& member : bundle.members) {
    std::string job = member.name;
    if (member.is_model() && member.role) job = concat(member.folder(), '/', *member.role);
    if (sole.contains(&member)) job.clear();
    jobs.emplace_back(member.kind, job, seen[{member.kind, job}]++);
  }
  return jobs;
}

std::vector<Detail> member_details(const ComparedBundle& before, size_t old,
                                   const ComparedBundle& after, size_t fresh) {
  std::vector<Detail> details = changed_fields(before.fields(old), after.fields(fresh));
  const Member& member = before.bundle.members[old];
  // Weights are compared through their model.
  if (member.is_model() || member.kind == Member::Kind::kWeights ||
      std::ranges::any_of(details, [](const Detail& each) { return each.field != "name"; }))
    return details;
  const std::optional<std::string> ours = before.digest(old);
  const std::optional<std::string> theirs = after.digest(fresh);
  if (ours && ours == theirs) return details;
  details.push_back({"content", with_commas(member.bytes) + " bytes",
                     ours && theirs
                         ? with_commas(after.bundle.members[fresh].bytes) + " other bytes"
                         : "could not be compared"});
  return details;
}

Change member_change(const Member& member, std::optional<Site> before, std::optional<Site> after,
                     std::vector<Detail> details = {}) {
  return {"member", std::string(kMemberKindNames[static_cast<size_t>(member.kind)]), before, after,
          std::move(details)};
}

Site member_site(const Bundle& bundle, size_t position) {
  return {std::nullopt, position, bundle.members[position].name};
}

// As the summary has them.
void take_totals(const Bundle& bundle, ModelDiff::Side& side) {
  if (!bundle.is_more_than_a_model()) return;
  const BundleSummary summary(bundle);
  if (!summary.whole) return;
  side.total_bytes = summary.whole->total_bytes;
  side.counts = ModelDiff::Counts(summary.whole->totals);
}

bool has_more_to_compare(const ComparedBundle& side) {
  return side.bundle.is_more_than_a_model() ||
         std::ranges::any_of(side.container,
                             [](const auto& field) { return !field.second.empty(); });
}

std::string_view verdict_on_bundles(const DiffOutcome& outcome) {
  if (outcome.differs) return "The bundles differ.";
  return outcome.is_complete ? "No differences found." : "Not everything could be compared.";
}

}  // namespace

BundleDiff::BundleDiff(const ComparedBundle& before, const ComparedBundle& after,
                       const DiffOptions& options)
    : lists_members(has_more_to_compare(before) || has_more_to_compare(after)) {
  if (!lists_members) {
    add_pair(*before.bundle.models().front(), *after.bundle.models().front(), options);
    main = 0;
    sides = pairs.front().diff.sides;
    outcome = pairs.front().diff.outcome;
    return;
  }
  if (options.max_growth) {
    Growth& growth = outcome.growth.emplace(*options.max_growth);
    const Figure old{Measure::kSize, before.bundle.whole_bytes()};
    const Figure fresh{Measure::kSize, after.bundle.whole_bytes()};
    if (old.value && fresh.value) growth.hold(old, fresh, {"Bundle"});
  }
  if (auto details = changed_fields(before.container, after.container); !details.empty())
    changes.push_back({"container", "", Site{}, Site{}, std::move(details)});
  compare_members(before, after, options);

  outcome.differs = !changes.empty();
  for (const Pair& pair : pairs) {
    const DiffOutcome& own = pair.diff.outcome;
    outcome.differs |= own.differs;
    outcome.is_complete &= own.is_complete;
    if (outcome.growth && own.growth) outcome.growth->add_member(pair.after->name, *own.growth);
  }
  outcome.verdict = verdict_on_bundles(outcome);
  if (!main) return;
  sides = pairs[*main].diff.sides;
  take_totals(before.bundle, sides.front());
  take_totals(after.bundle, sides.back());
}

void BundleDiff::compare_members(const ComparedBundle& before, const ComparedBundle& after,
                                 const DiffOptions& options) {
  const Member* old_main = before.bundle.main();
  const bool pairs_mains = old_main != nullptr && after.bundle.main() != nullptr;
  const std::vector<Job> old_jobs = jobs_of(before.bundle, pairs_mains);
  const std::vector<Job> new_jobs = jobs_of(after.bundle, pairs_mains);
  std::map<Job, size_t> unpaired;
  for (size_t i = 0; i < new_jobs.size(); ++i) unpaired[new_jobs[i]] = i;

  for (size_t old = 0; old < old_jobs.size(); ++old) {
    const Member& member = before.bundle.members[old];
    const Site site = member_site(before.bundle, old);
    const auto partner = unpaired.extract(old_jobs[old]);
    if (!partner) {
      changes.push_back(member_change(member, site, std::nullopt));
      continue;
    }
    const size_t fresh = partner.mapped();
    if (pairs_mains && &member == old_main) main = pairs.size();
    if (member.is_model()) add_pair(member, after.bundle.members[fresh], options);
    if (auto details = member_details(before, old, after, fresh); !details.empty()) {
      changes.push_back(
          member_change(member, site, member_site(after.bundle, fresh), std::move(details)));
    }
  }
  for (size_t fresh = 0; fresh < new_jobs.size(); ++fresh) {
    if (!unpaired.contains(new_jobs[fresh])) continue;
    const Member& member = after.bundle.members[fresh];
    changes.push_back(member_change(member, std::nullopt, member_site(after.bundle, fresh)));
    if (outcome.growth && member.is_model()) outcome.growth->add_new_model(member.name);
  }
}

void BundleDiff::add_pair(const Member& before, const Member& after, const DiffOptions& options) {
  const std::shared_ptr<const MemberModel> old = before.open();
  const std::shared_ptr<const MemberModel> fresh = after.open();
  pairs.push_back({&before, &after, old, fresh, {old->shaped(), fresh->shaped(), options}});
}

}  // namespace tfa
