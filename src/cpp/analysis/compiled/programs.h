// Where LiteRT's compilers say that an NPU's program is: after the model, by offset.
#pragma once

#include <string_view>

#include "model/model.h"

namespace tfa {

inline constexpr std::string_view kDispatchOp = "DISPATCH_OP";
inline constexpr std::string_view kByteCodeMetadata = "NPU_BYTE_CODE";

struct ProgramReference {
  FileRange program;   // empty if there is none in the file
  Bytes offset_field;  // the part of the bytes given that holds its offset
};

// Early compilers have one program, and its offset and size as digits in the metadata entry.
ProgramReference program_in_metadata(const Model& model, Bytes entry);
// Later ones have them as numbers in the options of each DISPATCH_OP.
ProgramReference program_in_options(const Model& model, Bytes options);

}  // namespace tfa
