#include "ops/infer/micro_shapes.h"

#include <algorithm>
#include <utility>

namespace tfa {
namespace {

using MaybeShape = std::optional<Shape>;

bool micro_rewrites_output(const OpCode& code) {
  constexpr Op kOps[] = {Op::BATCH_MATMUL, Op::DEPTH_TO_SPACE, Op::EMBEDDING_LOOKUP,
                         Op::GATHER,       Op::GATHER_ND,      Op::L2_POOL_2D,
                         Op::RESHAPE,      Op::SPACE_TO_DEPTH};
  return std::ranges::find(kOps, code.builtin) != std::end(kOps);
}

// Some kernels overwrite the first sizes and keep the stored rank.
Shape written_over(const Shape& stored, const Shape& sizes) {
  return sizes.part(0, stored.size()) + stored.part(sizes.size());
}

MaybeShape micro_product(const fb::BatchMatMulOptions& options, const Shape& a, const Shape& b) {
  if (a.size() < 2 || b.size() < 2) return std::nullopt;
  const size_t rank = std::max(a.size(), b.size());
  const auto size = [&](const Shape& shape, size_t axis) {
    return axis + shape.size() < rank ? 1 : shape[axis + shape.size() - rank];
  };
  Shape result;
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    const int64_t left = size(a, axis);
    const int64_t right = size(b, axis);
    if (left != right && left != 1 && right != 1) return std::nullopt;
    result.push_back(left == 1 ? right : left);
  }
  const size_t rows = rank - (options.adj_x() ? 1 : 2);
  const size_t columns = rank - (options.adj_y() ? 2 : 1);
  if (size(a, rank - (options.adj_x() ? 2 : 1)) != size(b, rank - (options.adj_y() ? 1 : 2))) {
    return std::nullopt;
  }
  return result + Shape{size(a, rows), size(b, columns)};
}

MaybeShape micro_gathered(const fb::GatherOptions& options, const Shape& input,
                          const Shape& indices) {
  const int64_t axis = options.axis() + (options.axis() < 0 ? std::ssize(input) : 0);
  const int64_t batch = options.batch_dims() + (options.batch_dims() < 0 ? std::ssize(indices) : 0);
  if (batch < 0 || batch > axis || axis >= std::ssize(input) || batch > std::ssize(indices) ||
      input.part(0, batch) != indices.part(0, batch)) {
    return std::nullopt;
  }
  return input.part(0, axis) + indices.part(batch) + input.part(axis + 1);
}

Shape micro_pooled(const fb::Pool2DOptions& options, const Shape& input) {
  const auto windows = [&](int64_t size, int64_t filter, int64_t stride) -> int64_t {
    if (filter <= 0 || stride <= 0) return 0;
    const int64_t span = options.padding() == fb::Padding::SAME ? 1 : filter;
    return std::max<int64_t>((size + stride - span) / stride, 0);
  };
  return {input[0], windows(input[1], options.filter_height(), options.stride_h()),
          windows(input[2], options.filter_width(), options.stride_w()), input[3]};
}

MaybeShape micro_reshaped(const Operator& op, const Shape& input, Shape output) {
  if (op.inputs().size() == 1 && output == Shape{0}) return Shape();
  const auto* stretched = std::ranges::find(output, -1);
  if (stretched == output.end()) return std::nullopt;
  const size_t axis = stretched - output.begin();
  output[axis] = 1;
  if (output.elements() == 0) return std::nullopt;
  output[axis] = input.elements() / output.elements();
  return output;
}

// These two kernels keep the memory that the stored shape gives.
bool micro_has_room(Op op, const Shape& shape, const Shape& stored) {
  if (op == Op::BATCH_MATMUL) {
    return shape.size() <= stored.size() && shape.elements() == stored.elements();
  }
  return op != Op::EMBEDDING_LOOKUP || shape.elements() <= stored.elements();
}

}  // namespace

std::optional<Shape> micro_output_shape(const Operator& op, const Shape& first, const Shape& second,
                                        const Shape& stored_output) {
  const bool is_image = first.size() == 4;
  switch (op.builtin()) {
    case Op::BATCH_MATMUL:
      return micro_product(op.options<fb::BatchMatMulOptions>(), first, second);
    case Op::GATHER: return micro_gathered(op.options<fb::GatherOptions>(), first, second);
    case Op::RESHAPE: return micro_reshaped(op, first, stored_output);
    case Op::GATHER_ND:
      if (second.empty() || second.back() < 0 || second.back() > std::ssize(first)) break;
      return second.part(0, second.size() - 1) + first.part(second.back());
    case Op::EMBEDDING_LOOKUP:
      if (first.size() != 1 || second.size() < 2 || stored_output.size() < second.size()) break;
      return written_over(stored_output, first + second.part(1));
    case Op::L2_POOL_2D:
      if (!is_image || stored_output.size() != 4) break;
      return micro_pooled(op.options<fb::Pool2DOptions>(), first);
    case Op::DEPTH_TO_SPACE: {
      const int64_t block = op.options<fb::DepthToSpaceOptions>().block_size();
      if (!is_image || block <= 0 || first[3] % (block * block) != 0) break;
      return written_over(stored_output,
                          {first[0], first[1] * block, first[2] * block, first[3] / block / block});
    }
    case Op::SPACE_TO_DEPTH: {
      const int64_t block = op.options<fb::SpaceToDepthOptions>().block_size();
      if (!is_image || block <= 0 || block > INT16_MAX || first[1] % block != 0 ||
          first[2] % block != 0)
        break;
      return written_over(stored_output,
                          {first[0], first[1] / block, first[2] / block, first[3] * block * block});
    }
    default: break;
  }
  return std::nullopt;
}

MicroShapes::MicroShapes(const Model& stored, Reshapes unshaped) : stored_(stored) {
  Reshapes reshapes = std::move(unshaped);
  if (std::ranges::any_of(stored.op_codes(), micro_rewrites_output)) {
    for (const Subgraph& graph : stored.subgraphs()) rewrite(graph, reshapes[graph.index()]);
  }
  if (!std::ranges::all_of(reshapes, [](const auto& own) { return own.empty(); }))
    rewritten_ = std::make_unique<Model>(stored, std::move(reshapes));
}

void MicroShapes::rewrite(const Subgraph& graph, std::vector<Reshape>& reshapes) {
  const auto shape_of = [&](int32_t i) {
    const bool is_set = static_cast<size_t>(i) < reshapes.size() && reshapes[i].is_set;
    return Shape(is_set ? reshapes[i].shape : graph.tensor(i).shape());
  };
  const auto is_size = [](int64_t size) { return size >= 0 && size <= INT32_MAX; };
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    if (!micro_rewrites_output(op.code())) continue;
    const Tensor output = graph.output(op);
    if (!output.exists() || output.is_constant() || !graph.has_tensor(op.input(0))) continue;
    const Shape before = shape_of(op.output());
    const MaybeShape after =
        micro_output_shape(op, shape_of(op.input(0)), shape_of(op.input(1)), before);
    if (!after || *after == before || after->size() > kMaxRank ||
        !std::ranges::all_of(*after, is_size) || !micro_has_room(op.builtin(), *after, before)) {
      continue;
    }
    const std::vector<int32_t>& kept = shapes_.emplace_back(after->begin(), after->end());
    reshapes.resize(graph.tensor_count());
    reshapes[op.output()] = {
        {reinterpret_cast<const uint8_t*>(kept.data()), kept.size()}, output.type(), true};
  }
}

}  // namespace tfa
