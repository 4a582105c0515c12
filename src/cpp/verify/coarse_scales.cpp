#include "verify/coarse_scales.h"

#include <cmath>
#include <optional>

#include "model/links.h"
#include "model/places.h"
#include "verify/grid.h"

namespace tfa {
namespace {

constexpr FindingKind kErased{
    "scale-erases-tensor", Severity::kWarning,
    "Look for a huge value that set this range, such as an attention mask. Use a small one (-30 "
    "masks a softmax), or leave these ops in float, and quantize again."};
constexpr FindingKind kSharedScores{
    "scores-share-scale", Severity::kWarning,
    "Return scores and coordinates as separate outputs, or divide the coordinates by the image's "
    "size before joining them, and quantize again."};
constexpr FindingKind kFewLevels{
    "requantization-few-levels", Severity::kWarning,
    "Do not join tensors of very different ranges, and look for outliers in the calibration "
    "data. Or use 16-bit activations here."};

constexpr double kFewestLevels = 8;
constexpr double kFewestScoreLevels = 16;
// One such step changes an exponential 3,000-fold, which is more than 8 bits of output can show.
constexpr double kCoarsestLogit = 8;

std::string levels_text(double span, double step) {
  const auto levels = static_cast<int>(std::round(span / step)) + 1;
  return levels == 1 ? "a single level" : concat("about ", levels, " levels");
}

// The share of the output's step below which a computed operand's whole range is lost.
std::optional<double> erasing_share(const Operator& op) {
  switch (op.builtin()) {
    case Op::ADD:
    case Op::SUB:
    case Op::MAXIMUM:
    case Op::MINIMUM:
    case Op::SELECT:
    case Op::SELECT_V2: return 0.01;
    case Op::CONV_2D:
    case Op::DEPTHWISE_CONV_2D:
    case Op::TRANSPOSE_CONV:
    case Op::FULLY_CONNECTED:
    case Op::BATCH_MATMUL: return 1e-9;  // no trained weights amplify this much
    default: return std::nullopt;
  }
}

class CoarseScales {
 public:
  CoarseScales(const Subgraph& graph, Findings& findings)
      : graph_(graph), findings_(findings), known_(graph.tensor_count()) {}

  void check() {
    for (index_ = 0; index_ < graph_.op_count(); ++index_) {
      const Operator op = graph_.op(index_);
      if (!graph_.has_tensor(op.output())) continue;
      const Grid output(graph_.output(op));
      Known made = inherit(op, output);
      if (!made.is_reported) made.is_reported = check_logits(op) || check_output(op, output, made);
      if (makes_scores(op)) made = {.scores = index_};
      for (const int32_t tensor : op.outputs()) {
        if (graph_.has_tensor(tensor)) known_[tensor] = made;
      }
    }
  }

 private:
  // What the ops so far show of a tensor.
  struct Known {
    std::optional<size_t> scores = std::nullopt;  // the op that made its values in 0..1
    std::optional<size_t> joined = std::nullopt;  // the op that put others beside them
    double step = 0;                              // of a float tensor, before it was dequantized
    std::optional<size_t> masked = std::nullopt;  // the op that may have applied a mask
    bool is_reported = false;
  };

  static bool makes_scores(const Operator& op) {
    return op.builtin() == Op::LOGISTIC || op.builtin() == Op::SOFTMAX;
  }

  [[nodiscard]] Known known(int32_t tensor) const {
    return graph_.has_tensor(tensor) ? known_[tensor] : Known();
  }

  [[nodiscard]] double step_of(int32_t tensor) const {
    return std::max(Grid(graph_.tensor(tensor)).step, known(tensor).step);
  }

  [[nodiscard]] Known inherit(const Operator& op, const Grid& output) const {
    Known made;
    const Known first = known(op.input(0));
    switch (op.builtin()) {
      case Op::QUANTIZE:
      case Op::DEQUANTIZE:
      case Op::RESHAPE:
      case Op::SQUEEZE:
      case Op::EXPAND_DIMS:
      case Op::TRANSPOSE:
        made = {first.scores, first.joined, output.step == 0 ? step_of(op.input(0)) : 0,
                first.masked};
        break;
      case Op::ADD:
      case Op::SELECT:
      case Op::SELECT_V2:
        if (output.step != 0) made.masked = index_;
        break;
      case Op::SLICE:
      case Op::STRIDED_SLICE:
      case Op::SPLIT_V:
        if (!first.joined) made.scores = first.scores;  // otherwise this part may have none
        break;
      case Op::CONCATENATION: {
        bool has_others = false;
        for (const int32_t input : op.inputs()) {
          const Known part = known(input);
          if (part.scores) made.scores = part.scores;
          has_others = has_others || !part.scores || part.joined;
        }
        if (made.scores && has_others) made.joined = index_;
        break;
      }
      default: break;
    }
    // A loss stays reported until a finer scale follows.
    made.is_reported = std::ranges::any_of(op.inputs(), [&](int32_t input) {
      return known(input).is_reported &&
             (makes_scores(op) || std::max(output.step, made.step) >= step_of(input) / 2);
    });
    return made;
  }

