// A model's packed files as MediaPipe reads them: in place, with nothing inflated.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "base/file.h"

namespace tfa::mediapipe {

struct StoredZip {
  explicit StoredZip(FileRange file);

  // False if what it holds is unknown: it is damaged, compressed or in the ZIP64 form.
  bool is_listed = true;
  std::optional<std::string_view> compressed;  // the name of the first such file
  std::map<std::string_view, FileRange> files;
};

}  // namespace tfa::mediapipe
