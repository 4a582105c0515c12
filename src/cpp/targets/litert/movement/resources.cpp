// Kernels of variables and hash tables.
#include "targets/kit/positions.h"
#include "targets/litert/movement/movement.h"

namespace tfa::litert::movement {
namespace {

Obstacle table_types(Type keys, Type values) {
  return require((keys == Type::INT64 && values == Type::STRING) ||
                     (keys == Type::STRING && values == Type::INT64),
                 "it maps ", keys, " to ", values,
                 ", and the kernel maps INT64 to STRING or STRING to INT64")
      .cured_by(
          "Give the table those types in the source model, or look the values up with GATHER.");
}

Obstacle hashtable(const Node& n) {
  const auto& options = n.options<fb::HashtableOptions>();
  return table_types(options.key_dtype(), options.value_dtype());
}

Obstacle fits_its_table(const Node& n) {
  const Type keys = n.in(at::kKeys).type();
  if (Obstacle found = table_types(keys, n.in(at::kValues).type())) return found;
  const int32_t maker = n.around.links().producer(n.op.input(0));
  if (maker == kNoOp || n.graph.op(maker).builtin() != Op::HASHTABLE) return {};
  const auto& table = n.graph.op(maker).options<fb::HashtableOptions>();
  // A table of impossible types is a finding of its own.
  if (table_types(table.key_dtype(), table.value_dtype())) return {};
  return require(keys == table.key_dtype(), "its keys are ", keys, ", and those of its table are ",
                 table.key_dtype())
      .cured_by("Use the table's types for its keys and values.")
      .on_invoke();
}

Obstacle hashtable_find(const Node& n) {
  const Slot default_value = n.in(2);
  return first_of({types_match(default_value, n.out()), fits_its_table(n)});
}

// No part of the shape rules, since XNNPACK never looks at a handle's shape.
Obstacle has_one_handle(const Node& n) {
  const Slot handle = n.in(0);
  return require(!handle.is_shape_known || handle.elements() == 1, handle.name, " has shape ",
                 Bracketed{handle.shape()}, ", and must hold 1 value")
      .cured_by("Store the variable's handle as a scalar.");
}

// Only where the variable's first use is an assignment, so that its type is certain.
Obstacle reads_assigned_type(const Node& n) {
  const std::span<const uint32_t> users = n.around.links().consumers(n.op.input(0));
  if (users.empty() || n.graph.op(users[0]).builtin() != Op::ASSIGN_VARIABLE) return {};
  const Tensor assigned = n.graph.input(n.graph.op(users[0]), 1);
  return require(!assigned.exists() || assigned.type() == n.out().type(), "its output is ",
                 n.out().type(), ", and the variable is assigned ", assigned.type())
      .cured_by("Read the variable with the type that is assigned to it.")
      .on_invoke();
}

Obstacle read_variable(const Node& n) {
  return first_of({has_one_handle(n), reads_assigned_type(n)});
}

Obstacle assign_variable(const Node& n) {
  return first_of({input_count_is(n, 2), has_one_handle(n)});
}

Obstacle hashtable_lookup(const Node& n) {
  const Slot values = n.in(at::kValues);
  return first_of({when(is(values, kText), rank_within(values, 1, 1)), type_in(n.out(1), kU8),
                   types_match(values, n.out())});
}

}  // namespace

DemandRows resource_demands() {
  // clang-format off
  return {
      {.ops = {Op::READ_VARIABLE}, .inputs = {kResource | kI32}, .check = read_variable},
      {.ops = {Op::ASSIGN_VARIABLE}, .inputs = {kResource | kI32}, .check = assign_variable},
      {.ops = {Op::HASHTABLE}, .output = kResource, .check = hashtable},
      {.ops = {Op::HASHTABLE_FIND}, .inputs = {kResource}, .check = hashtable_find},
      {.ops = {Op::HASHTABLE_IMPORT}, .inputs = {kResource}, .check = fits_its_table},
      {.ops = {Op::HASHTABLE_SIZE}, .inputs = {kResource}, .output = kI64},
      {.ops = {Op::HASHTABLE_LOOKUP}, .inputs = {kI32, kI32}, .check = hashtable_lookup},
  };
  // clang-format on
}

}  // namespace tfa::litert::movement
