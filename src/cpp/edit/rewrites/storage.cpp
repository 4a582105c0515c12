// Rewrites of how constants are stored.
#include <algorithm>
#include <unordered_map>

#include "edit/folding.h"
#include "edit/rewrite.h"
#include "model/table_fetcher.h"
#include "model/values/values.h"

namespace tfa {
namespace {

// Unpacked weights are held in memory, and must fit in a FlatBuffer with the rest of the model.
constexpr uint64_t kLargestUnpackedModel = kLargestFlatBuffer / 2;

// Tensors that shared a buffer, as those of several signatures do, share one once unpacked.
class UnpackedBuffers {
 public:
  explicit UnpackedBuffers(Plan& plan) : plan_(plan), total_(plan.source->bytes().size()) {}

  // Empty if the tensor's values cannot be read, or there is no room for them.
  std::optional<uint32_t> add(const Subgraph& graph, const Tensor& packed, bool as_floats) {
    const uint64_t size =
        packed_bytes(as_floats ? Type::FLOAT32 : packed.type(), packed.elements());
    if (size == 0 || saturating_add(total_, size) > kLargestUnpackedModel) return std::nullopt;
    total_ += size;
    const RealValues values(graph, packed);
    if (!values.problem().empty()) return std::nullopt;
    if (!as_floats) {
      const Bytes dense = values.stored().bytes();
      return shared({dense.begin(), dense.end()});
    }
    std::vector<float> floats(values.size());
    values.read(0, floats);
    return shared(bytes_of_values(floats));
  }

 private:
  uint32_t shared(std::vector<uint8_t> bytes) {
    if (const auto same = known_.find(as_text(bytes)); same != known_.end()) return same->second;
    const uint32_t buffer = plan_.add_buffer(std::move(bytes));
    known_.emplace(as_text(*plan_.buffers[buffer].made), buffer);
    return buffer;
  }

  Plan& plan_;
  uint64_t total_;
  std::unordered_map<std::string_view, uint32_t> known_;
};

// Replaces each op that unpacks a constant by its result, if it or a reader of that is in the way.
size_t fold_unpackers(const ShapedModel& model, Plan& plan, const Guide& guide, Op unpacker,
                      bool (*accepts)(const Tensor& packed)) {
  UnpackedBuffers buffers(plan);
  const bool as_floats = unpacker == Op::DEQUANTIZE;
  size_t count = 0;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    PlannedGraph& planned = plan.graphs[graph.index()];
    const Links links(graph);
    const std::vector<bool> is_port = find_ports(graph);
    const auto is_wanted = [&](size_t op) { return guide.is_wanted(graph.index(), op); };
    const auto unpacked = [&](size_t i) -> std::optional<uint32_t> {
      const Operator op = graph.op(i);
      const Tensor packed = graph.input(op, 0);
      const Tensor result = graph.output(op);
      const bool is_sound = op.builtin() == unpacker && op.outputs().size() == 1 &&
                            is_pure(graph, op) && packed.is_constant() && accepts(packed) &&
                            result.exists() && !is_port[op.input(0)] && !is_port[op.output()] &&
                            result.type() == (as_floats ? Type::FLOAT32 : packed.type()) &&
                            (result.rank() == 0 || result.shape() == packed.shape());
      if (!is_sound) return std::nullopt;
      if (!is_wanted(i) && std::ranges::none_of(links.consumers(op.output()), is_wanted))
        return std::nullopt;
      return buffers.add(graph, packed, as_floats);
    };
    std::vector<bool> is_folded(graph.op_count());
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (const std::optional<uint32_t> buffer = unpacked(i)) {
        const Operator op = graph.op(i);
        make_constant(planned.tensors[op.output()], graph.input(op, 0).shape(), *buffer);
        is_folded[i] = true;
      }
    }
    count += drop_ops(planned, is_folded);
  }
  return count;
}

