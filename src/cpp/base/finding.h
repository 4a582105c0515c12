// Something wrong with a model that can still be read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace tfa {

enum class Severity : uint8_t { kError, kWarning, kNote };

std::string_view severity_name(Severity severity);

// Codes are promised to users and listed in docs/findings.md.
struct FindingKind {
  std::string_view code;
  Severity severity;
  std::string_view remedy;
  // True for an error that stops LiteRT's loader, and that TFLite Micro does not mind.
  bool stops_only_litert = false;
  // True if the model runs, and computes wrong values.
  bool spoils_values = false;

  [[nodiscard]] constexpr FindingKind with_remedy(std::string_view better) const {
    return {code, severity, better, stops_only_litert, spoils_values};
  }
};

struct Place {
  std::string text = "model";
  std::optional<size_t> subgraph = std::nullopt;
  std::optional<size_t> op = std::nullopt;
  std::optional<size_t> tensor = std::nullopt;
  std::string op_name = {};  // as in `text`; empty if this is not at an op
};

// All text in a finding is already printable.
struct Finding {
  FindingKind kind;
  Place place;
  std::string message;
};

Text& operator<<(Text& out, const Finding& finding);

inline bool is_error(const Finding& finding) { return finding.kind.severity == Severity::kError; }
// Whether it keeps the model from running, as any error but wrong values does.
inline bool stops(const Finding& finding) {
  return is_error(finding) && !finding.kind.spoils_values;
}

// All of these lists as one, the gravest first.
std::vector<Finding> errors_first(std::initializer_list<std::vector<Finding>> lists);

// Keeps the first kMaxFindingsPerCode of each code and severity, and counts the rest.
class Findings {
 public:
  template <typename... Parts>
  TFA_RARELY_CALLED void add(const FindingKind& kind, Place place, const Parts&... message) {
    if (admit(kind)) kept_.push_back({kind, std::move(place), concat(message...)});
  }

  [[nodiscard]] bool empty() const { return kept_.empty(); }

  // Errors first. A note says how many were left out.
  std::vector<Finding> finish() &&;

 private:
  bool admit(const FindingKind& kind);

  std::vector<Finding> kept_;
  std::map<std::pair<std::string_view, Severity>, size_t> counts_;
};

}  // namespace tfa
