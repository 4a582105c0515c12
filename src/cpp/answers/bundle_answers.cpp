#include "answers/bundle_answers.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"

namespace tfa {
namespace {

// Indices are those of the main model, so another's findings only name their place.
template <typename T>
auto gathering_into(std::vector<Finding>& findings, const Bundle& bundle) {
  return [&findings, main = bundle.main()](const Member& member, const T* answer,
                                           std::string_view why) {
    if (!member.is_model()) return;
    if (answer == nullptr) return findings.push_back(member.damaged(why));
    for (const Finding& finding : answer->findings) {
      Place& place = findings.emplace_back(finding).place;
      if (&member != main) place = {.text = concat(Printable{member.name}, ' ', place.text)};
    }
  };
}

// Null stands for an embedder that cannot be read.
void count_in(Totals& totals, const Totals* embedder) {
  for (const auto figure : {&Totals::macs, &Totals::parameters}) {
    const std::optional<uint64_t> own = totals.*figure;
    const std::optional<uint64_t> more = embedder != nullptr ? embedder->*figure : std::nullopt;
    totals.*figure = own && more ? std::optional(saturating_add(*own, *more)) : std::nullopt;
  }
  const auto has_more = [&](bool Totals::* flag) {
    return totals.*flag || (embedder != nullptr && embedder->*flag);
  };
  totals.has_more_macs = totals.macs && has_more(&Totals::has_more_macs);
  totals.has_more_parameters = totals.parameters && has_more(&Totals::has_more_parameters);
  if (embedder == nullptr) return;
  std::map<std::string_view, size_t> uncounted(totals.uncounted_ops.begin(),
                                               totals.uncounted_ops.end());
  for (const auto& [name, count] : embedder->uncounted_ops) uncounted[name] += count;
  totals.uncounted_ops = commonest_first(uncounted);
}

// Sums by name. Equal ones keep the order in which they came.
class ShareSums {
 public:
  void add(std::string_view name, uint64_t bytes) {
    if (bytes == 0) return;
    const auto [found, is_new] = positions_.try_emplace(std::string(name), shares_.size());
    if (is_new) shares_.emplace_back(name, 0);
    shares_[found->second].second += bytes;
    total += bytes;
  }

  BundleSize::Shares largest_first() && {
    std::ranges::stable_sort(shares_, std::greater(), [](const auto& each) { return each.second; });
    return std::move(shares_);
  }

  uint64_t total = 0;

 private:
  std::map<std::string, size_t> positions_;
  BundleSize::Shares shares_;
};

void keep_largest(std::vector<BundleSize::Ranked>& rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const BundleSize::Ranked& row) {
    return row.tensors.first.bytes * row.tensors.count;
  });
  rows.resize(std::min(rows.size(), SizeAnswer::kMostTensors));
}

void add_savings(Size::Savings& sum, const Size::Savings& more) {
  using S = Size::Savings;
  for (const auto kind : {&S::float_constants, &S::unused_buffers, &S::duplicate_buffers,
                          &S::all_zero_buffers, &S::zero_points, &S::long_names}) {
    (sum.*kind).bytes += (more.*kind).bytes;
    (sum.*kind).count += (more.*kind).count;
  }
}

}  // namespace

BundleSummary::BundleSummary(const Bundle& bundle) : members(bundle) {
  members.ask_each(
      [](const MemberModel& model) {
        const SummaryParts parts(model.stored, model.shaped);
        const PackedFiles packed =
            has_packed_files(model.stored) ? model.packed_files() : PackedFiles();
        return SummaryAnswer(model.shaped(), parts, packed.files);
      },
      gathering_into<SummaryAnswer>(findings, bundle));
  std::optional<Llm> llm;
  if (const Member* main = bundle.main()) {
    SummaryAnswer& sum = whole.emplace(*members.of(*main));
    for (const Member* member : bundle.embedders()) {
      const auto& embedder = embedders_.emplace_back(members.of(*member));
      count_in(sum.totals, embedder ? &embedder->totals : nullptr);
    }
    if (sum.llm) bundle.add_embedder(*sum.llm);
    if (bundle.is_more_than_a_model()) sum.total_bytes = bundle.file_bytes;
    llm = sum.llm;
  }
  findings = errors_first({findings, bundle.findings(Bundle::Tokens::kUnread, llm)});
  if (whole) whole->findings = findings;
}

BundleSize::BundleSize(const Bundle& bundle) : members(bundle), total_bytes(bundle.file_bytes) {
  // By Member::Kind, for what is not broken down.
  constexpr std::string_view kParts[] = {"compressed or unreadable models", "external weights",
                                         "tokenizer", "LLM metadata", "other files"};
  std::set<std::optional<std::string>> roles_with_weights;
  for (const Member& member : bundle.members) {
    if (member.kind == Member::Kind::kWeights) roles_with_weights.insert(member.role);
  }
  ShareSums part_sums;
  ShareSums type_sums;
  ShareSums scope_sums;
  const auto rank = [&](const Member& member, const SizeAnswer& answer) {
    for (const auto& [type, bytes] : answer.by_type) type_sums.add(type, bytes);
    for (const ScopeShare& share : answer.by_scope) scope_sums.add(share.scope, share.amount);
    for (const auto& one : answer.largest_tensors)
      largest_tensors.push_back({&member, {one, 1, ""}});
    for (const auto& group : answer.largest_groups) largest_groups.push_back({&member, group});
    add_savings(savings, answer.size.savings);
    sampled_bytes += answer.size.sampled_bytes;
  };
  bool is_all_placed = true;
  members.ask_each([](const MemberModel& model) { return SizeAnswer(model.stored); },
                   [&](const Member& member, const SizeAnswer* answer, std::string_view /*why*/) {
                     is_all_placed = is_all_placed && member.stored_bytes;
                     if (answer != nullptr && member.stored_bytes == member.bytes) {
                       for (const Size::Part& part : answer->size.parts)
                         part_sums.add(part.label, part.bytes);
                     } else {
                       part_sums.add(kParts[static_cast<size_t>(member.kind)],
                                     member.stored_bytes.value_or(0));
                     }
                     if (answer == nullptr) return;
                     if (roles_with_weights.contains(member.role)) {
                       return rank(member, SizeAnswer(answer->model, /*ranks_external=*/true));
                     }
                     rank(member, *answer);
                     external_tensors += answer->size.external_tensors;
                   });
  part_sums.add(is_all_placed ? "container and its padding" : "container and compressed contents",
                total_bytes - std::min(total_bytes, part_sums.total));
  parts = std::move(part_sums).largest_first();
  by_type = std::move(type_sums).largest_first();
  by_scope = std::move(scope_sums).largest_first();
  keep_largest(largest_tensors);
  keep_largest(largest_groups);
}

BundleMetadata::BundleMetadata(const Bundle& bundle) : members(bundle) {
  members.ask_each(
      [](const MemberModel& model) {
        PackedFiles packed = model.packed_files();
        return MetadataAnswer(model.shaped().inferred(), std::move(packed.files), packed.damage);
      },
      gathering_into<MetadataAnswer>(findings, bundle));
  findings = errors_first({findings, bundle.findings(Bundle::Tokens::kCounted)});
  if (!bundle.is_more_than_a_model()) return;
  container = bundle.read_container();
  if (const Member* part = bundle.part(Member::Kind::kLlmMetadata))
    llm_metadata = bundle.read_llm_metadata(*part).fields;
  if (const Member* part = bundle.part(Member::Kind::kTokenizer))
    tokenizer = bundle.read_tokenizer(*part).fields;
}

}  // namespace tfa
