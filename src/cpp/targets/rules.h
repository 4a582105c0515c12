// The rule sets, one file per runtime. Each states the upstream revision that it describes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"
#include "model/model.h"

namespace tfa {

// Why a delegate leaves an op on the CPU. The op is taken if the reason is empty.
struct Obstacle {
  // A printable clause about the op that names no index, so that like causes fold into one:
  // "its INT64 input is not supported".
  std::string reason;
  std::string_view remedy = {};  // a sentence with static storage; empty for the usual advice
};

struct DelegateRules {
  std::string_view revision;
  bool takes_only_largest_partition;
  // One for each op, as the delegate decides before it forms partitions.
  std::vector<Obstacle> (*obstacles)(const Subgraph& graph);
};

const DelegateRules& xnnpack_rules();
const DelegateRules& gpu_rules();

std::string_view micro_revision();
// Every blocker, at its op where it has one. With `arena_bytes`, also a plan that cannot fit.
std::vector<Finding> check_micro(const Model& model, std::optional<uint64_t> arena_bytes);
// C++ that registers the model's ops with a MicroMutableOpResolver.
std::string micro_resolver_code(const Model& model);

}  // namespace tfa
