// The data behind the summary and cost commands. docs/answers.md describes the keys.
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

namespace tfa {

void write_summary(JsonWriter& json, const Model& model);
void write_cost(JsonWriter& json, const Model& model);

}  // namespace tfa
