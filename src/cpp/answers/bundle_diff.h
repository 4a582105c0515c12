// The answer of `diff`. Two plain models are two bundles of one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "answers/bundle.h"
#include "answers/diff.h"

namespace tfa {

// A bundle, with what only its reader can say of the members.
struct ComparedBundle {
  // A value is a set of texts, since the order of some lists means nothing. Most have one text.
  using Fields = std::vector<std::pair<std::string, std::set<std::string>>>;

  const Bundle& bundle;
  Fields container = {};  // without values unless its format has a header
  std::function<Fields(size_t member)> fields = {};
  // The same for members with the same content. Empty if it cannot be read.
  std::function<std::optional<std::string>(size_t member)> digest = {};
};

struct BundleDiff {
  struct Pair {
    const Member* before;
    const Member* after;
    std::shared_ptr<const MemberModel> old_model;
    std::shared_ptr<const MemberModel> new_model;
    ModelDiff diff;
  };

  // Throws MemberError if a model that has a partner cannot be read.
  BundleDiff(const ComparedBundle& before, const ComparedBundle& after, const DiffOptions& options);

  bool lists_members;           // false if there is only one model of each to compare
  std::vector<Change> changes;  // of the container and its members
  std::vector<Pair> pairs;
  std::optional<size_t> main;          // the position in `pairs` of the two main models
  std::vector<ModelDiff::Side> sides;  // of those, with the totals of their bundles
  DiffOutcome outcome;

 private:
  void compare_members(const ComparedBundle& before, const ComparedBundle& after,
                       const DiffOptions& options);
  void add_pair(const Member& before, const Member& after, const DiffOptions& options);
};

}  // namespace tfa
