// Any bytes as a .litertlm container.
#include "model/litertlm.h"

#include <cstdlib>

#include "base/escape.h"
#include "base/limits.h"
#include "drive.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    const tfa::File file(tfa::region_of({data, size}));
    const tfa::LitertlmHeader header(file.all());
    static_cast<void>(header.items());
    size_t driven = 0;
    for (const tfa::LitertlmSection& section : header.sections()) {
      if (section.begin > section.end || section.end > size) std::abort();
      for (const tfa::LitertlmItem& item : section.items) {
        const auto* text = std::get_if<std::string_view>(&item.value);
        static_cast<void>(tfa::is_utf8(text != nullptr ? *text : item.key));  // reads all of it
      }
      if (++driven <= 4) tfa::drive(std::vector<uint8_t>(data + section.begin, data + section.end));
    }
  } catch (const tfa::ModelError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
