// What the task metadata says of one input or output.
#pragma once

#include <cmath>
#include <string>

#include "base/text.h"
#include "schema/flat.h"
#include "schema/nested.h"
#include "task_metadata_generated.h"

namespace tfa {

using TensorNotes = task::TensorMetadata;

inline constexpr double kBrightestPixel = 255;

inline const task::SubGraphMetadata& first_subgraph_notes(const Nested& task_metadata) {
  const auto graphs = tables(task_metadata.as<task::ModelMetadata>().subgraph_metadata());
  return graphs.empty() ? empty_table<task::SubGraphMetadata>() : graphs[0];
}

// Notes go with tensors by position, so a list of another length says nothing that is sure.
inline const TensorNotes& notes_at(Tables<TensorNotes> all, Ints tensors, size_t position) {
  return all.size() == tensors.size() ? all[position] : empty_table<TensorNotes>();
}

template <typename Options>
const Options* processing(const TensorNotes& notes) {
  for (const task::ProcessUnit& unit : tables(notes.process_units())) {
    if (const auto* options = unit.options_as<Options>()) return options;
  }
  return nullptr;
}

template <typename Properties>
const Properties* content(const TensorNotes& notes) {
  return or_empty(notes.content()).content_properties_as<Properties>();
}

// (value - mean) / deviation, with one of each for all channels or for each channel.
class Normalization {
 public:
  explicit Normalization(const task::NormalizationOptions& options)
      : means_(view(options.mean())), deviations_(view(options.std())) {}

  [[nodiscard]] bool is_usable() const {
    if (means_.empty() || means_.size() != deviations_.size() || means_.size() > kMostChannels) {
      return false;
    }
    return on_each_channel([&](size_t i) { return std::isfinite(of(1, i)); });
  }
  [[nodiscard]] bool is_uniform() const {
    return on_each_channel(
        [&](size_t i) { return means_[i] == means_[0] && deviations_[i] == deviations_[0]; });
  }
  [[nodiscard]] double of(double value, size_t channel = 0) const {
    return deviations_[channel] == 0 ? NAN : (value - means_[channel]) / deviations_[channel];
  }
  // True if normalizing a pixel and then quantizing it adds `offset` to it. Converters map 0..255
  // to 0..256, so a little more than one step is allowed.
  [[nodiscard]] bool only_shifts(double scale, double zero_point, double offset) const {
    return on_each_channel([&](size_t i) {
      const auto error = [&](double pixel) {
        return std::abs((of(pixel, i) / scale) + zero_point - pixel - offset);
      };
      return error(0) < 1.5 && error(kBrightestPixel) < 1.5;
    });
  }
  [[nodiscard]] std::string formula(std::string_view value) const {
    if (!is_uniform()) {
      return concat('(', value, " - ", listed(means_), ") / ", listed(deviations_), ", by channel");
    }
    const float mean = means_[0];
    const std::string shifted = concat(value, mean < 0 ? " + " : " - ", std::abs(mean));
    if (deviations_[0] == 1) return mean == 0 ? concat(value, " as it is") : shifted;
    return concat(mean == 0 ? std::string(value) : concat('(', shifted, ')'), " / ",
                  deviations_[0]);
  }

 private:
  static constexpr size_t kMostChannels = 4;

  template <typename Test>
  [[nodiscard]] bool on_each_channel(Test test) const {
    for (size_t i = 0; i < means_.size(); ++i) {
      if (!test(i)) return false;
    }
    return true;
  }
  static std::string listed(Values<float> values) {
    std::string text;
    for (const float value : values) text += concat(text.empty() ? "[" : ", ", value);
    return text + ']';
  }

  Values<float> means_;
  Values<float> deviations_;
};

}  // namespace tfa
