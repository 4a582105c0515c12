// Each date is that of an upstream commit. tests/targets/test_micro_history.py runs builds around
// it.
#include "targets/micro/history.h"

#include <algorithm>

#include "targets/micro/interpreter.h"
#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {
namespace {

constexpr Date kOldestMeasured{{2023, 10, 10}};

constexpr FindingKind kRefuses{"micro-old-library", Severity::kError,
                               "Update the firmware's copy of TFLite Micro."};
constexpr FindingKind kSpoils{kRefuses.code, Severity::kError, kRefuses.remedy, false, true};
constexpr FindingKind kMaySpoil{kRefuses.code, Severity::kWarning, kRefuses.remedy};

template <Type kInput>
bool has_channel_scales(const Node& n) {
  return n.in(Role::kInput).type() == kInput &&
         n.in(Role::kWeights).quantization().scales().size() > 1;
}

bool has_unequal_scales(const Node& n) {
  return (has_channel_scales<Type::INT8>(n) || has_channel_scales<Type::INT16>(n)) &&
         uses_first_scale(n.in(Role::kWeights));
}

// Whether it is a 16x8 layer whose options name `kBiasType`, and whose sums can pass 2^31. FLOAT32
// is that option's default.
template <typename Options, Type kBiasType>
bool has_long_sums(const Node& n) {
  constexpr uint64_t kMostSafeTerms = INT32_MAX / (127 * 32768);
  const Slot weights = n.in(Role::kWeights);
  const int32_t channels = weights.shape().at_or(0, 0);
  return is(n.in(Role::kInput), kI16) && !n.in(Role::kBias).exists() &&
         n.options<Options>().quantized_bias_type() == kBiasType && channels > 0 &&
         weights.elements() / static_cast<uint64_t>(channels) > kMostSafeTerms;
}

bool needs_its_activation(const Node& n) {
  const auto activation = n.options<fb::TransposeConvOptions>().fused_activation_function();
  return is(n.out(), kScaled) && !range_applies(activation, n.out());
}

// Enlarging by a whole factor picks the same pixels either way.
bool needs_its_centers(const Node& n) {
  const auto is_whole_factor = [&](size_t axis) {
    const int32_t before = n.in(0).shape().at_or(axis, 0);
    return before <= 0 || n.out().shape().at_or(axis, 0) % before == 0;
  };
  return n.options<fb::ResizeNearestNeighborOptions>().half_pixel_centers() &&
         !(is_whole_factor(1) && is_whole_factor(2));
}

bool broadcasts_over_transposed(const Node& n) {
  const auto batch = [](Ints shape) { return shape.size() < 3 ? 0 : shape[shape.size() - 3]; };
  return n.options<fb::BatchMatMulOptions>().adj_x() && batch(n.in(0).shape()) > 1 &&
         batch(n.in(1).shape()) == 1;
}

struct PastFault {
  Op op;
  bool (*touches)(const Node&);
  Date since;  // zeros if it is older than any build
  Date until;  // the first day without it
  const FindingKind* kind;
  std::string_view form;  // of the op
  std::string_view effect;
  bool is_in_cmsis_nn = false;  // those builds share the faulty code
};

using Dense = fb::FullyConnectedOptions;
using Conv = fb::Conv2DOptions;
constexpr std::string_view kPerChannel = "per-channel FULLY_CONNECTED";
constexpr std::string_view kUnbiasedDense = "16x8 FULLY_CONNECTED without a bias";
constexpr std::string_view kUnbiasedConv = "16x8 CONV_2D without a bias";
constexpr std::string_view kOverflows = "sums in 32 bits, which large inputs can overflow";

// An op is blamed for the first row that fits it and the date.
// clang-format off
constexpr PastFault kPastFaults[] = {
    {Op::FULLY_CONNECTED, has_unequal_scales, {}, {{2024, 5, 29}}, &kSpoils,
     kPerChannel, "applies the first channel's scale to all, and reports no error", true},
    {Op::FULLY_CONNECTED, has_channel_scales<Type::INT8>, {{2024, 5, 29}}, {{2024, 9, 27}}, &kRefuses,
     kPerChannel, "refuses it", true},
    {Op::FULLY_CONNECTED, has_channel_scales<Type::INT16>, {{2024, 5, 29}}, {{2025, 3, 17}}, &kRefuses,
     kPerChannel, "refuses it", true},
    {Op::FULLY_CONNECTED, has_long_sums<Dense, Type::INT64>, {{2025, 3, 17}}, {{2026, 4, 9}}, &kMaySpoil,
     kUnbiasedDense, kOverflows},
    {Op::FULLY_CONNECTED, has_long_sums<Dense, Type::FLOAT32>, {{2025, 3, 17}}, {{2026, 6, 16}}, &kMaySpoil,
     kUnbiasedDense, kOverflows},
    {Op::CONV_2D, has_long_sums<Conv, Type::INT64>, {}, {{2026, 5, 6}}, &kMaySpoil,
     kUnbiasedConv, kOverflows},
    {Op::CONV_2D, has_long_sums<Conv, Type::FLOAT32>, {}, {{2026, 6, 16}}, &kMaySpoil,
     kUnbiasedConv, kOverflows},
    {Op::TRANSPOSE_CONV, needs_its_activation, {}, {{2026, 2, 10}}, &kSpoils,
     "quantized TRANSPOSE_CONV with a fused activation", "skips the activation, and reports no error"},
    {Op::RESIZE_NEAREST_NEIGHBOR, needs_its_centers, {}, {{2026, 2, 10}}, &kSpoils,
     "RESIZE_NEAREST_NEIGHBOR with half_pixel_centers", "ignores that option, and reports no error", true},
    {Op::BATCH_MATMUL, broadcasts_over_transposed, {}, {{2026, 4, 9}}, &kSpoils,
     "BATCH_MATMUL with adj_x and a broadcast right side", "mixes up the batches, if it has the op, and reports no error"},
};
// clang-format on

bool may_have(Date date, const PastFault& fault) {
  const auto [year, month, day] = date.parts;
  const Date earliest{{year, month, std::max(day, 1U)}};
  const Date latest{{year, month, day == 0 ? 31 : day}};
  return fault.since <= latest && earliest < fault.until;
}

std::string iso(Date date) {
  const auto [year, month, day] = date.parts;
  const auto part = [](uint32_t number) { return concat(number < 10 ? "-0" : "-", number); };
  return concat(year, part(month), day == 0 ? "" : part(day));
}

}  // namespace

