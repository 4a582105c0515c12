// Which of a target's findings `fix` cures. Nothing is foretold: its search is run, and a finding
// is cured if the result has none with the same code at an op of the same type.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "targets/target.h"

namespace tfa {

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
  static constexpr Effort kInPassing{2 << 20, 40'000, true};  // for "all" and the page

  Cures() = default;
  Cures(const ShapedModel& model, const TargetAnswer& answer, Effort effort);

  // The command that cures it.
  [[nodiscard]] std::optional<std::string> command(const Finding& finding) const;
  // All of them in words, for where findings are not listed.
  [[nodiscard]] const std::optional<std::string>& overview() const { return overview_; }

 private:
  [[nodiscard]] std::string command(bool is_inexact) const;

  std::string target_;
  std::map<std::pair<std::string_view, std::string>, bool> is_inexact_;  // by code and op name
  std::optional<std::string> overview_;
};

}  // namespace tfa
