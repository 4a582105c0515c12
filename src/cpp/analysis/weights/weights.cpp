#include "analysis/weights/weights.h"

#include <chrono>
#include <map>
#include <thread>
#include <tuple>

#include "base/limits.h"
#include "base/parallel.h"
#include "model/conversions.h"

namespace tfa {
namespace {

constexpr uint64_t kPieceValues = 2 * kMiB;
constexpr auto kProgressInterval = std::chrono::milliseconds(50);

// By tensor: for a layer's stored weights, the axis of the output channels.
std::vector<std::optional<size_t>> find_output_axes(const Subgraph& graph) {
  std::vector<std::optional<size_t>> axes(graph.tensor_count());
  const Conversions conversions(graph,
                                [&](size_t i) { return is_storage_conversion(graph.op(i)); });
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    const Roles& roles = op.facts().roles;
    if (roles.weights_rank == 0) continue;
    const int32_t stored = conversions.source(op.input(Role::kWeights));
    if (graph.tensor(stored).rank() == roles.weights_rank && !axes[stored]) {
      axes[stored] = roles.output_axis;
    }
  }
  return axes;
}

auto storage_of(const Tensor& tensor) {
  constexpr Compression kNone{};
  const Compression& lut = tensor.compression() != nullptr ? *tensor.compression() : kNone;
  return std::tuple(tensor.buffer().owner, tensor.data().size(), tensor.type(), lut.indices.place(),
                    lut.tables.place(), lut.bits, lut.state, as_text(tensor.shape().bytes()),
                    reinterpret_cast<uintptr_t>(tensor.sparsity()));
}

// Equal for tensors with the same real values.
auto identity_of(const Subgraph& graph, const Tensor& tensor) {
  const Quantization q = tensor.quantization();
  const Quantization::Blocks blocks = q.blocks();
  return std::tuple(storage_of(tensor), q.kind(), q.axis(), as_text(q.scales().bytes()),
                    as_text(q.zero_points().bytes()), blocks.size, as_text(blocks.shape.bytes()),
                    as_text(blocks.axes.bytes()), storage_of(graph.tensor(blocks.scales)),
                    storage_of(graph.tensor(blocks.zero_points)));
}

std::vector<ConstantWeights> find_constants(const Model& model) {
  std::vector<ConstantWeights> constants;
  std::map<decltype(identity_of(std::declval<Subgraph>(), {})), size_t> known;
  for (const Subgraph& graph : model.subgraphs()) {
    const auto axes = find_output_axes(graph);
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (!tensor.has_fixed_values() || tensor.is_decode_input()) continue;
      size_t index = constants.size();
      if (!tensor.data().empty() || tensor.buffer().storage == Buffer::Storage::kExternal ||
          tensor.compression_state() == Compression::State::kLut) {
        index = known.try_emplace(identity_of(graph, tensor), index).first->second;
      }
      if (index == constants.size()) {
        constants.emplace_back().first = {&graph, i};
      } else {
        constants[index].others.push_back({&graph, i});
      }
      if (!constants[index].output_axis) constants[index].output_axis = axes[i];
    }
  }
  return constants;
}

// Cuts constants into pieces for the threads. The cuts do not depend on how many threads there
// are, and pieces are merged in order, so neither do the results.
class PieceReader {
 public:
  PieceReader(const Model& model, std::vector<ConstantWeights>& constants)
      : constants_(constants), alive_(constants.size()) {
    const uint64_t limit = max_values_read(model.input_bytes());
    uint64_t budget = limit;
    for (size_t i = 0; i < constants.size(); ++i) {
      ConstantWeights& constant = constants[i];
      const Tensor tensor = constant.first.tensor();
      constant.problem = !tensor.is_plain() ? why_no_values(tensor)
                                            : RealValues(*constant.first.graph, tensor).problem();
      if (!constant.problem.empty()) continue;
      if (tensor.elements() > budget) {
        constant.problem =
            concat("it is past the limit of ", limit, " values in all for a file of this size");
        continue;
      }
      budget -= tensor.elements();
      cut(i, tensor);
    }
  }

  void read(const WeightKernels& kernels, const Progress& progress) {
    const auto caller = std::this_thread::get_id();
    auto last_report = std::chrono::steady_clock::now();
    std::atomic<uint64_t> done = 0;
    progress(0, bytes_);
    const size_t threads = std::min<uint64_t>(core_count(), 1 + (bytes_ / kMiB));
    parallel_for(pieces_.size(), threads, [&](size_t i) {
      read_piece(kernels, pieces_[i]);
      done += pieces_[i].bytes;
      if (std::this_thread::get_id() != caller) return;
      const auto now = std::chrono::steady_clock::now();
      if (now - last_report < kProgressInterval) return;
      last_report = now;
      progress(done, bytes_);
    });
    gather();
    progress(bytes_, bytes_);
  }

 private:
  struct Piece {
    size_t constant;
    uint64_t begin, end, bytes;
    Statistics statistics;
  };

  [[nodiscard]] Channels outputs_of(size_t index) const {
    const ConstantWeights& constant = constants_[index];
    if (!constant.output_axis) return {};
    return Channels::along(constant.first.tensor(), *constant.output_axis);
  }

  void cut(size_t index, const Tensor& tensor) {
    const uint64_t count = tensor.elements();
    if (count == 0) return;
    if (constants_[index].output_axis) {
      alive_[index] = std::vector<std::atomic<bool>>(outputs_of(index).count);
    }
    // A sparse or compressed tensor is one piece, so that it is expanded once and freed at once.
    const uint64_t step = tensor.is_plain() ? kPieceValues : count;
    for (uint64_t begin = 0; begin < count; begin += step) {
      const uint64_t end = std::min(begin + step, count);
      pieces_.push_back({index, begin, end, packed_bytes(tensor.type(), end - begin), {}});
      bytes_ += pieces_.back().bytes;
    }
  }

  void read_piece(const WeightKernels& kernels, Piece& piece) {
    ConstantWeights& constant = constants_[piece.constant];
    const Tensor tensor = constant.first.tensor();
    const RealValues values(*constant.first.graph, tensor);
    if (!values.problem().empty()) {
      constant.problem = values.problem();  // no other thread has a piece of it
      return;
    }
    const Scan scan{kernels, tensor, values, outputs_of(piece.constant), alive_[piece.constant]};
    piece.statistics = scan.read(piece.begin, piece.end);
  }

  void gather() {
    for (const Piece& piece : pieces_)
      constants_[piece.constant].statistics.merge(piece.statistics);
    for (size_t i = 0; i < constants_.size(); ++i) {
      ConstantWeights& constant = constants_[i];
      if (!constant.problem.empty()) continue;
      for (size_t channel = 0; channel < alive_[i].size(); ++channel) {
        if (alive_[i][channel]) continue;
        if (constant.dead_channels++ == 0) constant.first_dead_channel = channel;
      }
    }
  }

  std::vector<ConstantWeights>& constants_;
  std::vector<std::vector<std::atomic<bool>>> alive_;
  std::vector<Piece> pieces_;
  uint64_t bytes_ = 0;
};

}  // namespace

Weights analyze_weights(const Model& model, const WeightKernels& kernels,
                        const Progress& progress) {
  Weights weights;
  weights.constants = find_constants(model);
  PieceReader(model, weights.constants).read(kernels, progress);
  weights.findings = check_weights(model, weights.constants);
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (op.code().is_custom() && !model.custom_options_range(op).empty()) ++weights.opaque_ops;
    }
  }
  return weights;
}

}  // namespace tfa
