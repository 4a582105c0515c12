// Each answer as the JSON value that `--json` prints and Python gets. docs/json.md has the keys.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/json_writer.h"

namespace tfa {

struct BundleDiff;
struct CheckAnswer;
struct CostAnswer;
struct FixReport;
struct Llm;
struct MemoryAnswer;
struct MetadataAnswer;
struct OpFactsAnswer;
struct OpTableAnswer;
struct ScopeGroupsAnswer;
struct SizeAnswer;
struct SummaryAnswer;
struct WeightFormat;
struct WeightsAnswer;

void write_answer(JsonWriter& json, const BundleDiff& answer);
void write_answer(JsonWriter& json, const CheckAnswer& answer);
void write_answer(JsonWriter& json, const CostAnswer& answer);
void write_answer(JsonWriter& json, const FixReport& report);
void write_answer(JsonWriter& json, const Llm& llm);
void write_answer(JsonWriter& json, const MemoryAnswer& answer);
void write_answer(JsonWriter& json, const MetadataAnswer& answer);
void write_answer(JsonWriter& json, const OpFactsAnswer& answer);
void write_answer(JsonWriter& json, const OpTableAnswer& answer);
void write_answer(JsonWriter& json, const ScopeGroupsAnswer& answer);
void write_answer(JsonWriter& json, const SizeAnswer& answer);
void write_answer(JsonWriter& json, const SummaryAnswer& answer);
void write_answer(JsonWriter& json, const WeightsAnswer& answer);

// Only what the screen shows, with like things folded, where the whole would keep Python busy.
void write_in_brief(JsonWriter& json, const CheckAnswer& check);
void write_in_brief(JsonWriter& json, const CostAnswer& answer);
void write_in_brief(JsonWriter& json, const WeightsAnswer& answer, bool lists_all);

// As fields of the object that is open.
void write_format(JsonWriter& json, const WeightFormat& format);

// One model of a `check` command. Each text is a JSON string already, since only the caller knows
// the encoding of a path.
struct CheckedFile {
  std::string file;
  std::optional<std::string> member;
  const CheckAnswer* answer;  // null if it could not be read
  std::optional<std::string> unreadable;
  std::optional<std::string> resolver;
};

void write_checked_files(JsonWriter& json, std::span<const CheckedFile> files);

}  // namespace tfa
