#pragma once

#include "answers/edit.h"
#include "base/json_writer.h"

namespace tfa {

void write_answer(JsonWriter& json, const EditAnswer& answer);

}  // namespace tfa
