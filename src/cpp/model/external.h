// Constants that a model keeps in other files. The caller finds those, since the core does no I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "schema/flat.h"
#include "schema/generated.h"

namespace tfa {

struct ExternalFile {
  enum class State : uint8_t {
    kRead,
    kNoFolder,  // the model did not come from a place where its files could be
    kRefused,   // it may exist, but we will not or cannot open it
    kMissing,
  };

  State state = State::kNoFolder;
  FileRange data = {};      // its File must outlive the model
  std::string reason = {};  // why it was not read
};

// Called once for each name, on the thread that opens the model.
using FindFile = std::function<ExternalFile(std::string_view name)>;

// LiteRT's tools write "unpacked" for plain values. No other packing is defined.
inline bool is_unpacked(const fb::ExternalBuffer& buffer) {
  const std::string_view packing = view(buffer.packing());
  return packing.empty() || packing == "unpacked";
}

}  // namespace tfa
