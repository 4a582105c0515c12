// What a CPU kernel demands of an op, beyond what the op's shape rule checks.
//
//   Obstacle logistic(const Node& n) {
//     return first_of({keeps_type(n), when(is(n.out(), kI8), scale_is(n.out(), 1.0F / 256))});
//   }
//
// Every entry of `first_of` is evaluated, so each must be safe whatever the others find.
// scaling.h has the demands on quantization, and operands.h those on the op as a whole.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "ops/rule_table.h"
#include "targets/kit/node.h"

namespace tfa {

inline constexpr std::string_view kMeetTheKernel =
    "No converter setting is known to help. Change what the message names in the source model, or "
    "do the op's work in the app: `edit --cut-to` and `--cut-from` write the parts around it.";
inline constexpr std::string_view kQuantizeAgain =
    "Quantize the float model again with a current converter. If the finding stays, keep this op "
    "in float with ai-edge-quantizer's no_quantize.";

struct Demands {
  std::vector<Op> ops;
  std::vector<TypeSet> inputs = {};  // by position; one that is absent or not listed passes
  TypeSet output = kAnyType;         // the first
  NodeCheck check = nullptr;         // runs once the types above have passed
  std::string_view name = {};        // of a custom op
};

using DemandRows = std::vector<Demands>;

// Nothing if the table has no row for the op.
Obstacle judge_demands(const RuleTable<Demands>& table, const Node& n);

// The reason gives the found and the expected values.
template <typename... Parts>
Obstacle require(bool holds, const Parts&... reason) {
  return holds ? Obstacle{} : Obstacle{concat(reason...)};
}

// A demand on one operand, whose name starts the reason. It passes an absent operand.
template <typename... Parts>
Obstacle about(const Slot& slot, bool holds, std::string_view remedy, const Parts&... rest) {
  if (holds || !slot.exists()) return {};
  return {concat(slot.name, rest...), remedy, Obstacle::Effect::kRefused, slot.name.is_output};
}

inline Obstacle when(bool applies, Obstacle obstacle) {
  return applies ? std::move(obstacle) : Obstacle{};
}

// Each of these passes an absent operand, and has a remedy of its own.
Obstacle type_in(const Slot& slot, TypeSet types);
Obstacle types_match(const Slot& reference, const Slot& slot);
Obstacle rank_within(const Slot& slot, size_t least, size_t most);  // also passes an unknown shape
Obstacle is_stored_constant(const Slot& slot);

// For a kernel that takes both to be of one type, without a look. Where only the sign differs,
// small values come out right.
Obstacle taken_as_one_type(const Slot& reference, const Slot& slot);

// Turns obstacles into findings, in the order of the ops. One wrong tensor is one fault, so of the
// op that writes it and those that read it, only the one at which the runtime stops gets a finding.
class Blame {
 public:
  Blame(const Subgraph& graph, std::vector<Finding>& findings)
      : graph_(graph), findings_(findings) {}

  // The obstacle's remedy, if it has one, replaces that of `kind`.
  void add(size_t op, FindingKind kind, const Obstacle& obstacle, std::string_view lead = {});

 private:
  struct Blamed {
    size_t finding;
    bool fails_on_invoke;
  };

  const Subgraph& graph_;
  std::vector<Finding>& findings_;
  std::map<int32_t, Blamed> blamed_;  // by tensor
};

}  // namespace tfa
