#include "analysis/uses/erased_masks.h"

#include <algorithm>
#include <array>
#include <optional>

#include "analysis/uses/uses.h"
#include "model/places.h"
#include "model/values/values.h"
#include "verify/grid.h"

namespace tfa {
namespace {

constexpr FindingKind kMaskErased{
    "mask-erased", Severity::kWarning,
    "Mask with -30 and quantize again, or keep every op from here to the softmax in float, the "
    "softmax too. `activations MODEL --against FLOAT` gives the rules for ai-edge-quantizer."};

constexpr double kMaskLevel = -5000;  // masks are -10,000 or lower
// Beside a logit of 0, a lower one gets less weight than 8 bits can show.
constexpr double kWeakestMask = -8;
constexpr size_t kSampledValues = 1024;

class ErasedMasks {
 public:
  ErasedMasks(const Subgraph& graph, Findings& findings)
      : graph_(graph), findings_(findings), known_(graph.tensor_count()) {
    for (const int32_t tensor : before_softmax(graph, true)) known_[tensor].reaches_softmax = true;
  }

  void check() {
    for (const int32_t input : graph_.inputs()) {
      if (graph_.inputs().size() == 1) break;  // the only input makes the logits, and is no mask
      if (!reaches_softmax(input) || !is_empty(Grid(graph_.tensor(input)))) continue;
      known_[input].is_reported = true;
      findings_.add(kMaskErased, tensor_place(graph_, input),
                    "this input is added to logits, but can hold only 0, so it masks nothing");
    }
    for (size_t i = 0; i < graph_.op_count(); ++i) {
      if (reaches_softmax(graph_.op(i).output())) check_op(i);
    }
  }

 private:
  struct Known {
    bool reaches_softmax = false;
    bool has_mask = false;  // from an operand
    bool is_reported = false;
    std::optional<float> least = std::nullopt;  // of a constant, once read
  };

  static bool is_empty(const Grid& grid) { return grid.step != 0 && grid.span < kEmptyRange; }

  [[nodiscard]] bool reaches_softmax(int32_t tensor) const {
    return graph_.has_tensor(tensor) && known_[tensor].reaches_softmax;
  }

  // The least of a constant's first values, which for a mask include a masked one. Else 0.
  float least_value(int32_t index) {
    std::optional<float>& least = known_[index].least;
    if (least) return *least;
    least = 0;
    const Tensor tensor = graph_.tensor(index);
    const bool is_real = is_float(tensor.type()) || Grid(tensor).step != 0;
    if (!is_real || !tensor.has_fixed_values() || !tensor.is_plain()) return 0;
    const RealValues values(graph_, tensor);
    if (!values.problem().empty() || values.size() == 0) return 0;
    std::array<float, kSampledValues> buffer{};
    const auto first = std::span(buffer).first(std::min<uint64_t>(values.size(), buffer.size()));
    values.read(0, first);
    least = std::ranges::min(first);
    return *least;
  }

  // Other ops, such as a dense layer, may rightly make small values of huge ones.
  bool passes_mask(const Operator& op, int32_t operand) {
    if (op.builtin() == Op::MUL) return least_value(operand) < kMaskLevel;
    return known_[operand].reaches_softmax &&
           (known_[operand].has_mask || Grid(graph_.tensor(operand)).lowest < kMaskLevel ||
            least_value(operand) < kMaskLevel);
  }

  template <typename Test>
  [[nodiscard]] bool any_operand(const Operator& op, Test test) const {
    return std::ranges::any_of(
        op.inputs(), [&](int32_t input) { return graph_.has_tensor(input) && test(input); });
  }

  // Whether the op gives some places a mask's value, though the file may no longer hold that.
  bool applies_mask(const Operator& op, const Grid& output) {
    const bool selects = op.builtin() == Op::SELECT || op.builtin() == Op::SELECT_V2;
    if (is_empty(output)) {
      const bool converts = op.builtin() == Op::QUANTIZE && !graph_.input(op, 0).has_fixed_values();
      return selects || converts || op.builtin() == Op::LOG;
    }
    // A SELECT's constant shares the logits' scale, so it was raised to the lowest level.
    const double raised = std::min(output.lowest + (1.5 * output.step), -output.step);
    return selects && any_operand(op, [&](int32_t input) { return least_value(input) < raised; });
  }

  void check_op(size_t index) {
    const Operator op = graph_.op(index);
    const Grid output(graph_.output(op));
    Known& made = known_[op.output()];
    made.has_mask = any_operand(op, [&](int32_t input) { return passes_mask(op, input); });
    made.is_reported = any_operand(op, [&](int32_t input) { return known_[input].is_reported; });
    if (made.is_reported || output.step == 0 || output.lowest <= kWeakestMask) return;
    if (!made.has_mask && !applies_mask(op, output)) return;
    made.is_reported = true;
    const TensorLabel label{graph_.index(), op.output()};
    if (is_empty(output)) {
      findings_.add(kMaskErased, op_place(graph_, index), "its output ", label,
                    " is a mask for a softmax, but can hold only 0, so it masks nothing");
    } else {
      findings_.add(kMaskErased, op_place(graph_, index), "its output ", label,
                    " holds nothing below ", rounded(output.lowest),
                    ", so a softmax weighs masked places like the lowest real logits");
    }
  }

  const Subgraph& graph_;
  Findings& findings_;
  std::vector<Known> known_;
};

}  // namespace

std::vector<Finding> find_erased_masks(const Model& model) {
  Findings findings;
  for (const Subgraph& graph : model.subgraphs()) {
    if (has_grid(graph)) ErasedMasks(graph, findings).check();
  }
  return std::move(findings).finish();
}

}  // namespace tfa
