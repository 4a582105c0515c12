// A plan, written and opened again, so that every analysis and target can look at it.
#pragma once

#include <memory>

#include "edit/writer/writer.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

// Its weights stay where they were.
struct Revision {
  explicit Revision(const Plan& plan) : file(write_model(plan), Model::kAlignment) {}

  File file;
  Model model{file};
  ShapedModel shaped{model};
};

}  // namespace tfa
