// Variables and hash tables.
#include "ops/movement/movement.h"

namespace tfa::movement {
namespace {

void keep_stored_shape(OpContext& c) {
  const TensorState stored = stored_state(c.stored_output());
  if (stored.is_known) c.set(Shape(stored.shape));
}

void read_variable(OpContext& c) {
  std::ignore = c.type(0);
  // The kernel takes a scalar's shape to mean that the variable's is not known.
  if (c.stored_output().rank() == 0) return c.size_at_run_time(DynamicOp::Cause::kKernel);
  keep_stored_shape(c);
}

void assign_variable(OpContext& c) {
  std::ignore = c.type(0);
  std::ignore = c.type(1);
}

void hashtable(OpContext& c) {
  c.size_at_run_time(DynamicOp::Cause::kKernel);
  c.set({1});
}

void hashtable_find(OpContext& c) {
  require_shape(c, 0, {1});
  std::ignore = c.type(2);
  c.set_like(1);
}

void hashtable_import(OpContext& c) {
  require_shape(c, 0, {1});
  require_shape(c, 2, c.shape(1));
}

void hashtable_size(OpContext& c) {
  require_shape(c, 0, {1});
  c.set({1});
}

void hashtable_lookup(OpContext& c) {
  const Shape wanted = c.shape(0, 1);
  const Shape values = c.shape(2, 1, kMaxRank);
  require_shape(c, 1, {values[0]});
  c.require(values[0] > 0, kBadShape, "its table has shape ", values,
            ", and must have at least 1 row");
  c.set(wanted + values.part(1));
  c.set(wanted, 1);
}

}  // namespace

ShapeRules resource_rules() {
  return {
      {{Op::VAR_HANDLE}, {0, kMany}, {1, kMany}, keep_stored_shape, kAlways},
      {{Op::READ_VARIABLE}, 1, 1, read_variable, kAlways},
      {{Op::ASSIGN_VARIABLE}, {2, kMany}, 0, assign_variable, kAlways},
      {{Op::HASHTABLE}, 0, 1, hashtable},
      {{Op::HASHTABLE_FIND}, 3, 1, hashtable_find},
      {{Op::HASHTABLE_IMPORT}, 3, 0, hashtable_import},
      {{Op::HASHTABLE_SIZE}, 1, 1, hashtable_size, kAlways},
      {{Op::HASHTABLE_LOOKUP}, 3, 2, hashtable_lookup},
  };
}

}  // namespace tfa::movement
