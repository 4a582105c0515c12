// Whether a model runs at input sizes other than the stored ones, which may be placeholders.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "ops/infer/shaped_model.h"

namespace tfa {

struct OtherSizes {
  // The first op that fails when each dynamic axis is doubled.
  struct Failure {
    InputShapes::key_type input;  // the first that is resizable
    InputShapes::mapped_type shape;
    std::pair<size_t, size_t> op;
    std::string message;
  };

  // Inputs that were given a shape keep it.
  explicit OtherSizes(const ShapedModel& model);

  bool one_runs = false;
  std::optional<Failure>
      failure;  // if inputs are declared resizable, and only the stored size runs
};

}  // namespace tfa
