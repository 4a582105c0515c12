// What older copies of TFLite Micro compute wrongly. It has no releases, so a copy goes by its
// date.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"
#include "model/metadata.h"
#include "targets/micro/arena/total.h"

namespace tfa::micro {

// Year, month and day. A day of 0 stands for any day of the month.
using Date = RuntimeVersion;

// The first library from which on no known fault touches the model.
struct OldestLibrary {
  std::optional<std::string> date = std::nullopt;  // empty if none ever did
  std::vector<std::string_view> set_by = {};
};

// Adds a finding for each op that a library of `date` gets wrong.
OldestLibrary check_history(const Model& model, Kernels kernels, std::optional<Date> date,
                            std::vector<Finding>& findings);

// What a check for that date leaves out.
std::string history_hint(Date date);

}  // namespace tfa::micro
