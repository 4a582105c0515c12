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
  TypeSet types = kAnyType;  // of the first input, without those that XNNPACK took over
  size_t most_axes;          // the highest rank before
  bool (*applies)(const Subgraph&, const Operator&) = nullptr;  // null for always
  Feature feature;
};

}  // namespace

const Feature* rank_feature(const Subgraph& graph, const Operator& op) {
  using enum fb::BuiltinOperator;
  // clang-format off
  static const RankDate kDates[] = {
      {.ops = {ADD}, .types = kU8 | kI16 | kI32Or64, .most_axes = 4, .applies = broadcasts_slowly,
       .feature = {"integer ADD that broadcasts above rank 4", RuntimeVersion{{2, 13, 0}},
           kAborts}},
      {.ops = {MUL}, .types = kIntegers, .most_axes = 4, .applies = broadcasts_slowly,
       .feature = {"integer MUL that broadcasts above rank 4", RuntimeVersion{{2, 15, 0}},
           kAborts}},
      {.ops = {SUB}, .types = kIntegers, .most_axes = 5, .applies = broadcasts,
       .feature = {"integer SUB that broadcasts above rank 5", RuntimeVersion{{2, 15, 0}},
           kAborts}},
      {.ops = {DIV, MAXIMUM, MINIMUM}, .types = kIntegers, .most_axes = 5,
       .applies = broadcasts_slowly,
       .feature = {"integer DIV, MAXIMUM or MINIMUM that broadcasts above rank 5", kLately,
           kAborts}},
      {.ops = {FLOOR_DIV, FLOOR_MOD}, .most_axes = 4, .applies = broadcasts,
       .feature = {"FLOOR_DIV or FLOOR_MOD that broadcasts above rank 4", kLately, kAborts}},
      {.ops = {POW}, .most_axes = 4, .applies = broadcasts_exponents,
       .feature = {"POW that broadcasts above rank 4", kLately, kAborts}},
      {.ops = {EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND,
           LOGICAL_OR},
       .most_axes = 4, .applies = broadcasts,
       .feature = {"a comparison or logical op that broadcasts above rank 4", kLately, kAborts}},
      {.ops = {SELECT_V2}, .most_axes = 5, .applies = broadcasts,
       .feature = {"SELECT_V2 that broadcasts above rank 5", kLately, kAborts}},
      {.ops = {SLICE, STRIDED_SLICE}, .types = kI16 | kI32Or64 | kBool, .most_axes = 5,
       .feature = {"a slice of integers above rank 5", kLately}},
      {.ops = {TRANSPOSE}, .most_axes = 6, .feature = {"TRANSPOSE above rank 6", kLately}},
  };
  // clang-format on
  const size_t rank = graph.output(op).rank();
  if (rank <= 4) return nullptr;
  for (const RankDate& row : kDates) {
    if (rank > row.most_axes && std::ranges::count(row.ops, op.builtin()) > 0 &&
        row.types.has(graph.input(op, 0).type()) &&
        (row.applies == nullptr || row.applies(graph, op))) {
      return &row.feature;
    }
  }
  return nullptr;
}

}  // namespace tfa::litert
