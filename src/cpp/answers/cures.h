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
  // Past either limit, nothing is promised. Neither is a time, so that answers do not vary.
  struct Effort {
    uint64_t file_bytes;
    uint64_t steps;  // about one for each tensor and op, whenever a rewrite is tried
  };
  static constexpr Effort kForNamedTarget{64 << 20, 600'000};
  static constexpr Effort kInPassing{8 << 20, 40'000};  // for "all" and the page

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
