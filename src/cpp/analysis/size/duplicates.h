#pragma once

#include <span>
#include <vector>

#include "model/values/skim.h"

namespace tfa {

// For each range of one file, whether an earlier one has the same content. Ranges are read only
// where their sizes, starts and samples agree, and then only as far as a Skimmer allows.
std::vector<Match> find_duplicates(std::span<const FileRange> ranges);

}  // namespace tfa
