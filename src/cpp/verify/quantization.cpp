// Quantization parameters that cannot be applied to their tensor.
#include <limits>

#include "model/places.h"
#include "verify/checks.h"
#include "verify/verify.h"

namespace tfa {
namespace {

constexpr std::string_view kRequantizeModel = "Quantize the float model again with a current tool.";

constexpr FindingKind kCount{"quantization-count", Severity::kError, kRequantizeModel, true};
constexpr FindingKind kAxis{"quantization-axis", Severity::kError, kRequantizeModel};
constexpr FindingKind kIdleAxis{
    "quantization-axis", Severity::kError,
    "For LiteRT, set quantized_dimension to 0, as `fix` does, or quantize again.", true};
constexpr FindingKind kBlocks{"quantization-blocks", Severity::kError, kRequantizeModel};
constexpr FindingKind kScale{"quantization-scale", Severity::kError,
                             "Look for NaN or infinity in the weights and the calibration data."};
constexpr FindingKind kZeroPoint{"quantization-zero-point", Severity::kWarning, kRequantizeModel};
constexpr FindingKind kUnknownKind{"unknown-quantization", Severity::kWarning, kUpgrade};

class QuantizationCheck {
 public:
  QuantizationCheck(const Subgraph& graph, size_t index, Findings& findings)
      : graph_(graph),
        index_(index),
        findings_(findings),
        tensor_(graph.tensor(index)),
        quantization_(tensor_.quantization()) {}

  void check(ScaleCheck channels) {
    if (quantization_.has_blocks()) return check_blocks();
    if (quantization_.kind() == Quantization::Kind::kUnknown) {
      report(kUnknownKind, "its kind of quantization is newer than our schema");
    }
    if (quantization_.scales().empty()) return;
    check_counts();
    const size_t count = channels == ScaleCheck::kAll ? SIZE_MAX : 16;
    check_scales(quantization_.scales().first(count));
    check_zero_points(quantization_.zero_points().first(count));
  }

 private:
  template <typename... Parts>
  void report(const FindingKind& kind, const Parts&... message) {
    findings_.add(kind, tensor_place(graph_, index_), message...);
  }

  // LiteRT skips the test for a tensor without dimensions.
  [[nodiscard]] bool is_axis(int32_t axis) const {
    return axis >= 0 && (tensor_.rank() == 0 || static_cast<size_t>(axis) < tensor_.rank());
  }

  void check_counts() {
    const size_t scales = quantization_.scales().size();
    const int32_t axis = quantization_.axis();
    const Ints shape = tensor_.shape();
    if (quantization_.zero_points().size() != scales) {
      report(kCount, "it has ", scales, " scales but ", quantization_.zero_points().size(),
             " zero points");
    }
    if (is_axis(axis)) {
      if (scales != 1 && !shape.empty() && scales != static_cast<size_t>(shape[axis])) {
        report(kCount, "it has ", scales, " scales, but axis ", axis, " of shape ",
               Bracketed{shape}, " has ", shape[axis], " channels");
      }
    } else {
      // TFLite Micro does not look at an axis that could mean only one thing.
      const bool is_idle =
          scales == 1 || (shape.size() == 1 && scales == static_cast<size_t>(shape[0]));
      report(is_idle ? kIdleAxis : kAxis, "quantized_dimension is ", axis, " on a tensor of rank ",
             shape.size());
    }
  }

  void check_scales(Values<float> scales) {
    const auto impossible = [](float scale) {
      return !(scale >= 0 && scale <= std::numeric_limits<float>::max());
    };
    // A large model has millions of scales: first a loop that vectorizes. As bits, the scales
    // that are fine lie below infinity, apart from -0.
    constexpr uint32_t kInfinity = 0x7F800000;
    uint32_t suspects = 0;
    for (const uint32_t bits : Values<uint32_t>(scales.bytes())) {
      suspects |= bits >= kInfinity ? 1 : 0;
    }
    if (suspects == 0) return;
    for (const float scale : scales) {
      if (impossible(scale)) return report(kScale, "it has a scale of ", scale);
    }
  }

  void check_zero_points(Values<int64_t> zero_points) {
    const TypeFacts& type = type_facts(tensor_.type());
    if (!is_integer(tensor_.type()) || type.bits > 32 || all_zero(zero_points.bytes())) return;
    const int64_t count = int64_t{1} << type.bits;
    const int64_t lowest = type.kind == TypeKind::kSigned ? -count / 2 : 0;
    for (const int64_t zero_point : zero_points) {
      if (zero_point < lowest || zero_point >= lowest + count) {
        return report(kZeroPoint, "zero point ", zero_point, " is outside the range of ",
                      type.name);
      }
    }
  }

  void check_blocks() {
    const Quantization::Blocks blocks = quantization_.blocks();
    if (!graph_.has_tensor(blocks.scales) ||
        (blocks.zero_points != -1 && !graph_.has_tensor(blocks.zero_points))) {
      return report(kBlocks, "its scales and zero points are tensors ", blocks.scales, " and ",
                    blocks.zero_points, ", but the subgraph has ", graph_.tensor_count());
    }
    if (quantization_.kind() == Quantization::Kind::kMultiAxis) {
      if (blocks.size < 0) report(kBlocks, "its block size is ", blocks.size);
      if (blocks.axes.empty() ||
          !std::ranges::all_of(blocks.axes, [&](int32_t axis) { return is_axis(axis); })) {
        report(kAxis, "its quantized dimensions ", Bracketed{blocks.axes},
               " do not fit a tensor of shape ", Bracketed{tensor_.shape()});
      }
    } else if (blocks.shape.empty() && blocks.size <= 0) {
      report(kBlocks, "its block size is ", blocks.size);
    } else if (blocks.shape.empty()) {
      const uint64_t needed = tensor_.elements() / blocks.size;
      if (const uint64_t held = graph_.tensor(blocks.scales).elements(); held < needed) {
        report(kBlocks, "its ", needed, " blocks of ", blocks.size, " have only ", held, " scales");
      }
    }
  }

  const Subgraph& graph_;
  size_t index_;
  Findings& findings_;
  Tensor tensor_;
  Quantization quantization_;
};

}  // namespace

void check_quantization(const Subgraph& graph, size_t index, ScaleCheck channels,
                        Findings& findings) {
  QuantizationCheck(graph, index, findings).check(channels);
}

}  // namespace tfa
