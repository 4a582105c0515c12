// Ops that multiply matrices.
#include "ops/layers/layers.h"

namespace tfa::layers {
namespace {

void fully_connected(OpContext& c) {
  const auto& options = c.options<fb::FullyConnectedOptions>();
  // Shuffled weights need a second output as scratch space.
  const bool is_plain = options.weights_format() == fb::FullyConnectedOptionsWeightsFormat::DEFAULT;
  const size_t outputs = is_plain ? 1 : 2;
  c.require(c.output_count() == outputs, kBadOperands, "its `weights_format` takes ", outputs,
            " outputs, and it has ", c.output_count());
  const Shape input = c.shape(0, options.keep_num_dims() ? 1 : 0, kMaxRank);
  const Shape weights = c.shape(1, 2);
  const int64_t units = weights[0];
  const int64_t depth = weights[1];
  const Shape leading = input.part(0, input.size() - 1);
  if (depth != 0) require_elements(c, 2, units);
  if (options.keep_num_dims()) {
    c.require(depth == 0 || input.back() == depth, kBadShape, c.name(0), " has shape ", input,
              ", and ", c.name(1), " ", weights, " take rows of ", depth);
    c.set(leading + Shape{units});
  } else {
    c.set({depth == 0 ? leading.elements() : input.elements() / depth, units});
  }
}

void batch_matmul(OpContext& c) {
  const auto& options = c.options<fb::BatchMatMulOptions>();
  const Shape lhs = c.shape(0, 2, kMaxRank);
  const Shape rhs = c.shape(1, 2, kMaxRank);
  const auto rows = [](const Shape& s, bool swapped) { return s[s.size() - (swapped ? 1 : 2)]; };
  const int64_t lhs_columns = rows(lhs, !options.adj_x());
  const int64_t rhs_rows = rows(rhs, options.adj_y());
  c.require(lhs_columns == rhs_rows, kBadShape, "it multiplies ", lhs, " by ", rhs, ", and ",
            lhs_columns, " columns do not match ", rhs_rows, " rows");
  c.set(c.broadcast(lhs.part(0, lhs.size() - 2), rhs.part(0, rhs.size() - 2)) +
        Shape{rows(lhs, options.adj_x()), rows(rhs, !options.adj_y())});
}

}  // namespace

ShapeRules matrix_rules() {
  using enum fb::BuiltinOperator;
  return {
      {{FULLY_CONNECTED}, {2, 3}, {1, 2}, fully_connected},
      {{BATCH_MATMUL}, {2, kMany}, 1, batch_matmul},
  };
}

}  // namespace tfa::layers
