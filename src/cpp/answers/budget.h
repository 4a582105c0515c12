// A figure held against a limit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "answers/figure.h"
#include "base/finding.h"

namespace tfa {

struct Budget {
  // Unknown, a count, a share or a verdict.
  using Value = std::variant<std::monostate, uint64_t, double, std::string>;

  static Budget of(const Figure& figure, std::optional<uint64_t> limit,
                   std::optional<Finding> finding);

  [[nodiscard]] bool passes() const { return !finding || !is_error(*finding); }

  Measure measure;
  Value value;
  Value limit;
  bool is_lower_bound = false;
  std::optional<std::string> caveat = std::nullopt;
  std::optional<Finding> finding = std::nullopt;  // unless it is shown to be kept
};

// The budgets of `check` that need no target.
struct Limits {
  std::optional<uint64_t> size = std::nullopt;
  std::optional<uint64_t> macs = std::nullopt;
  std::optional<std::string> quantization = std::nullopt;  // a `scheme_name`
};

// For a size or MACs. A figure that is not proven fails too.
Budget hold_figure(const Figure& figure, uint64_t limit, Place place = {});
Budget hold_quantization(const Model& model, const std::string& wanted);

}  // namespace tfa
