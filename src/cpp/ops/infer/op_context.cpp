#include "ops/infer/op_context.h"

#include <algorithm>
#include <utility>

namespace tfa {
namespace {

bool fits_type(int64_t value, Type type) {
  const TypeFacts& facts = type_facts(type);
  if (facts.kind != TypeKind::kSigned && value < 0) return false;
  const int magnitude_bits = facts.bits - (facts.kind == TypeKind::kSigned ? 1 : 0);
  return magnitude_bits >= 63 || (value < 0 ? ~value : value) >> magnitude_bits == 0;
}

}  // namespace

TensorState stored_state(const Tensor& tensor) {
  const Ints shape = tensor.shape();
  // A negative size is a finding of its own.
  const bool is_valid = std::ranges::all_of(shape, [](int32_t size) { return size >= 0; });
  // LiteRT takes a stored vector of no bytes for a constant too.
  const bool is_empty_constant =
      tensor.buffer().storage != Buffer::Storage::kEmpty && tensor.elements() == 0;
  return {shape, nullptr, tensor.type(), is_valid, tensor.is_constant() || is_empty_constant};
}

OpContext::OpContext(Inference& inference, const Subgraph& subgraph, size_t index,
                     ReadingBudget& budget, Inference::Mode mode)
    : graph(subgraph),
      op(subgraph.op(index)),
      inference_(inference),
      budget_(budget),
      states_(inference.states_[subgraph.index()]),
      index_(index),
      inputs_(op.inputs()),
      outputs_(op.outputs()),
      reads_stored_(mode == Inference::Mode::kEachOpAlone) {}

TensorState OpContext::input(size_t i) const {
  require(has(i), kBadOperands, name(i), " is absent");
  return reads_stored_ ? stored_state(tensor(i)) : states_[inputs_[i]];
}

TensorState* OpContext::output(size_t o) const {
  const int32_t index = outputs_.at_or(o, -1);
  // Writing to a constant is a finding of its own, and must not change what its values mean.
  return graph.has_tensor(index) && !graph.tensor(index).is_constant() ? &states_[index] : nullptr;
}

bool OpContext::knows_all_inputs() const {
  for (size_t i = 0; i < input_count(); ++i) {
    if (has(i) && !input(i).is_known) return false;
  }
  return true;
}

void OpContext::forget_outputs() const {
  for (size_t o = 0; o < output_count(); ++o) {
    if (TensorState* state = output(o))
      *state = {stored_output(o).shape(), nullptr, stored_output(o).type()};
  }
}

Ints OpContext::sizes(size_t i) const {
  const TensorState state = input(i);
  if (!state.is_known) give_up();
  return state.shape;
}

Shape OpContext::shape(size_t i, size_t least, size_t most) const {
  Shape found = shape(i);
  if (found.size() >= least && found.size() <= most) return found;
  std::string wanted = concat(least, " to ", most);
  if (least == most) wanted = concat(least);
  if (most >= kMaxRank) wanted = concat("at least ", least);
  fail(kBadShape, concat(name(i), " has shape ", found, " of rank ", found.size(),
                         ", and must have rank ", wanted));
}

std::optional<Integers> OpContext::values(size_t i) const {
  if (!input(i).is_known) return std::nullopt;
  if (reads_stored_) return budget_.read(tensor(i));
  return inference_.values(graph, inputs_[i], budget_);
}

Integers OpContext::sizing_values(size_t i) {
  const std::optional<Integers> known = values(i);
  sized_by({i});
  if (!known) give_up();
  return *known;
}

void OpContext::set(const Shape& shape, size_t o) {
  if (shape.size() > kMaxRank) give_up();
  std::array<int32_t, kMaxRank> narrow;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0 && shape[axis] <= INT32_MAX, kBadShape,
            "its output would have the impossible shape ", shape);
    narrow[axis] = static_cast<int32_t>(shape[axis]);
  }
  set_sizes({reinterpret_cast<const uint8_t*>(narrow.data()), shape.size()}, o);
}

void OpContext::set_sizes(Ints sizes, size_t o) {
  TensorState* state = output(o);
  if (state == nullptr) return;
  state->is_known = true;
  state->values = nullptr;
  if (state->shape == sizes) return;
  const auto& kept = inference_.shapes_.emplace_back(sizes.begin(), sizes.end());
  state->shape = {reinterpret_cast<const uint8_t*>(kept.data()), kept.size()};
}

void OpContext::set_type(Type type, size_t o) {
  if (TensorState* state = output(o)) state->type = type;
}

void OpContext::set_values(std::vector<int64_t> values, size_t o) {
  TensorState* state = output(o);
  if (state == nullptr || !state->is_known || !is_integer(state->type) ||
      values.size() > kMostCarriedValues || values.size() != element_count(state->shape) ||
      stored_output(o).quantization().is_quantized() ||
      !std::ranges::all_of(values, [&](int64_t value) { return fits_type(value, state->type); })) {
    return;
  }
  state->values = &inference_.values_.emplace_back(std::move(values));
}

const std::vector<int64_t>* OpContext::carried_values(size_t i) const {
  const TensorState state = input(i);
  if (state.values != nullptr) return state.values;
  if (!is_integer(state.type) || element_count(state.shape) > kMostCarriedValues) return nullptr;
  const std::optional<Integers> known = values(i);
  if (!known) return nullptr;
  std::vector<int64_t>& copy = inference_.values_.emplace_back();
  for (const int64_t value : *known) copy.push_back(value);
  return &copy;
}

void OpContext::carry_values(size_t i, size_t o) {
  if (const std::vector<int64_t>* known = carried_values(i)) set_values(*known, o);
}

void OpContext::fold() {
  for (size_t o = 0; o < output_count(); ++o) {
    if (TensorState* state = output(o)) state->is_fixed = true;
  }
}

void OpContext::size_at_run_time(DynamicOp::Cause cause, size_t input) {
  if (std::exchange(is_dynamic_, true)) return;
  inference_.dynamic_ops.push_back({graph.index(), index_, cause, input});
  for (size_t o = 0; o < output_count(); ++o) {
    if (TensorState* state = output(o)) state->is_dynamic = true;
  }
}

void OpContext::sized_by(std::initializer_list<size_t> positions) {
  for (const size_t i : positions) {
    // Whether an operand of unknown shape would be folded is unknown too.
    if (knows_shape(i) && !is_fixed(i)) size_at_run_time(DynamicOp::Cause::kComputedOperand, i);
  }
}

void OpContext::fail(const FindingKind& kind, std::string message) const {
  if (reports_faults_)
    inference_.faults.insert({{graph.index(), index_}, {kind, std::move(message)}});
  forget_outputs();
  give_up();
}

size_t OpContext::axis(int64_t given, size_t rank) const {
  const auto count = static_cast<int64_t>(rank);
  require(given >= -count && given < count, kBadIndex, "axis ", given,
          " is not an axis of a tensor of rank ", rank);
  return static_cast<size_t>(given < 0 ? given + count : given);
}

Shape OpContext::broadcast(const Shape& a, const Shape& b) const {
  static constexpr FindingKind kNoBroadcast = kBadShape.with_remedy(
      "Reshape or transpose one operand so that, counted from the last axis, the sizes are equal "
      "or one of them is 1.");
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = result[result.size() - shorter.size() + i];
    require(size == shorter[i] || size == 1 || shorter[i] == 1, kNoBroadcast, "shapes ", a, " and ",
            b, " do not broadcast");
    if (size == 1) size = shorter[i];
  }
  return result;
}

}  // namespace tfa
