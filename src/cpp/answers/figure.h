// A number about a model, with what it leaves out. Every report shows the same one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cost/cost.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

enum class Measure : uint8_t {
  kSize,
  kMacs,
  kArena,
  kTotalArena,
  kLitertArena,
  kQuantization,
  kDelegated,
};

std::string_view measure_name(Measure measure);   // as in JSON: "total_arena"
std::string_view measure_label(Measure measure);  // as in a message: "whole arena"

// With every digit, so that a figure just past its limit does not read the same.
std::string exact_text(Measure measure, uint64_t value);

struct Gap {
  enum class Kind : uint8_t {
    kOp,
    kLoop,
    kDynamic,
    kResize,
    kWeights,
    kUnplanned,
    kBatch,
    kDetection,
  };

  // Published counts are for one sample too, and leave out the decoding of boxes.
  [[nodiscard]] bool is_usual() const { return kind == Kind::kBatch || kind == Kind::kDetection; }
  bool operator==(const Gap&) const = default;

  Kind kind = Kind::kOp;
  std::string subject = {};  // an op's name or place
  size_t times = 1;
};

Gap uncounted_op(std::string_view name, size_t times = 1);

struct Figure {
  // The one definition: it has a value, and a gap that is not usual.
  [[nodiscard]] bool is_lower_bound() const;
  [[nodiscard]] bool is_proven() const { return value && !is_lower_bound(); }
  [[nodiscard]] std::optional<std::string> caveat() const;  // the gaps in words
  [[nodiscard]] std::string text() const;                   // "at least 1.58 k (1,584)"
  [[nodiscard]] std::string explained() const;              // the text, and the caveat
  bool operator==(const Figure&) const = default;

  Measure measure;
  std::optional<uint64_t> value;
  std::vector<Gap> gaps = {};
};

// With the files that hold its weights, since they ship with it.
Figure size_figure(const Model& model);
Figure macs_figure(const ShapedModel& model, const Cost& cost);

struct LitertMemory;
struct MemoryPlan;
namespace micro {
struct TotalArena;
}
Figure arena_figure(const ShapedModel& model, const MemoryPlan& plan);
Figure total_arena_figure(const ShapedModel& model, const MemoryPlan& plan,
                          const micro::TotalArena& arena);
// The activations alone, since the weights in LiteRT's RAM would hide their growth.
Figure litert_arena_figure(const ShapedModel& model, const LitertMemory& litert);

}  // namespace tfa
