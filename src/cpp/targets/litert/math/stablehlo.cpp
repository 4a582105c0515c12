// The StableHLO ops that have a CPU kernel and are not control flow, and REDUCE_WINDOW.
#include <algorithm>

#include "targets/litert/math/demands.h"

namespace tfa::litert::math {
namespace {

constexpr size_t kMostPaddedAxes = 8;
constexpr size_t kMostWindowAxes = 6;

Obstacle pairwise(const Node& n) { return first_of({pair_matches(n), assumes_type(n)}); }

Obstacle list_has(std::string_view name, size_t found, size_t expected) {
  return require(found == expected, "its `", name, "` has ", found, " numbers, and must have ",
                 expected);
}

Obstacle hlo_pad(const Node& n) {
  const auto& options = n.options<fb::StablehloPadOptions>();
  const size_t count = view(options.edge_padding_low()).size();
  return first_of({require(count > 0 && count <= kMostPaddedAxes, "its `edge_padding_low` has ",
                           count, " numbers, and must have 1 to ", kMostPaddedAxes),
                   list_has("edge_padding_high", view(options.edge_padding_high()).size(), count),
                   list_has("interior_padding", view(options.interior_padding()).size(), count),
                   has_one_type(n), rank_within(n.in(0), 1, kMostPaddedAxes)});
}

// The kernel does not run the subgraph that it calls, but looks at its one op.
Obstacle body_is(const Node& n, int64_t index, size_t least_ops, std::initializer_list<Op> codes) {
  if (!n.graph.model().has_subgraph(index)) return {};
  const Subgraph& body = n.graph.model().subgraphs()[index];
  const size_t count = body.op_count();
  constexpr std::string_view kSimplify =
      "Combine the values with one addition, multiplication, minimum or maximum.";
  if (count != 1) {
    return require(count == least_ops, "its body has ", count, " ops, and must have one")
        .cured_by(kSimplify);
  }
  return require(std::ranges::count(codes, body.op(0).builtin()) > 0, "its body is ",
                 body.op(0).code().printable_name, ", which the kernel does not know")
      .cured_by(kSimplify);
}

Obstacle hlo_scatter(const Node& n) {
  const Slot updates = n.in(2);
  using enum fb::BuiltinOperator;
  return first_of(
      {body_is(n, n.options<fb::StablehloScatterOptions>().update_computation_subgraph_index(), 0,
               {STABLEHLO_ADD, STABLEHLO_MULTIPLY, STABLEHLO_MAXIMUM, STABLEHLO_MINIMUM}),
       types_match(n.in(0), updates).wrong_values(), assumes_type(n)});
}

Obstacle hlo_reduce_window(const Node& n) {
  using enum fb::BuiltinOperator;
  const auto& options = n.options<fb::StablehloReduceWindowOptions>();
  const size_t rank = view(options.window_dimensions()).size();
  const auto optional_list = [](std::string_view name, const auto* list, size_t count) {
    return when(!view(list).empty(), list_has(name, view(list).size(), count));
  };
  return first_of({unless(rank > 0, "its `window_dimensions` are missing"),
                   optional_list("window_strides", options.window_strides(), rank),
                   optional_list("base_dilations", options.base_dilations(), rank),
                   optional_list("window_dilations", options.window_dilations(), rank),
                   optional_list("padding", options.padding(), 2 * rank), has_one_type(n),
                   rank_within(n.in(0), 1, kMostWindowAxes),
                   body_is(n, options.body_subgraph_index(), 1,
                           {ADD, MUL, MAXIMUM, MINIMUM, LOGICAL_AND, LOGICAL_OR, STABLEHLO_ADD,
                            STABLEHLO_MULTIPLY, STABLEHLO_MAXIMUM, STABLEHLO_MINIMUM, STABLEHLO_AND,
                            STABLEHLO_OR})
                       .on_invoke()});
}

Obstacle reduce_window(const Node& n) {
  const Slot window = n.in(2);
  const Slot strides = n.in(3);
  const Slot dilations = n.in(4);
  const auto function = n.options<fb::ReduceWindowOptions>().reduce_function();
  return first_of({unless(function > fb::ReduceWindowFunction::UNSUPPORTED &&
                              function <= fb::ReduceWindowFunction::MAX,
                          "its `reduce_function` names no function"),
                   is_stored_constant(window), is_stored_constant(strides),
                   is_stored_constant(dilations), has_one_type(n),
                   rank_within(n.in(0), 1, kMostWindowAxes)});
}

Obstacle random_bits(const Node& n) {
  const auto algorithm = n.options<fb::StablehloRngBitGeneratorOptions>().algorithm();
  const uint64_t words = n.in(0).elements();
  return first_of(
      {type_in(n.out(1), kI32Or64 | kU32 | kU64),
       unless(n.op.has_options_table() && algorithm >= fb::RngAlgorithm::MIN &&
                  algorithm <= fb::RngAlgorithm::MAX,
              "its `algorithm` is none that the kernel knows")
           .on_invoke(),
       require(!n.in(0).is_shape_known || words == 2 ||
                   (words == 3 && algorithm != fb::RngAlgorithm::THREEFRY),
               n.in(0).name, " has ", words, " values, and must have 2, or 3 for PHILOX")
           .on_invoke()});
}

}  // namespace

DemandRows stablehlo_demands() {
  using enum fb::BuiltinOperator;
  constexpr TypeSet kBits = kIntegersTo32 | kI64 | kU64 | kBool;
  constexpr TypeSet kComputed = kBits | kF16Or32 | kF64;
  constexpr TypeSet kWindowed = kBool | kQuantized | kI32Or64 | kF32 | kF64;
  // clang-format off
  return {
      {.ops = {STABLEHLO_ADD, STABLEHLO_MULTIPLY, STABLEHLO_MAXIMUM, STABLEHLO_MINIMUM},
       .inputs = {kComputed}, .check = pairwise},
      {.ops = {STABLEHLO_AND}, .inputs = {kBits}, .check = pairwise},
      {.ops = {STABLEHLO_SHIFT_LEFT}, .inputs = {kI8 | kI16 | kI32}, .check = pairwise},
      {.ops = {STABLEHLO_PAD}, .inputs = {kWholeBytes | kC128 | kI2 | kI4 | kU4}, .check = hlo_pad},
      {.ops = {STABLEHLO_GATHER}, .inputs = {kWholeBytes, kI32Or64}, .check = assumes_type},
      {.ops = {STABLEHLO_SCATTER}, .inputs = {kComputed, kI32Or64}, .check = hlo_scatter},
      {.ops = {STABLEHLO_REDUCE_WINDOW}, .inputs = {kWindowed}, .check = hlo_reduce_window},
      {.ops = {REDUCE_WINDOW}, .inputs = {kWindowed}, .check = reduce_window},
      {.ops = {STABLEHLO_RNG_BIT_GENERATOR}, .inputs = {kU64}, .output = kU64,
       .check = random_bits},
  };
  // clang-format on
}

}  // namespace tfa::litert::math