bool is_sparse(const Tensor& tensor) { return tensor.sparsity() != nullptr; }

// FULLY_CONNECTED is the one kernel that reads sparse weights. It skips the gaps, which is the same
// as reading zeros only where the zero point is 0.
size_t densify_weights(const ShapedModel& model, Plan& plan, const Guide& guide) {
  UnpackedBuffers buffers(plan);
  size_t count = 0;
  for (const Subgraph& graph : model.stored().subgraphs()) {
    PlannedGraph& planned = plan.graphs[graph.index()];
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      const Tensor weights = graph.input(op, 1);
      if (op.builtin() != Op::FULLY_CONNECTED || !is_sparse(weights) ||
          !guide.is_wanted(graph.index(), i) ||
          !all_zero(weights.quantization().zero_points().bytes())) {
        continue;
      }
      const std::optional<uint32_t> buffer = buffers.add(graph, weights, false);
      if (!buffer) continue;
      PlannedTensor dense = planned.tensors[op.input(1)];  // a DENSIFY may read it too
      make_constant(dense, weights.shape(), *buffer);
      planned.ops[i].inputs[1] = planned.add(std::move(dense));
      ++count;
    }
  }
  return count;
}

size_t unpack_sparse(const ShapedModel& model, Plan& plan, const Guide& guide) {
  const size_t direct = densify_weights(model, plan, guide);  // while ops have their places
  return direct + fold_unpackers(model, plan, guide, Op::DENSIFY, is_sparse);
}

size_t unpack_float16(const ShapedModel& model, Plan& plan, const Guide& guide) {
  return fold_unpackers(model, plan, guide, Op::DEQUANTIZE, [](const Tensor& packed) {
    return packed.is_plain() && packed.type() == Type::FLOAT16;
  });
}

// The kernel does not read scales in blocks.
size_t unpack_quantized(const ShapedModel& model, Plan& plan, const Guide& guide) {
  return fold_unpackers(model, plan, guide, Op::DEQUANTIZE, [](const Tensor& packed) {
    const Quantization::Kind kind = packed.quantization().kind();
    return packed.is_plain() && is_integer(packed.type()) &&
           (kind == Quantization::Kind::kPerTensor || kind == Quantization::Kind::kPerChannel);
  });
}

size_t inline_weights(const ShapedModel& model, Plan& plan) {
  constexpr uint64_t kRoomForPadding = 64 * kMiB;
  if (model.stored().input_bytes() > kLargestFlatBuffer - kRoomForPadding) return 0;
  size_t count = 0;
  for (PlannedBuffer& buffer : plan.buffers) {
    if (std::exchange(buffer.is_by_offset, false) && buffer.size() > 0) ++count;
  }
  for (const Subgraph& graph : model.stored().subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      if (large_custom_options(graph.op(i).raw()).is_set()) return count;
    }
  }
  // It tells LiteRT and the converter's tools that data follows the FlatBuffer.
  std::erase_if(plan.metadata,
                [](const PlannedMetadata& entry) { return entry.name == "buffer_location"; });
  return count;
}

constexpr Rewrite kStorageRewrites[] = {
    {.name = "dense-weights",
     .removes = "sparse weights",
     .does = "stores them with their zeros",
     .across_ops = unpack_sparse},
    {.name = "unpacked-float16",
     .removes = "a DEQUANTIZE of float16 weights",
     .does = "stores them as float32, at twice the size",
     .across_ops = unpack_float16},
    {.name = "unpacked-integers",
     .removes = "a DEQUANTIZE of integer weights",
     .does = "stores them as float32, at four times the size of int8",
     .across_ops = unpack_quantized},
    {.name = "inline-weights",
     .removes = "weights stored by offset or in another file",
     .does = "moves them into the FlatBuffer",
     .on_model = inline_weights},
};

}  // namespace

std::span<const Rewrite> storage_rewrites() { return kStorageRewrites; }

}  // namespace tfa
