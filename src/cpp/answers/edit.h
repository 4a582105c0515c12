// The answer of `edit`: the model with the changes that were asked for, and what was done.
#pragma once

#include <memory>
#include <optional>

#include "edit/choices/choices.h"
#include "edit/choices/task.h"
#include "edit/revision.h"

namespace tfa {

// In the order in which they are made, after the model's given input shapes.
struct EditOptions {
  std::optional<std::string> signature = std::nullopt;
  Cut cut = {};
  bool channels_last = false;
  std::optional<Type> input_type = std::nullopt;
  std::optional<Type> output_type = std::nullopt;
  std::optional<Labels> labels = std::nullopt;
  MeanAndStd normalization = {};
  bool shrink = false;
  bool float16 = false;
};

struct EditAnswer {
  EditAnswer(const ShapedModel& model, const EditOptions& options);

  uint64_t old_bytes;
  EditLog log;
  std::shared_ptr<const Revision> result;
};

}  // namespace tfa
