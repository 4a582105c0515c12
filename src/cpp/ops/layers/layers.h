// What the shape rules of layers share.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "ops/infer/shape_rule.h"

namespace tfa::layers {

ShapeRules window_rules();
ShapeRules matrix_rules();
ShapeRules recurrent_rules();
ShapeRules lookup_rules();
ShapeRules detection_rules();
ShapeRules custom_rules();

// These two pass an absent input.
inline void require_shape(const OpContext& c, size_t i, const Shape& wanted) {
  if (!c.has(i)) return;
  c.require(c.shape(i) == wanted, kBadShape, c.name(i), " has shape ", c.shape(i),
            ", and must have ", wanted);
}

inline void require_elements(const OpContext& c, size_t i, int64_t wanted) {
  if (!c.has(i)) return;
  c.require(c.shape(i).elements() == wanted, kBadShape, c.name(i), " has shape ", c.shape(i),
            ", and must hold ", wanted, " values");
}

inline void require_present(const OpContext& c, std::initializer_list<size_t> positions) {
  for (const size_t i : positions) c.require(c.has(i), kBadOperands, c.name(i), " is absent");
}

}  // namespace tfa::layers
