// The error between paired constants, after dequantizing.
#include "model/values/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "analysis/diff/diff.h"
#include "base/parallel.h"
#include "model/expansion.h"

namespace tfa {
namespace {

using Outcome = ValueError::Outcome;

constexpr size_t kRun = 4096;
constexpr uint64_t kValuesPerPoll = uint64_t{1} << 24;

ValueError without_figures(Outcome outcome, std::string note) {
  return {outcome, std::move(note), {}, {}, {}};
}

ValueError measure(const RealValues& before, const RealValues& after,
                   const std::function<void()>& poll) {
  std::array<float, kRun> olds{};
  std::array<float, kRun> news{};
  double max = 0;
  double squared_error = 0;
  double squared_signal = 0;
  for (uint64_t first = 0; first < before.size(); first += kRun) {
    if (first % kValuesPerPoll == 0) poll();
    const size_t count = std::min<uint64_t>(kRun, before.size() - first);
    before.read(first, std::span(olds).first(count));
    after.read(first, std::span(news).first(count));
    for (size_t i = 0; i < count; ++i) {
      const double x = olds[i];
      const double y = news[i];
      if (std::isfinite(x)) squared_signal += x * x;
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      const double error =
          std::isnan(x - y) ? std::numeric_limits<double>::infinity() : std::abs(x - y);
      max = std::max(max, error);
      squared_error += error * error;
    }
  }
  if (max == 0) return {};
  const double rms = std::sqrt(squared_error / static_cast<double>(before.size()));
  ValueError result{Outcome::kDifferent, "", max, rms, {}};
  if (squared_signal > 0) result.relative = std::sqrt(squared_error / squared_signal);
  return result;
}

ValueError compare(const ConstantPair& pair, const std::function<void()>& poll) {
  const Tensor a = pair.old_graph->tensor(pair.old_tensor);
  const Tensor b = pair.new_graph->tensor(pair.new_tensor);
  for (const Tensor& tensor : {a, b}) {
    if ((tensor.data().empty() || tensor.compression() != nullptr) &&
        !why_no_values(tensor).empty()) {
      return without_figures(Outcome::kNotCompared, why_no_values(tensor));
    }
  }
  if (a.elements() != b.elements()) {
    return without_figures(Outcome::kNotCompared, "the number of values differs");
  }
  const bool means_alike = a.type() == b.type() && pair.old_quantization == pair.new_quantization &&
                           !a.quantization().has_blocks();
  // Both are stored the same way, so equal bytes mean equal values.
  const bool stored_alike = means_alike && a.is_plain() && b.is_plain();
  if (stored_alike && same_bytes(a.data(), b.data())) return {};
  const RealValues before(*pair.old_graph, a);
  const RealValues after(*pair.new_graph, b);
  const std::string& problem = before.problem().empty() ? after.problem() : before.problem();
  if (!problem.empty()) {
    return without_figures(stored_alike ? Outcome::kDifferent : Outcome::kNotCompared, problem);
  }
  ValueError error = measure(before, after, poll);
  const bool is_rounded = a.type() != Type::FLOAT32 && type_facts(a.type()).bits >= 32;
  if (error.outcome == Outcome::kSame && means_alike && is_rounded &&
      !std::ranges::equal(before.stored().bytes(), after.stored().bytes())) {
    return without_figures(Outcome::kDifferent, "the error is below float32 precision");
  }
  return error;
}

// Whether two tensors of one model, which share their bytes and scales, also read them alike.
bool are_twins(const Subgraph& graph, int32_t index, const Subgraph& other, int32_t other_index) {
  const Tensor a = graph.tensor(index);
  const Tensor b = other.tensor(other_index);
  return a.type() == b.type() && std::ranges::equal(a.shape(), b.shape()) &&
         a.data().size() == b.data().size() && !a.data().empty() &&
         !a.quantization().has_blocks() && a.is_plain() && b.is_plain();
}

// The bytes that reading a tensor goes through, with the values of one that is not plain.
class ReadingWork {
 public:
  uint64_t of(const Subgraph& graph, int32_t index) {
    const Tensor tensor = graph.tensor(index);
    const auto [known, is_new] = by_table_.try_emplace(&tensor.raw());
    if (is_new) {
      const uint64_t data = tensor.is_plain() ? tensor.data().size() : tensor.elements();
      known->second = saturating_add(data, TensorBudget(graph.model(), tensor.raw()).whole);
    }
    return known->second;
  }

 private:
  std::map<const fb::Tensor*, uint64_t> by_table_;
};

}  // namespace

std::vector<ValueError> compare_values(const std::vector<ConstantPair>& pairs,
                                       const std::function<void()>& poll) {
  if (pairs.empty()) return {};
  const uint64_t limit = max_values_read(pairs[0].old_graph->model().input_bytes() +
                                         pairs[0].new_graph->model().input_bytes());
  uint64_t budget = limit;
  ReadingWork reading;
  std::vector<ValueError> errors(pairs.size());
  // Signatures share their weights, which are read once.
  std::map<std::tuple<uintptr_t, uintptr_t, size_t, size_t>, size_t> firsts;
  std::vector<size_t> same_as(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const ConstantPair& p = pairs[i];
    const std::tuple sources(p.old_graph->tensor(p.old_tensor).data().place(),
                             p.new_graph->tensor(p.new_tensor).data().place(), p.old_quantization,
                             p.new_quantization);
    const size_t first = firsts.emplace(sources, i).first->second;
    const ConstantPair& q = pairs[first];
    const bool repeats = are_twins(*p.old_graph, p.old_tensor, *q.old_graph, q.old_tensor) &&
                         are_twins(*p.new_graph, p.new_tensor, *q.new_graph, q.new_tensor);
    same_as[i] = repeats ? first : i;
    if (same_as[i] != i) continue;
    const uint64_t work = saturating_add(reading.of(*p.old_graph, p.old_tensor),
                                         reading.of(*p.new_graph, p.new_tensor));
    if (work <= budget) {
      budget -= work;
    } else {
      errors[i] = without_figures(
          Outcome::kNotCompared,
          concat("it is past the limit of ", limit, " bytes in all for files of this size"));
    }
  }
  parallel_for(pairs.size(), core_count(), [&](size_t i) {
    if (same_as[i] != i || errors[i].outcome == Outcome::kNotCompared) return;
    if (pairs[i].old_graph->tensor(pairs[i].old_tensor).data().size() > kRun) poll();
    errors[i] = compare(pairs[i], poll);
  });
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (same_as[i] != i) errors[i] = errors[same_as[i]];
  }
  return errors;
}

}  // namespace tfa
