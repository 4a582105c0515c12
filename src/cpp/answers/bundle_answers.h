// The answers of `summary`, `size` and `metadata`: the whole, and each member.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "answers/bundle.h"
#include "answers/metadata.h"
#include "answers/size.h"
#include "answers/summary.h"

namespace tfa {

// One answer for each model. Throws MemberError if the main one cannot be read.
template <typename T>
class MemberAnswers {
 public:
  using Ask = std::function<T(const MemberModel&)>;
  // Sees each member in turn: with its answer, or with why a model has none.
  using Visit = std::function<void(const Member&, const T*, std::string_view why)>;

  explicit MemberAnswers(const Bundle& source) : bundle(source), entries_(source.members.size()) {}

  void ask_each(Ask ask, const Visit& visit) {
    // An answer keeps its model. Past this many inflated bytes, it is made again for each use.
    constexpr uint64_t kMostKept = uint64_t{256} << 20;
    ask_ = std::move(ask);
    const Member* main = bundle.main();
    uint64_t inflated = 0;
    for (const Member& member : bundle.members) {
      Entry& entry = entries_[bundle.position_of(member)];
      entry.unreadable = member.problem;
      try {
        if (member.is_model()) entry.kept = made_for(member);
      } catch (const MemberError& error) {
        if (&member == main) throw;
        entry.unreadable = error.what();
      }
      visit(member, entry.kept.get(), entry.unreadable.value_or(""));
      if (!entry.kept || &member == main || member.stored_bytes == member.bytes) continue;
      inflated = saturating_add(inflated, member.bytes);
      if (inflated > kMostKept) entry.kept = nullptr;
    }
  }

  // Null if it is no model, or cannot be read.
  [[nodiscard]] std::shared_ptr<const T> of(const Member& member) const {
    const Entry& entry = entries_[bundle.position_of(member)];
    return entry.kept || entry.unreadable || !member.is_model() ? entry.kept : made_for(member);
  }
  [[nodiscard]] const std::optional<std::string>& unreadable(const Member& member) const {
    return entries_[bundle.position_of(member)].unreadable;
  }

  const Bundle& bundle;

 private:
  struct Entry {
    std::shared_ptr<const T> kept;
    std::optional<std::string> unreadable;
  };

  [[nodiscard]] std::shared_ptr<const T> made_for(const Member& member) const {
    auto model = member.open();
    const T* answer = model->ask([&] { return new T(ask_(*model)); });
    return {answer, [model](const T* last) { delete last; }};
  }

  Ask ask_;
  std::vector<Entry> entries_;
};

struct BundleSummary {
  explicit BundleSummary(const Bundle& bundle);

  MemberAnswers<SummaryAnswer> members;
  std::vector<Finding> findings;
  // The main model's, with the bundle's size and findings, and its embedders counted in.
  std::optional<SummaryAnswer> whole;

 private:
  std::vector<std::shared_ptr<const SummaryAnswer>> embedders_;  // `whole` has their ops' names
};

struct BundleSize {
  // A row of a ranking, and the model that it is of.
  struct Ranked {
    const Member* member;
    LikeTensors tensors;
  };
  using Shares = std::vector<std::pair<std::string, uint64_t>>;  // largest first

  explicit BundleSize(const Bundle& bundle);

  MemberAnswers<SizeAnswer> members;
  uint64_t total_bytes;
  Shares parts;
  Shares by_type;
  Shares by_scope;
  std::vector<Ranked> largest_tensors;
  std::vector<Ranked> largest_groups;
  Size::Savings savings;
  uint64_t sampled_bytes = 0;
  uint64_t external_tensors = 0;
};

struct BundleMetadata {
  explicit BundleMetadata(const Bundle& bundle);

  MemberAnswers<MetadataAnswer> members;
  std::vector<Finding> findings;
  PlainValue container;
  PlainValue llm_metadata;
  PlainValue tokenizer;
};

}  // namespace tfa