  template <typename... Parts>
  bool report(const FindingKind& kind, const Parts&... message) {
    findings_.add(kind, op_place(graph_, index_), message...);
    return true;
  }

  [[nodiscard]] TensorLabel label(int32_t tensor) const { return {graph_.index(), tensor}; }

  bool check_logits(const Operator& op) {
    if (!makes_scores(op) && op.builtin() != Op::TANH) return false;
    const double step = step_of(op.input(0));
    const double beta = op.builtin() == Op::SOFTMAX ? op.options<fb::SoftmaxOptions>().beta() : 1;
    if (!(step * beta >= kCoarsestLogit)) return false;
    const std::optional<size_t> masked = known(op.input(0)).masked;
    if (!masked || op.builtin() != Op::SOFTMAX) {
      return report(kErased, "its input ", label(op.input(0)), " moves in steps of ", rounded(step),
                    ", and one step takes the result from one extreme to the other");
    }
    findings_.add(kErased, op_place(graph_, *masked), "its output has a scale of ", rounded(step),
                  ", and one step takes Op#", index_, " SOFTMAX from one extreme to the other");
    return true;
  }

  bool check_output(const Operator& op, const Grid& output, const Known& made) {
    if (output.step == 0) return false;
    if (op.builtin() == Op::QUANTIZE || op.builtin() == Op::CONCATENATION) {
      return check_scores(op, output, made) || check_requantization(op, output);
    }
    if (op.builtin() == Op::MUL) {
      const double largest = Grid(graph_.input(op, 0)).largest * Grid(graph_.input(op, 1)).largest;
      return largest > kEmptyRange && largest < output.step / 2 &&
             report(kErased, "its output ", label(op.output()), " has a scale of ",
                    rounded(output.step), ", but no product exceeds ", rounded(largest),
                    ", so all become 0");
    }
    const std::optional<double> share = erasing_share(op);
    if (!share) return false;
    return std::ranges::any_of(op.inputs(), [&](int32_t input) {
      const double span = computed_span(input);
      return span > kEmptyRange && span < *share * output.step &&
             report(kErased, "its output ", label(op.output()), " has a scale of ",
                    rounded(output.step), ", which erases ", label(input),
                    ", whose whole range is ", rounded(span));
    });
  }

  // A constant may lose nothing, as padding does.
  [[nodiscard]] double computed_span(int32_t index) const {
    const Tensor tensor = graph_.tensor(index);
    return tensor.has_fixed_values() ? 0 : Grid(tensor).span;
  }

  bool check_scores(const Operator& op, const Grid& output, const Known& made) {
    if (!made.scores || output.step * kFewestScoreLevels <= 1) return false;
    const std::optional<size_t> join = made.joined ? made.joined : next_join(op.output());
    return join && report(kSharedScores, "the scores in 0..1 from Op#", *made.scores, ' ',
                          graph_.op(*made.scores).code().printable_name, " share a scale of ",
                          rounded(output.step), " with the larger values that Op#", *join,
                          " joins them to, which leaves them ", levels_text(1, output.step));
  }

  std::optional<size_t> next_join(int32_t tensor) {
    if (!links_) links_.emplace(graph_);
    // Only for the first writer, so that a damaged graph cannot make this quadratic.
    if (links_->producer(tensor) != static_cast<int64_t>(index_)) return std::nullopt;
    for (const uint32_t reader : links_->consumers(tensor)) {
      if (graph_.op(reader).builtin() == Op::CONCATENATION) return reader;
    }
    return std::nullopt;
  }

  bool check_requantization(const Operator& op, const Grid& output) {
    return std::ranges::any_of(op.inputs(), [&](int32_t input) {
      const double span = computed_span(input);
      return span > kEmptyRange && span < (kFewestLevels - 1) * output.step &&
             report(kFewLevels, "it takes ", label(input), " from a scale of ",
                    rounded(step_of(input)), " to ", rounded(output.step), ", which leaves it ",
                    levels_text(span, output.step));
    });
  }

  const Subgraph& graph_;
  Findings& findings_;
  std::vector<Known> known_;
  std::optional<Links> links_;
  size_t index_ = 0;
};

}  // namespace

std::vector<Finding> find_coarse_scales(const Model& model) {
  Findings findings;
  for (const Subgraph& graph : model.subgraphs()) {
    if (has_grid(graph)) CoarseScales(graph, findings).check();
  }
  return std::move(findings).finish();
}

}  // namespace tfa
