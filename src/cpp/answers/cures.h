// Which of a target's findings `fix` cures. Nothing is foretold: its search is run, and a finding
// is cured if the result has none with the same code at an op of the same type.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "answers/verdict.h"
#include "targets/target.h"

namespace tfa {

struct FixAnswer;
struct TargetAnswer;

class Cures {
 public:
  // Past these limits, nothing is promised. None is a time, so that answers do not vary.
  struct Effort {
    uint64_t file_bytes;
    uint64_t steps;      // about one for each tensor and op, whenever a rewrite is tried
    bool needs_failure;  // a model that only falls back is not worth it
  };
  static constexpr Effort kForNamedTarget{64 << 20, 600'000, false};
  static constexpr Effort kInPassing{2 << 20, 40'000, true};  // for "all"
  static constexpr Effort kForPage{4 << 20, 100'000, false};

  // What a model that `fix` improves comes to.
  struct Win {
    bool is_inexact;
    bool is_cut_short;  // the steps ran out, and `fix` itself goes on from there
    std::vector<std::string_view> rewrites;
    Verdict verdict;
    std::string headline;
    size_t partitions;
    std::optional<double> mac_share;
    std::optional<std::string> first_cause;
  };

  Cures() = default;
  Cures(const ShapedModel& model, const TargetAnswer& answer, Effort effort);

  // The command that cures it.
  [[nodiscard]] std::optional<std::string> command(const Finding& finding) const;
  // All of them in words, for where findings are not listed.
  [[nodiscard]] const std::optional<std::string>& overview() const { return overview_; }
  // Without and with --inexact, each only if it is better than what came before.
  [[nodiscard]] const std::vector<Win>& wins() const { return wins_; }
  // Whether the trial ran to its end. If not, the lack of a win says nothing.
  [[nodiscard]] bool is_settled() const { return is_settled_; }

 private:
  void try_fix(const ShapedModel& model, const TargetRequest& request, uint64_t most_steps);
  void note_cured(const FixAnswer& fix, bool is_inexact);
  [[nodiscard]] std::string command(bool is_inexact) const;

  std::string target_;
  std::map<std::pair<std::string_view, std::string>, bool> is_inexact_;  // by code and op name
  std::optional<std::string> overview_;
  std::vector<Win> wins_;
  bool is_settled_ = false;
};

}  // namespace tfa
