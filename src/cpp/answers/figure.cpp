#include "answers/figure.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "analysis/grouping/names.h"
#include "answers/memory.h"
#include "answers/totals.h"
#include "base/commas.h"
#include "base/escape.h"
#include "ops/infer/dynamic_tensors.h"
#include "ops/infer/resize_stop.h"
#include "ops/layers/detection.h"
#include "verify/checks.h"

namespace tfa {
namespace {

using enum Gap::Kind;

constexpr std::pair<std::string_view, std::string_view> kNamesAndLabels[] = {
    {"size", "size"},
    {"macs", "MAC count"},
    {"arena", "arena for activations"},
    {"total_arena", "whole arena"},
    {"litert_arena", "arena in LiteRT"},
    {"quantization", "quantization"},
    {"delegated", "delegated share"}};

// Three digits and a decimal prefix, as the screens print it. For 1,000 or more.
std::string rounded(uint64_t value) {
  constexpr std::string_view kPrefixes = "kMGT";
  double scaled = static_cast<double>(value) / 1000;
  size_t prefix = 0;
  for (; scaled >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) scaled /= 1000;
  std::array<char, 32> text{};
  char* const begin = text.data();
  char* const end =
      std::to_chars(begin, begin + text.size(), scaled, std::chars_format::general, 3).ptr;
  return concat(std::string(begin, end), ' ', kPrefixes[prefix]);
}

std::string gap_text(const Gap& gap) {
  constexpr size_t kWidestSubject = 40;
  const std::string subject = short_name(concat(Printable{gap.subject}), kWidestSubject);
  switch (gap.kind) {
    case kOp: return concat(subject, " x", with_commas(gap.times), " is not counted");
    case kLoop: return "loops count as one pass";
    case kDynamic: return "dynamic dimensions count at their stored size";
    case kResize: return "the given input shapes cannot be followed past " + subject;
    case kWeights: return "weights in another file were not read";
    case kUnplanned: return "some tensors or subgraphs are left out of the plan";
    case kBatch: return "for the stored batch size";
    case kDetection: return "without " + subject;
  }
  return {};
}

// The stored shapes of the entry points' dynamic inputs. Empty unless only their batch is dynamic.
InputShapes stored_batches(const Model& model) {
  std::vector<size_t> entries{0};
  for (const fb::SignatureDef& each : model.signatures()) entries.push_back(each.subgraph_index());
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  InputShapes shapes;
  for (const size_t entry : entries) {
    if (!model.has_subgraph(entry)) continue;
    const Subgraph& graph = model.subgraphs()[entry];
    for (const int32_t input : graph.inputs()) {
      const Tensor tensor = graph.tensor(input);
      if (!tensor.is_dynamic()) continue;
      const Ints dynamic = tensor.dynamic_shape();
      const auto is_open = [](int32_t size) { return size < 0; };
      if (dynamic.size() < 2 || dynamic[0] >= 0 || std::ranges::count_if(dynamic, is_open) > 1 ||
          std::ranges::any_of(tensor.shape(), is_open))
        return {};
      shapes[{entry, input}].assign(tensor.shape().begin(), tensor.shape().end());
    }
  }
  return shapes;
}

// Why a figure rests on the stored size of a dynamic dimension.
Gap placeholder_gap(const ShapedModel& model) {
  InputShapes shapes = stored_batches(model.inferred());
  if (shapes.empty()) return {kDynamic};
  if (find_dynamic_tensors(model).empty()) return {kBatch};
  // A size that follows from the batch, as after Flatten, is known once that is fixed.
  shapes.insert(model.given_inputs().begin(), model.given_inputs().end());
  const ShapedModel fixed(model.stored(), std::move(shapes));
  return {Cost(fixed).rests_on_placeholder || ResizeStop::find(fixed) ? kDynamic : kBatch};
}

// A -1 in `shape` itself, which is invalid. It counts as 1, and no signature marks it as dynamic.
bool has_negative_input(const ShapedModel& model) {
  for (const Subgraph& graph : model.inferred().subgraphs()) {
    for (const int32_t input : graph.inputs()) {
      if (std::ranges::any_of(graph.tensor(input).shape(), [](int32_t size) { return size < 0; }))
        return true;
    }
  }
  return false;
}

void add_shape_gap(Figure& figure, const ShapedModel& model, bool rests_on_placeholder) {
  if (has_negative_input(model)) {
    figure.gaps.push_back({kDynamic});
  } else if (rests_on_placeholder) {
    figure.gaps.push_back(placeholder_gap(model));
  }
}

bool has_unread_weights(const Model& model) {
  Findings findings;
  check_external_files(model, findings);
  return std::ranges::any_of(std::move(findings).finish(), [](const Finding& each) {
    return each.kind.code == "external-file" || each.kind.code == "external-unread";
  });
}

Figure planned(Figure figure, const ShapedModel& model, bool rests_on_placeholder,
               size_t unplanned) {
  add_shape_gap(figure, model, rests_on_placeholder);
  if (unplanned > 0) figure.gaps.push_back({kUnplanned, {}, unplanned});
  return figure;
}

}  // namespace

std::string_view measure_name(Measure measure) {
  return kNamesAndLabels[static_cast<size_t>(measure)].first;
}

std::string_view measure_label(Measure measure) {
  return kNamesAndLabels[static_cast<size_t>(measure)].second;
}

std::string exact_text(Measure measure, uint64_t value) {
  const bool is_bytes = measure != Measure::kMacs;
  if (value < 1000) return concat(value, std::string_view(is_bytes ? " B" : ""));
  return is_bytes ? concat(rounded(value), "B (", with_commas(value), " bytes)")
                  : concat(rounded(value), " (", with_commas(value), ')');
}

Gap uncounted_op(std::string_view name, size_t times) {
  return {name == kDetectionPostProcess ? kDetection : kOp, std::string(name), times};
}

bool Figure::is_lower_bound() const { return value && !std::ranges::all_of(gaps, &Gap::is_usual); }

std::optional<std::string> Figure::caveat() const {
  constexpr size_t kMostGaps = 4;
  if (gaps.empty()) return std::nullopt;
  std::vector<Gap> shown = gaps;
  std::ranges::stable_sort(shown, {}, &Gap::is_usual);
  shown.resize(std::min(shown.size(), kMostGaps));
  return render([&](Text& out) {
    join(out, shown, "; ", [&](const Gap& gap) { out << gap_text(gap); });
    if (gaps.size() > kMostGaps) out << "; and " << with_commas(gaps.size() - kMostGaps) << " more";
  });
}

std::string Figure::text() const {
  if (!value) return "unknown";
  return (is_lower_bound() ? "at least " : "") + exact_text(measure, *value);
}

std::string Figure::explained() const {
  const std::optional<std::string> words = caveat();
  return words ? concat(text(), " (", *words, ')') : text();
}

Figure size_figure(const Model& model) {
  Figure figure{Measure::kSize, model.input_bytes()};
  if (has_unread_weights(model)) figure.gaps.push_back({kWeights});
  return figure;
}

Figure macs_figure(const ShapedModel& model, const Cost& cost) {
  if (auto stop = ResizeStop::find(model))
    return {Measure::kMacs, std::nullopt, {{kResize, std::move(stop->place)}}};
  Figure figure{Measure::kMacs, Cost::known(cost.macs, !cost.uncounted.empty())};
  for (const auto& [name, times] : commonest_first(cost.uncounted))
    figure.gaps.push_back(uncounted_op(name, times));
  if (cost.has_loop && figure.value != 0U) figure.gaps.push_back({kLoop});
  add_shape_gap(figure, model, cost.rests_on_placeholder);
  return figure;
}

Figure arena_figure(const ShapedModel& model, const MemoryPlan& plan) {
  return planned({Measure::kArena, plan.arena_bytes}, model, plan.rests_on_placeholder,
                 plan.unsized_tensors + plan.skipped_subgraphs);
}

Figure total_arena_figure(const ShapedModel& model, const MemoryPlan& plan,
                          const micro::TotalArena& arena) {
  Figure figure =
      planned({Measure::kTotalArena, arena.total_bytes}, model, plan.rests_on_placeholder, 0);
  for (const std::string& name : arena.uncounted_ops) figure.gaps.push_back({kOp, name});
  return figure;
}

Figure litert_arena_figure(const ShapedModel& model, const LitertMemory& litert) {
  const auto bytes = only_if(litert.ram_bytes.has_value(), litert.activation_bytes);
  return planned({Measure::kLitertArena, bytes}, model, litert.rests_on_placeholder,
                 litert.unsized_tensors);
}

}  // namespace tfa
