#include <cmath>
#include <utility>

#include "analysis/weights/weights.h"
#include "model/places.h"

namespace tfa {
namespace {

constexpr FindingKind kNan{
    "weights-nan", Severity::kWarning,
    "NaN spreads to all that is computed from it. Check the trained checkpoint."};
constexpr FindingKind kInfinite{
    "weights-infinite", Severity::kNote,
    "Masks and bounds use infinity on purpose. In a filter, look for an overflow in conversion."};
constexpr std::string_view kDeadChannelsRemedy =
    "These channels ignore their input. Prune them, or quantize per channel if rounding did this.";
constexpr FindingKind kFewDeadChannels{"dead-channels", Severity::kNote, kDeadChannelsRemedy};
constexpr FindingKind kManyDeadChannels{"dead-channels", Severity::kWarning, kDeadChannelsRemedy};
constexpr FindingKind kZeroScale{"zero-scale", Severity::kWarning,
                                 "Quantize again, with calibration data that reaches this tensor."};
constexpr FindingKind kBiasScale{
    "bias-scale", Severity::kWarning,
    "Integer kernels assume that product, so the bias is misread or refused. Quantize again."};

constexpr double kBiasTolerance = 1e-3;
// Keeps the work linear when many ops share one long list of scales.
constexpr uint8_t kMostChecksOfScales = 64;

void check_values(const ConstantWeights& constant, Findings& findings) {
  const auto place = [&] { return tensor_place(*constant.first.graph, constant.first.index); };
  const Tensor tensor = constant.first.tensor();
  const Statistics& values = constant.statistics;
  if (values.nans > 0) {
    findings.add(kNan, place(), "NaN in ", values.nans, " of ", tensor.elements(), " values");
  }
  if (values.infinities > 0) {
    findings.add(kInfinite, place(), "infinity in ", values.infinities, " of ", tensor.elements(),
                 " values");
  }
  if (constant.output_axis && constant.dead_channels > 0) {
    // Training leaves a few in many sound models.
    const int32_t channels = tensor.shape()[*constant.output_axis];
    const bool is_large_share = std::cmp_greater_equal(4 * constant.dead_channels, channels);
    findings.add(is_large_share ? kManyDeadChannels : kFewDeadChannels, place(), "only zeros in ",
                 constant.dead_channels, " of ", channels, " output channels, first in channel ",
                 constant.first_dead_channel);
  }
}

Values<float> scales_of(const Tensor& tensor) {
  return is_scaled(tensor) ? tensor.quantization().scales() : Values<float>();
}

void check_zero_scales(TensorRef ref, Findings& findings) {
  const Values<float> scales = scales_of(ref.tensor());
  const auto zeros = std::count(scales.begin(), scales.end(), 0.0F);
  if (zeros == 0) return;
  const std::string which = scales.size() == 1 ? "its scale is zero"
                                               : concat("the scale is zero in ", zeros, " of ",
                                                        scales.size(), " channels");
  findings.add(kZeroScale, tensor_place(*ref.graph, ref.index), which,
               ", so every value there means 0");
}

void check_bias_scales(const Subgraph& graph, Findings& findings) {
  std::vector<uint8_t> checks(graph.tensor_count());
  const auto is_spent = [&](int32_t tensor, Values<float> scales) {
    if (scales.size() == 1) return false;
    if (checks[tensor] == kMostChecksOfScales) return true;
    ++checks[tensor];
    return false;
  };
  for (size_t i = 0; i < graph.op_count(); ++i) {
    const Operator op = graph.op(i);
    const int32_t bias_index = op.input(Role::kBias);
    const Values<float> input = scales_of(graph.input(op, Role::kInput));
    const Values<float> filter = scales_of(graph.input(op, Role::kWeights));
    const Values<float> bias = scales_of(graph.tensor(bias_index));
    if (input.size() != 1 || filter.empty() || bias.empty()) continue;
    if (is_spent(op.input(Role::kWeights), filter) || is_spent(bias_index, bias)) continue;
    for (size_t channel = 0; channel < std::max(filter.size(), bias.size()); ++channel) {
      const float expected = input[0] * filter.at_or(channel, filter[0]);
      const float actual = bias.at_or(channel, bias[0]);
      if (std::abs(actual - expected) > kBiasTolerance * std::abs(expected)) {
        findings.add(kBiasScale, op_place(graph, i), "bias ",
                     TensorLabel{graph.index(), bias_index}, " has scale ", actual, " in channel ",
                     channel, ", but input scale x weight scale is ", expected);
        break;
      }
    }
  }
}

}  // namespace

std::vector<Finding> check_weights(const Model& model, std::span<const ConstantWeights> constants) {
  Findings findings;
  for (const ConstantWeights& constant : constants) {
    check_values(constant, findings);
    check_zero_scales(constant.first, findings);
  }
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      if (!graph.tensor(i).has_fixed_values()) check_zero_scales({&graph, i}, findings);
    }
    check_bias_scales(graph, findings);
  }
  return std::move(findings).finish();
}

}  // namespace tfa