OldestLibrary check_history(const Model& model, Kernels kernels, std::optional<Date> date,
                            std::vector<Finding>& findings) {
  const std::vector<bool> is_invoked = invoked_subgraphs(model);
  OldestLibrary oldest;
  Date needed_by_model;
  for (const Subgraph& graph : model.subgraphs()) {
    Surroundings around(graph, Conversions(graph, [](size_t) { return false; }));
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Node n(around, i);
      const PastFault* met = nullptr;
      Date needed_by_op;
      for (const PastFault& fault : kPastFaults) {
        if (fault.op != n.op.builtin() || (kernels != Kernels::kReference && !fault.is_in_cmsis_nn))
          continue;
        if (!(is_invoked[graph.index()] || fault.kind == &kRefuses) || !fault.touches(n)) continue;
        if (met == nullptr && date && may_have(*date, fault)) met = &fault;
        needed_by_op = std::max(needed_by_op, fault.until);
        if (fault.until > needed_by_model) oldest = {iso(needed_by_model = fault.until)};
        if (fault.until == needed_by_model && std::ranges::count(oldest.set_by, fault.form) == 0)
          oldest.set_by.push_back(fault.form);
      }
      if (met == nullptr || !date) continue;
      findings.push_back({*met->kind, op_place(graph, i),
                          concat(met->form, " needs a library of ", iso(needed_by_op),
                                 " or later: one of ", iso(*date), ' ', met->effect)});
    }
  }
  return oldest;
}

std::string history_hint(Date date) {
  return concat("Ops and types that a library of ", iso(date),
                " lacks are not checked: it refuses those aloud.",
                date < kOldestMeasured ? concat(" Faults that were cured before ",
                                                iso(kOldestMeasured), " are unknown.")
                                       : "");
}

}  // namespace tfa::micro
