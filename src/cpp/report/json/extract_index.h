// The tensors of the index that `extract` writes.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "answers/extraction.h"
#include "base/text.h"

namespace tfa {

// What became of a constant: a file of this NumPy type, or an error.
struct Extracted {
  std::optional<std::string> file;
  std::optional<std::string> dtype;
  std::optional<std::string> error;
};

// The items of a JSON array, one to a line. `outcomes` has one for each constant.
void write_index_lines(const Extraction& extraction, std::span<const Extracted> outcomes,
                       Sink& sink);

}  // namespace tfa
