// What every target takes and gives. registry.cpp lists the targets.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"
#include "model/metadata.h"
#include "ops/infer/shaped_model.h"
#include "targets/kit/delegation.h"
#include "targets/litert/needs.h"
#include "targets/micro/arena/total.h"
#include "targets/micro/history.h"
#include "targets/shared_work.h"

namespace tfa {

struct Target;
namespace litert_lm {
struct Packing;
}

struct TargetRequest {
  const Target* target;
  std::string name = {};                                 // as the user wrote it, with any version
  std::optional<RuntimeVersion> version = std::nullopt;  // for TFLite Micro, a micro::Date
  std::optional<uint64_t> arena_bytes = std::nullopt;
  std::optional<double> min_delegated = std::nullopt;  // a share of the MACs, from 0 to 1
  bool is_strict = false;
  bool is_implied = false;   // asked for only through "all", so its errors are not the check's
  bool wants_arena = false;  // implied by `arena_bytes`
  bool stops_at_first_error = false;
  // The copies of a request share this, and so may all requests about one model.
  std::shared_ptr<SharedWork> shared = std::make_shared<SharedWork>();
  // For a target that takes a bundle. Null if the model is in none.
  std::shared_ptr<const litert_lm::Packing> packing = nullptr;
};

// What a microcontroller needs for the model.
struct Firmware {
  micro::TotalArena arena;  // with no total if the target cannot run the model
  std::optional<int64_t> headroom_bytes = std::nullopt;  // of the arena that was asked about
  std::string setup_code = {};
  // Set if that arena may be large enough, and may not. It says nothing against the model.
  std::optional<Finding> unproven_fit = std::nullopt;
};

struct TargetResult {
  std::vector<Finding> findings;  // without those that `delegation` implies
  std::optional<Delegation> delegation = std::nullopt;
  std::optional<RuntimeNeeds> needs = std::nullopt;
  std::optional<micro::OldestLibrary> oldest_library = std::nullopt;
  std::optional<std::string> hint = std::nullopt;  // about how the version was read
  std::optional<Firmware> firmware = std::nullopt;
  // Set if the model loads and then fails: the finding that says so.
  std::optional<Finding> fails_when_invoked = std::nullopt;
};

// What loads the model. A delegate works inside LiteRT, and an NPU's compiler has its own reader.
enum class Runtime : uint8_t { kLitert, kMicro, kVela };

struct Target {
  struct Traits {
    bool takes_version = false;  // as in litert:2.14
    bool takes_strict = false;
    bool takes_bundle = false;  // so no change to a model alone satisfies it
    bool delegates = false;
    // True if it prepares a subgraph only for a signature that needs it.
    bool prepares_on_demand = false;
    bool is_on_page = true;
    bool is_in_all = true;
    // A sentence that tells it from a target that it could be taken for.
    std::string_view about = {};
  };

  std::string_view name;      // on the command line
  std::string_view title;     // on the page and in the text report
  std::string_view revision;  // of the upstream source that the rules describe
  TargetResult (*check)(const ShapedModel& shaped, const TargetRequest& request);
  Runtime runtime;
  Traits traits = {};
};

}  // namespace tfa
