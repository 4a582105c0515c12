#pragma once

#include "answers/budget.h"
#include "base/json_writer.h"

namespace tfa {

// Into the object that is open, so that the caller can say whose budget it is.
void write_budget_fields(JsonWriter& json, const Budget& budget);

}  // namespace tfa
