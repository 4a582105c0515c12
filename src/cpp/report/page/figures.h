// The parts of the payload that hold figures: the overlays, the size tree, memory and verdicts.
#pragma once

#include "answers/page.h"
#include "base/json_writer.h"

namespace tfa {

void write_overlays(JsonWriter& json, const PageAnswer& page);
void write_size_tree(JsonWriter& json, const Model& model, const PageAnswer& page);
void write_signature_rows(JsonWriter& json, const SummaryAnswer& summary);
void write_memory_plan(JsonWriter& json, const MemoryPlan& plan);
void write_verdicts(JsonWriter& json, const PageAnswer& page);

}  // namespace tfa
