// The packed files that go with an output: labels, and the calibration of scores.
#include <algorithm>

#include "targets/mediapipe/demands.h"

namespace tfa::mediapipe {
namespace {

constexpr FindingKind kCalibration = kMetadata.with_remedy(
    "Pack a calibration file with \"scale,slope,offset\" for each class, and no newline after the "
    "last.");

// An empty last line is dropped, and any other is a label.
size_t count_labels(std::string_view text) {
  size_t count = 0;
  bool ends_empty = false;
  for (; !text.empty(); ++count) ends_empty = take_line(text).empty();
  return ends_empty ? count - 1 : count;
}

std::string_view calibration_name(const Port& port) {
  if (unit_of(port, UnitType::ScoreCalibrationOptions) == nullptr) return {};
  return file_name(port, FileType::TENSOR_AXIS_SCORE_CALIBRATION);
}

// Only what is surely none: "inf" and "nan" are numbers too.
bool is_no_number(std::string_view text) {
  return text.find_first_of("0123456789nN") == std::string_view::npos;
}

bool is_negative(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  return digits.starts_with('-') && digits.find_first_of("123456789") != std::string_view::npos;
}

// The start of MediaPipe's error about this line, or empty.
std::string_view fault_of_sigmoid(std::string_view line) {
  if (line.empty()) return {};
  const auto commas = std::ranges::count(line, ',');
  if (commas != 2 && commas != 3) return "Expected 3 or 4 parameters per line";
  for (size_t at = 0; at <= line.size();) {
    const std::string_view number = line.substr(at, line.find(',', at) - at);
    if (is_no_number(number)) return "Could not parse score calibration parameter";
    at += number.size() + 1;
  }
  if (!is_negative(line.substr(0, line.find(',')))) return {};
  return "The scale parameter of the sigmoids must be positive";
}

}  // namespace

size_t label_count(const Subject& s, const Port& port, FileType type) {
  return count_labels(s.file(file_name(port, type)).value_or(""));
}

Unmet readable_labels(const Subject& s, const Port& port, FileType type) {
  const std::string_view name = file_name(port, type);
  const std::string_view english = file_name(port, type, "en");  // the default locale
  if (Unmet unmet = s.require_file(kLabels, name)) return unmet;
  if (Unmet unmet = s.require_file(kLabels, english)) return unmet;
  const auto labels = s.file(name);
  if (!labels) return {};
  if (labels->empty())
    return refusal(kLabels, concat(Quoted{name}, " is empty"), "Expected non-empty labels file");
  const std::string_view shown = s.file(english).value_or("");
  if (shown.empty() || count_labels(shown) == count_labels(*labels)) return {};
  return refusal(kLabels,
                 concat(Quoted{name}, " has ", count_labels(*labels), " labels, and ",
                        Quoted{english}, " has ", count_labels(shown)),
                 "Mismatch between number of labels");
}

Unmet readable_calibration(const Subject& s, const Port& port) {
  if (Unmet unmet = at_most_one_unit(port, UnitType::ScoreCalibrationOptions)) return unmet;
  if (unit_of(port, UnitType::ScoreCalibrationOptions) == nullptr) return {};
  const std::string_view name = calibration_name(port);
  if (name.empty()) {
    return refusal(kCalibration, "its metadata calibrates scores, and names no file for that",
                   "Found ScoreCalibrationOptions but missing required associated parameters");
  }
  const auto text = s.file(name);
  if (!text) return s.require_file(kCalibration, name);
  if (text->empty()) {
    return refusal(kCalibration, concat(Quoted{name}, " is empty"),
                   "Expected non-empty score calibration file");
  }
  for (size_t at = 0; at < text->size();) {
    const std::string_view line = text->substr(at, text->find('\n', at) - at);
    if (const std::string_view error = fault_of_sigmoid(line); !error.empty())
      return refusal(kCalibration, concat(Quoted{name}, " has the line ", Quoted{line}), error);
    at += line.size() + 1;
  }
  return {};
}

Unmet calibration_fits(const Subject& s, const Port& port, uint64_t scores) {
  const std::string_view text = s.file(calibration_name(port)).value_or("");
  const auto lines = static_cast<uint64_t>(std::ranges::count(text, '\n')) + 1;
  if (text.empty() || lines == scores) return {};
  return late_refusal(kCalibration,
                      concat(Quoted{calibration_name(port)}, " has ", lines,
                             " lines, counting an empty last one, for ", scores, " scores"),
                      "Mismatch between number of sigmoids");
}

}  // namespace tfa::mediapipe
