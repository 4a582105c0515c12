// Control flow, resource variables and the detection post-process.
#include "schema/flexbuffer.h"
#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

// The kernels copy bytes between the op's operands, from `first` on, and a subgraph's ends.
Obstacle copies_to(const Node& n, Ints operands, size_t first, const Subgraph& other, Ints ends) {
  if (operands.size() != first + ends.size()) {
    return {concat("it passes ", operands.size() - first, " tensors where Subgraph#", other.index(),
                   " has ", ends.size())};
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    const Tensor here = n.graph.tensor(operands[first + i]);
    const Tensor there = other.tensor(ends[i]);
    if (!here.exists()) return {"an operand is absent, and the kernel needs it"};
    if (here.type() == there.type() && here.elements() == there.elements()) continue;
    Obstacle obstacle{concat("it passes ", here.type(), Bracketed{here.shape()}, " where Subgraph#",
                             other.index(), " has ", there.type(), Bracketed{there.shape()}),
                      kFixShapes};
    // A branch or a loop's body need not run, so this is not sure to fail every invoke.
    return here.dense_bytes() == there.dense_bytes() ? std::move(obstacle).wrong_values()
                                                     : obstacle;
  }
  return {};
}

// A subgraph that does not exist is a finding of its own.
const Subgraph* callee(const Node& n, int32_t index) {
  const Model& model = n.graph.model();
  return model.has_subgraph(index) ? &model.subgraphs()[index] : nullptr;
}

Obstacle if_operands(const Node& n) {
  const auto& options = n.options<fb::IfOptions>();
  const auto suits = [&](const Subgraph* branch) {
    if (branch == nullptr) return Obstacle{};
    return first_of({copies_to(n, n.op.inputs(), 1, *branch, branch->inputs()),
                     copies_to(n, n.op.outputs(), 0, *branch, branch->outputs())});
  };
  return first_of({holds_values(n.in(0), 1), suits(callee(n, options.then_subgraph_index())),
                   suits(callee(n, options.else_subgraph_index()))});
}

Obstacle while_operands(const Node& n) {
  const auto& options = n.options<fb::WhileOptions>();
  const Subgraph* condition = callee(n, options.cond_subgraph_index());
  const Subgraph* body = callee(n, options.body_subgraph_index());
  if (condition == nullptr || body == nullptr) return {};
  return first_of({copies_to(n, n.op.inputs(), 0, *condition, condition->inputs()),
                   copies_to(n, n.op.outputs(), 0, *condition, condition->inputs()),
                   copies_to(n, n.op.outputs(), 0, *body, body->inputs()),
                   copies_to(n, n.op.outputs(), 0, *body, body->outputs())});
}

Obstacle one_handle(const Node& n) { return holds_values(n.in(0), 1); }

constexpr size_t kDetectionBoxes = 0;
constexpr size_t kDetectionScores = 1;
constexpr size_t kDetectionAnchors = 2;

// 0 if the options lack it, as in the kernel.
double detection_option(const FlexValue& options, std::string_view key, double otherwise = 0) {
  for (size_t i = 0; i < options.size(); ++i) {
    if (options.key(i) != key) continue;
    const FlexValue value = options[i];
    return value.kind() == FlexValue::Kind::kFloat ? value.real()
                                                   : static_cast<double>(value.integer());
  }
  return otherwise;
}

Obstacle detection_options(const Node& n, const FlexValue& options) {
  const double classes = detection_option(options, "num_classes");
  const double overlap = detection_option(options, "nms_iou_threshold");
  const double most = detection_option(options, "max_detections");
  const bool is_regular = detection_option(options, "use_regular_nms") != 0;
  const std::string_view limit = is_regular ? "detections_per_class" : "max_classes_per_detection";
  const double scored = n.in(kDetectionScores).shape()[2];
  return first_of(
      {require(scored == classes || scored == classes + 1, "num_classes is ", classes,
               ", and its scores have shape ", Bracketed{n.in(kDetectionScores).shape()})
           .on_invoke(),
       require(overlap > 0 && overlap <= 1, "nms_iou_threshold is ", overlap,
               ", and must be above 0 and at most 1")
           .on_invoke(),
       require(most >= 0, "max_detections is ", most, ", and must not be negative"),
       require(detection_option(options, limit, is_regular ? 1 : 0) > 0, limit, " must be positive")
           .on_invoke(),
       require(static_cast<double>(n.out().elements()) >= 4 * most, as_stored(n.out()),
               ", too small for ", most, " boxes; the kernel writes past its end")
           .cured_by("Store the four outputs' real shapes in the model: TFLite Micro does not work "
                     "them out.")
           .wrong_values()
           .for_some_inputs()});
}

Obstacle detection_operands(const Node& n) {
  // Real options are some 300 bytes, and many ops may share a longer blob.
  constexpr size_t kLongestOptions = 4096;
  if (Obstacle found = first_of({rank_within(n.in(kDetectionBoxes), 3, 3),
                                 rank_within(n.in(kDetectionScores), 3, 3),
                                 rank_within(n.in(kDetectionAnchors), 2, 2)}))
    return found;
  const Ints boxes = n.in(kDetectionBoxes).shape();
  const Bytes bytes = view(n.op.raw().custom_options()).bytes();
  const auto options = bytes.size() <= kLongestOptions ? FlexValue::parse(bytes) : std::nullopt;
  return first_of(
      {shape_is(n.in(kDetectionBoxes), {1, boxes[1], std::max(boxes[2], 4)}).on_invoke(),
       shape_is(n.in(kDetectionScores), {1, boxes[1], n.in(kDetectionScores).shape()[2]})
           .on_invoke(),
       unless(!bytes.empty(), "it has no options", kBadOption.remedy).aborts(),
       options && options->kind() == FlexValue::Kind::kMap ? detection_options(n, *options)
                                                           : Obstacle{}});
}

Obstacle detection_types(const Node& n) {
  return first_of({type_in(n.in(kDetectionAnchors), kF32), type_in(n.out(), kF32)}).wrong_values();
}

}  // namespace

KernelRows control_kernels() {
  return {
      {.ops = {Op::IF},
       .inputs = at_least(1),
       .outputs = at_least(0),
       .input_types = {kBool},
       .operands = if_operands,
       .shapes = Shapes::kChecked},
      {.ops = {Op::WHILE},
       .inputs = at_least(0),
       .outputs = at_least(0),
       .operands = while_operands,
       .shapes = Shapes::kChecked},
      {.ops = {Op::CALL_ONCE}, .inputs = 0, .outputs = 0},
      {.ops = {Op::VAR_HANDLE},
       .inputs = at_least(0),
       .outputs = at_least(1),
       .shapes = Shapes::kChecked},
      {.ops = {Op::READ_VARIABLE},
       .inputs = at_least(1),
       .outputs = at_least(1),
       .shapes = Shapes::kChecked},
      {.ops = {Op::ASSIGN_VARIABLE},
       .inputs = 2,
       .outputs = 0,
       .input_types = {kResource | kI32},
       .operands = one_handle,
       .shapes = Shapes::kChecked},
      {.ops = {Op::CUSTOM},
       .inputs = 3,
       .outputs = 4,
       .input_types = {kF32, kF32},
       .types = detection_types,
       .operands = detection_operands,
       .shapes = Shapes::kChecked,
       .name = kDetectionPostProcess},
  };
}

}  // namespace tfa::micro
