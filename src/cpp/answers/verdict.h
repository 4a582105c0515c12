// What a target's findings come to, for the whole model and for each signature.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/target.h"

namespace tfa {

// From the mildest to the gravest.
enum class Verdict : uint8_t {
  kNoKnownBlocker,
  kFallsBack,
  kWrongValues,
  kFailsWhenInvoked,
  kInvalidModel,
  kBlocked,
};

std::string_view verdict_name(Verdict verdict);
inline bool is_failure(Verdict verdict) { return verdict > Verdict::kFallsBack; }

struct SignatureVerdict {
  std::string key;
  Verdict verdict;
  std::optional<std::string> first_cause;  // of a failure
};

struct Verdicts {
  // `verified` are the findings that hold for every target.
  Verdicts(const Model& model, const TargetRequest& request, const TargetResult& result,
           const std::vector<Finding>& verified);

  Verdict whole = Verdict::kNoKnownBlocker;
  std::optional<std::string> first_cause;  // of a failure
  // Empty for a runtime that knows no signatures.
  std::vector<SignatureVerdict> signatures;
};

// Whether a finding about the model itself is an error on this target.
bool fails_on(const Finding& verified, const Target& target);

// Whether a signature that never reaches the finding's subgraph is free of it. `target` is null
// for no runtime in particular.
bool is_local(const Finding& finding, const Target* target);

}  // namespace tfa
