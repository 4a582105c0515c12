// Ports of [N, C, H, W] become [N, H, W, C].
#include <algorithm>

#include "edit/choices/descriptions.h"

namespace tfa {
namespace {

Sizes to_last() { return {0, 2, 3, 1}; }
Sizes to_first() { return {0, 3, 1, 2}; }

enum class Layout : uint8_t { kUnknown, kFirst, kLast };

constexpr Op kNeedLast[] = {
    Op::CONV_2D,         Op::DEPTHWISE_CONV_2D, Op::TRANSPOSE_CONV,
    Op::AVERAGE_POOL_2D, Op::MAX_POOL_2D,       Op::RESIZE_BILINEAR,
    Op::DEPTH_TO_SPACE,  Op::SPACE_TO_DEPTH,    Op::RESIZE_NEAREST_NEIGHBOR};
constexpr Op kKeepAxes[] = {Op::QUANTIZE, Op::DEQUANTIZE, Op::CAST,          Op::ADD,
                            Op::SUB,      Op::MUL,        Op::DIV,           Op::PAD,
                            Op::PADV2,    Op::MIRROR_PAD, Op::LOGISTIC,      Op::TANH,
                            Op::RELU,     Op::RELU6,      Op::MINIMUM,       Op::MAXIMUM,
                            Op::SLICE,    Op::LEAKY_RELU, Op::STRIDED_SLICE, Op::CONCATENATION};

bool is_among(Op op, std::span<const Op> ops) { return std::ranges::count(ops, op) > 0; }

class Transposer {
 public:
  Transposer(const ShapedModel& model, Ports& ports)
      : model_(model), ports_(ports), graph_(ports.graph), budget_(model.stored()) {}

  // By the nearest op that tells, through those that keep the axes where they are.
  Layout layout_of(TensorId port) {
    constexpr size_t kMostTensors = 64;
    std::vector<TensorId> near{port};
    for (size_t i = 0; i < std::min(near.size(), kMostTensors); ++i) {
      for (const Operator& op : ports_.ops_beside(near[i])) {
        if (is_among(op.builtin(), kNeedLast) || transposes(op, outward())) return Layout::kLast;
        if (transposes(op, inward())) return Layout::kFirst;
        if (!is_among(op.builtin(), kKeepAxes)) continue;
        for (const TensorId id : is_input() ? op.outputs() : op.inputs())
          if (graph_.tensor(id).rank() == 4) near.push_back(id);
      }
    }
    return Layout::kUnknown;
  }

  // Removes the TRANSPOSE at the port, or behind its QUANTIZE or DEQUANTIZE.
  bool cancel(TensorId port) {
    TensorId outer = port;
    std::optional<Ports::Step> step = ports_.step_in(port);
    constexpr Op kConversions[] = {Op::QUANTIZE, Op::DEQUANTIZE};
    if (step && is_among(graph_.op(step->op).builtin(), kConversions)) {
      outer = step->inner;
      step = ports_.step_in(outer);
    }
    if (!step || !transposes(graph_.op(step->op), inward())) return false;
    const Quantization own = graph_.tensor(outer).quantization();
    const Quantization inner = graph_.tensor(step->inner).quantization();
    if (own.scales().size() > 1 || !std::ranges::equal(own.scales(), inner.scales()) ||
        !std::ranges::equal(own.zero_points(), inner.zero_points())) {
      return false;
    }
    ports_.bypass(outer, *step);
    if (outer != port) permute(outer);
    permute(port);
    return true;
  }

  void add(TensorId port) {
    const Type type = graph_.tensor(port).type();
    const TensorId inner = ports_.detach(port);
    const TensorId order = ports_.int32s(outward(), ports_.tensor(port).name + "_order");
    const std::map<Type, int32_t> versions{
        {Type::INT8, 2}, {Type::BOOL, 3}, {Type::INT16, 5}, {Type::FLOAT16, 9}};
    ports_.connect(port, inner, {Op::TRANSPOSE, versions.contains(type) ? versions.at(type) : 1},
                   order);
    permute(port);
  }

 private:
  [[nodiscard]] bool is_input() const { return ports_.end == End::kInput; }
  // What a model with channels first does at this end, and the opposite.
  [[nodiscard]] Sizes inward() const { return is_input() ? to_last() : to_first(); }
  [[nodiscard]] Sizes outward() const { return is_input() ? to_first() : to_last(); }

  bool transposes(const Operator& op, const Sizes& order) {
    if (op.builtin() != Op::TRANSPOSE || !graph_.input(op, 1).is_constant()) return false;
    const std::optional<Integers> values = model_.inference().values(graph_, op.input(1), budget_);
    if (!values || values->size() != order.size()) return false;
    for (size_t i = 0; i < order.size(); ++i)
      if ((*values)[i] != order[i]) return false;
    return true;
  }

  void permute(TensorId id) {
    for (Sizes* sizes : {&ports_.tensor(id).shape, &ports_.tensor(id).signature})
      if (sizes->size() == 4) std::rotate(sizes->begin() + 1, sizes->begin() + 2, sizes->end());
  }

  const ShapedModel& model_;
  Ports& ports_;
  const Subgraph& graph_;
  ReadingBudget budget_;
};

// Where no op tells. An image has no more than four channels.
bool looks_last(const Tensor& input) {
  const Ints sizes = input.dynamic_shape();
  const auto is_few = [&](size_t axis) { return sizes.at_or(axis, 0) > 0 && sizes[axis] <= 4; };
  return is_few(3) && !is_few(1);
}

}  // namespace

size_t put_channels_last(const ShapedModel& model, End end, Plan& plan, EditLog& log) {
  Descriptions descriptions(plan, log);
  size_t count = 0;
  for (const size_t index : entry_graphs(model.stored())) {
    Ports ports(model.stored().subgraphs()[index], end, plan);
    Transposer transposer(model, ports);
    for (const TensorId port : ports.distinct()) {
      const Tensor tensor = ports.graph.tensor(port);
      if (tensor.rank() != 4) continue;
      ++count;
      const Layout layout = transposer.layout_of(port);
      if (layout == Layout::kLast) {
        log.note("The ", ports.words(port), " has its channels last already.");
      } else if (layout == Layout::kUnknown && (end == End::kOutput || looks_last(tensor))) {
        log.note("The ", ports.words(port),
                 " is unchanged: nothing shows its channels to be first.");
      } else if (tensor.quantization().scales().size() > 1) {
        refuse(concat("has a scale for each channel of its ", ports.words(port),
                      ", which TRANSPOSE cannot move."));
      } else {
        const bool is_cancelled = transposer.cancel(port);
        if (!is_cancelled) transposer.add(port);
        log.change("channels-last", ports.words(port), " has its channels last, with a TRANSPOSE ",
                   is_cancelled ? "removed" : "added");
        descriptions.permute_axes(ports, port, to_last());
      }
    }
    ports.finish();
  }
  descriptions.finish();
  return count;
}

}  // namespace tfa
