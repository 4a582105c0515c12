#include "analysis/uses/uses.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "model/call_graph.h"

namespace tfa {
namespace {

constexpr std::array kMoves = {Op::RESHAPE, Op::SQUEEZE,       Op::EXPAND_DIMS, Op::TRANSPOSE,
                               Op::SLICE,   Op::STRIDED_SLICE, Op::TILE,        Op::BROADCAST_TO,
                               Op::CAST,    Op::QUANTIZE,      Op::DEQUANTIZE};
constexpr std::array kSelects = {Op::SELECT, Op::SELECT_V2};
constexpr std::array kCompares = {Op::LESS,          Op::LESS_EQUAL, Op::GREATER,
                                  Op::GREATER_EQUAL, Op::EQUAL,      Op::NOT_EQUAL};
constexpr std::array kExponentials = {Op::SOFTMAX, Op::LOG_SOFTMAX, Op::EXP};
constexpr std::array kAddsMask = {Op::ADD, Op::CONCATENATION, Op::PACK};
constexpr std::array kChangesMask = {Op::MUL,     Op::DIV,    Op::SUB,  Op::MINIMUM,
                                     Op::MAXIMUM, Op::GATHER, Op::PADV2};

bool is_any(const Operator& op, std::span<const Op> codes) {
  return std::ranges::find(codes, op.builtin()) != codes.end();
}

bool carries_mask(const Operator& op, bool only_added) {
  return is_any(op, kMoves) || is_any(op, kSelects) || is_any(op, kAddsMask) ||
         (!only_added && is_any(op, kChangesMask));
}

using MaskMarks = std::vector<bool>;                   // by tensor
using Bodies = std::unordered_map<size_t, MaskMarks>;  // by subgraph

// Walks from the last op to the first. A composite's operand is marked if its body's input is.
MaskMarks mark_masks(const Subgraph& graph, bool only_added, const Bodies& bodies) {
  MaskMarks marks(graph.tensor_count());
  const auto is_marked = [&](int32_t tensor) { return graph.has_tensor(tensor) && marks[tensor]; };
  const auto mark = [&](int32_t tensor) {
    if (graph.has_tensor(tensor)) marks[tensor] = true;
  };
  for (size_t i = graph.op_count(); i-- > 0;) {
    const Operator op = graph.op(i);
    if (is_any(op, kExponentials) ||
        (carries_mask(op, only_added) && std::ranges::any_of(op.outputs(), is_marked))) {
      std::ranges::for_each(op.inputs(), mark);
    }
    const Subgraph* body = decomposition_of(graph.model(), op);
    if (body == nullptr || !bodies.contains(body->index())) continue;
    const MaskMarks& inside = bodies.at(body->index());
    for (size_t position = 0; position < op.inputs().size(); ++position) {
      const int32_t input = body->inputs().at_or(position, -1);
      if (body->has_tensor(input) && inside[input]) mark(op.input(position));
    }
  }
  return marks;
}

// The rows of the table that an op looks up its operand at `position` in.
std::optional<int32_t> table_rows(const Subgraph& graph, const Operator& op, size_t position) {
  Ints table;
  int64_t axis = 0;
  if (op.builtin() == Op::EMBEDDING_LOOKUP && position == 0) {
    table = graph.input(op, 1).shape();
  } else if (op.builtin() == Op::GATHER && position == 1) {
    table = graph.input(op, 0).shape();
    axis = op.options<fb::GatherOptions>().axis();
  }
  if (axis < 0) axis += std::ssize(table);
  if (axis < 0 || axis >= std::ssize(table)) return std::nullopt;
  return table[static_cast<size_t>(axis)];
}

// Keras looks up `where(i < 0, i + rows, i)`.
bool wraps_negative_index(const Subgraph& graph, const Links& links, const Operator& op) {
  const auto selects = [&](uint32_t reader) { return is_any(graph.op(reader), kSelects); };
  return op.builtin() == Op::ADD && std::ranges::all_of(links.consumers(op.output()), selects);
}

}  // namespace

std::vector<int32_t> before_softmax(const Subgraph& graph, bool only_added) {
  Bodies bodies;
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Subgraph* body = decomposition_of(graph.model(), graph.op(i));
    if (body == nullptr || bodies.contains(body->index())) continue;
    bodies[body->index()] = mark_masks(*body, only_added, {});
  }
  const MaskMarks marks = mark_masks(graph, only_added, bodies);
  std::vector<int32_t> tensors;
  for (int32_t i = 0; graph.has_tensor(i); ++i) {
    if (marks[i]) tensors.push_back(i);
  }
  return tensors;
}

IndexUse index_use(const Subgraph& graph, const Links& links, int32_t tensor) {
  IndexUse use;
  std::vector<int32_t> pending = {tensor};
  std::unordered_set<int32_t> seen = {tensor};
  const auto follow = [&](const Operator& op, size_t position) {
    if (const auto rows = table_rows(graph, op, position)) {
      use.rows = std::min(*rows, use.rows.value_or(*rows));
    } else if ((is_any(op, kMoves) && position == 0) || is_any(op, kSelects)) {
      if (seen.insert(op.output()).second) pending.push_back(op.output());
    } else if (!is_any(op, kCompares) && !wraps_negative_index(graph, links, op)) {
      use.is_only_index = false;
    }
  };
  while (!pending.empty()) {
    const int32_t current = pending.back();
    pending.pop_back();
    for (const uint32_t reader : links.consumers(current)) {
      const Operator op = graph.op(reader);
      for (size_t position = 0; position < op.inputs().size(); ++position) {
        if (op.input(position) == current) follow(op, position);
      }
    }
  }
  return use;
}

}  // namespace tfa
