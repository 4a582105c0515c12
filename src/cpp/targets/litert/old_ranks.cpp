// These dates come from running small models on old releases, with XNNPACK on.
#include "targets/litert/old_ranks.h"

#include <algorithm>

#include "schema/type_set.h"

namespace tfa::litert {
namespace {

constexpr std::string_view kAborts = "An older runtime aborts with no message";
constexpr std::optional<RuntimeVersion> kLately = std::nullopt;
constexpr TypeSet kIntegers = kQ8 | kI16 | kI32Or64;

size_t run_of(size_t from, size_t rank, auto holds) {
  while (from < rank && holds(from)) ++from;
  return from;
}

// Whether 8-bit kernels walk the two in five nested loops, which serve any rank. From the last
// axis: equal sizes, ones of one operand, equal sizes, ones of the other, equal sizes.
bool is_fivefold(Ints a, Ints b) {
  const size_t rank = std::max(a.size(), b.size());
  const auto size = [](Ints shape, size_t i) { return shape.at_or(shape.size() - 1 - i, 1); };
  const auto are_equal = [&](size_t i) { return size(a, i) == size(b, i); };
  size_t at = run_of(0, rank, are_equal);
  if (size(a, at) != 1) std::swap(a, b);
  at = run_of(run_of(at, rank, [&](size_t i) { return size(a, i) == 1; }), rank, are_equal);
  return run_of(run_of(at, rank, [&](size_t i) { return size(b, i) == 1; }), rank, are_equal) ==
         rank;
}

bool broadcasts(const Subgraph& graph, const Operator& op) {
  return std::ranges::any_of(op.inputs(), [&](int32_t input) {
    return graph.tensor(input).elements() != graph.output(op).elements();
  });
}

bool broadcasts_slowly(const Subgraph& graph, const Operator& op) {
  const Tensor first = graph.input(op, 0);
  return broadcasts(graph, op) &&
         !(kQ8.has(first.type()) && is_fivefold(first.shape(), graph.input(op, 1).shape()));
}

// A single exponent can have a path of its own.
bool broadcasts_exponents(const Subgraph& graph, const Operator& op) {
  return broadcasts(graph, op) && graph.input(op, 1).elements() != 1;
}

struct RankDate {
  std::vector<Op> ops;
  TypeSet types;  // of the first input, without those that XNNPACK took over
  size_t most;    // the highest rank before
  bool (*applies)(const Subgraph&, const Operator&);  // null for always
  Feature feature;
};

}  // namespace

const Feature* rank_feature(const Subgraph& graph, const Operator& op) {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RankDate kDates[] = {
      {{ADD}, kU8 | kI16 | kI32Or64, 4, broadcasts_slowly,
       {"integer ADD that broadcasts above rank 4", RuntimeVersion{{2, 13, 0}}, kAborts}},
      {{MUL}, kIntegers, 4, broadcasts_slowly,
       {"integer MUL that broadcasts above rank 4", RuntimeVersion{{2, 15, 0}}, kAborts}},
      {{SUB}, kIntegers, 5, broadcasts,
       {"integer SUB that broadcasts above rank 5", RuntimeVersion{{2, 15, 0}}, kAborts}},
      {{DIV, MAXIMUM, MINIMUM}, kIntegers, 5, broadcasts_slowly,
       {"integer DIV, MAXIMUM or MINIMUM that broadcasts above rank 5", kLately, kAborts}},
      {{FLOOR_DIV, FLOOR_MOD}, kAnyType, 4, broadcasts,
       {"FLOOR_DIV or FLOOR_MOD that broadcasts above rank 4", kLately, kAborts}},
      {{POW}, kAnyType, 4, broadcasts_exponents,
       {"POW that broadcasts above rank 4", kLately, kAborts}},
      {{EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND, LOGICAL_OR},
       kAnyType, 4, broadcasts,
       {"a comparison or logical op that broadcasts above rank 4", kLately, kAborts}},
      {{SELECT_V2}, kAnyType, 5, broadcasts,
       {"SELECT_V2 that broadcasts above rank 5", kLately, kAborts}},
      {{SLICE, STRIDED_SLICE}, kI16 | kI32Or64 | kBool, 5, nullptr,
       {"a slice of integers above rank 5", kLately}},
      {{TRANSPOSE}, kAnyType, 6, nullptr, {"TRANSPOSE above rank 6", kLately}},
  };
  // clang-format on
  const size_t rank = graph.output(op).rank();
  if (rank <= 4) return nullptr;
  for (const RankDate& row : kDates) {
    if (rank > row.most && std::ranges::count(row.ops, op.builtin()) > 0 &&
        row.types.has(graph.input(op, 0).type()) &&
        (row.applies == nullptr || row.applies(graph, op))) {
      return &row.feature;
    }
  }
  return nullptr;
}

}  // namespace tfa::litert
