// One rule for each op, which both checks its operands and sets its outputs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/infer/op_context.h"

namespace tfa {

// How many operands an op lists, absent ones included.
struct Count {
  constexpr Count(size_t exactly) : least(exactly), most(exactly) {}
  constexpr Count(size_t from, size_t to) : least(from), most(to) {}

  [[nodiscard]] constexpr bool allows(size_t count) const {
    return count >= least && count <= most;
  }

  size_t least;
  size_t most;
};

inline constexpr size_t kMany = SIZE_MAX;

inline Text& operator<<(Text& out, Count count) {
  if (count.most == kMany) return out << "at least " << count.least;
  if (count.most == count.least) return out << count.least;
  return out << count.least << " to " << count.most;
}

struct ShapeRule {
  enum class Needs : uint8_t { kAllShapes, kNothing };

  std::vector<Op> ops;
  Count inputs;
  Count outputs;
  void (*infer)(OpContext& c);
  // kNothing is for a rule that learns something even where an input's shape is unknown.
  Needs needs = Needs::kAllShapes;
  std::string_view name = {};  // of a custom op
  // The app's kernel may not be the one that the rule describes, so a misfit is not a fault.
  bool app_supplies_kernel = false;
};

using ShapeRules = std::vector<ShapeRule>;

// Each family has a folder. Ops that call subgraphs are in control_flow.cpp.
ShapeRules layer_shape_rules();
ShapeRules math_shape_rules();
ShapeRules movement_shape_rules();

}  // namespace tfa
