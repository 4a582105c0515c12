// Ops that turn ids or text into features.
#include "ops/layers/layers.h"

namespace tfa::layers {
namespace {

void require_ids(const OpContext& c, int64_t rows) {
  if (c.type(0) != Type::INT32) return;
  for (const int64_t id : c.values(0).value_or(Integers())) {
    c.require(id >= 0 && id < rows, kBadIndex, c.name(0), " hold ", id, ", and the table has ",
              rows, " rows");
  }
}

void embedding_lookup(OpContext& c) {
  const Shape ids = c.shape(0, 1);
  const Shape table = c.shape(1, 2, kMaxRank);
  if (table[0] != 0) require_ids(c, table[0]);
  c.set(ids + table.part(1));
}

void embedding_lookup_sparse(OpContext& c) {
  const Shape ids = c.shape(0, 1);
  const int64_t rank = c.shape(1, 2)[1];
  const Shape table = c.shape(4, 2, kMaxRank);
  require_present(c, {2, 3});
  require_shape(c, 1, {ids[0], rank});
  require_shape(c, 2, {rank});
  require_shape(c, 3, ids);
  require_ids(c, table[0]);
  c.size_at_run_time(DynamicOp::Cause::kKernel);
  const std::optional<Integers> sizes = c.values(2);
  if (!sizes || sizes->empty() || sizes->size() > kMaxRank) return;
  Shape dense;
  dense.append(*sizes);
  c.set(dense.part(0, dense.size() - 1) + table.part(1));
}

void lsh_projection(OpContext& c) {
  const fb::LSHProjectionType type = c.options<fb::LSHProjectionOptions>().type();
  const bool is_dense = type == fb::LSHProjectionType::DENSE;
  c.require(is_dense || type == fb::LSHProjectionType::SPARSE, kBadOption, "its `type` is ",
            static_cast<int>(type), ", and must be SPARSE or DENSE");
  const Shape hash = c.shape(0, 2);
  const Shape input = c.shape(1, 1, kMaxRank);
  c.require(hash[1] <= 32, kBadShape, c.name(0), " ", hash, " has ", hash[1],
            " bits, and may have 32");
  c.require(input[0] > 0, kBadShape, c.name(1), " has shape ", input, ", and must not be empty");
  if (c.input_count() == 3) require_present(c, {2});
  require_shape(c, 2, {input[0]});
  c.set({is_dense ? hash.elements() : hash[0]});
}

void skip_gram(OpContext& c) {
  require_present(c, {0});
  c.size_at_run_time(DynamicOp::Cause::kData, 0);
}

}  // namespace

ShapeRules lookup_rules() {
  using enum fb::BuiltinOperator;
  return {
      {{EMBEDDING_LOOKUP}, 2, 1, embedding_lookup},
      {{EMBEDDING_LOOKUP_SPARSE}, 5, 1, embedding_lookup_sparse},
      {{LSH_PROJECTION}, {2, 3}, 1, lsh_projection},
      {{SKIP_GRAM}, 1, 1, skip_gram, ShapeRule::Needs::kNothing},
  };
}

}  // namespace tfa::layers
