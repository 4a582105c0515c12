// What a graph does to an image before its first layer.
#pragma once

#include <optional>

#include "model/model.h"
#include "model/tensor_notes.h"

namespace tfa {

struct ImageIntake {
  // Arithmetic with constants that takes pixels of 0..brightest to low..high, over all channels.
  struct Scaling {
    double brightest;  // 255 or 1
    double low;
    double high;
  };

  // Says nothing unless the input at `position` is among the first few, and shaped like an image.
  ImageIntake(const Subgraph& graph, size_t position);

  // The metadata's normalization, if the graph's would come on top of it. Otherwise null.
  [[nodiscard]] const task::NormalizationOptions* repeated_by(const TensorNotes& notes) const;

  // Whether the graph's would come on top of one that feeds these for black and white.
  [[nodiscard]] bool is_repeated(double black, double white) const;

  bool is_channels_first = false;
  std::optional<Scaling> scaling;

 private:
  Tensor input_;
};

// "0..255 to -1..1"
Text& operator<<(Text& out, const ImageIntake::Scaling& scaling);

}  // namespace tfa
