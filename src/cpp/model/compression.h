// TFLite Micro's compressed constants: packed indices into tables of values.
//
// They come in two forms. A TFLM_DECODE op writes the tensor from two constants, or the
// COMPRESSION_METADATA entry says that the tensor's own buffer holds indices.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tfa {

class Model;

inline constexpr std::string_view kDecodeOp = "TFLM_DECODE";
inline constexpr std::string_view kCompressionMetadata = "COMPRESSION_METADATA";

// Of one tensor. A kLut has been checked in all but the values of its indices.
struct Compression {
  enum class State : uint8_t {
    kNone,
    kEncoded,    // the first of a TFLM_DECODE op's pair of inputs
    kAncillary,  // the second
    kLut,
    kUnread,
    kDamaged,
  };

  State state = State::kNone;
  bool is_legacy = false;
  // The tables are laid out otherwise than the scales, which is all that the kernel goes by.
  bool defies_scales = false;
  uint8_t bits = 0;          // of an index
  int32_t decoded = -1;      // for an input of TFLM_DECODE, the first tensor made from it
  std::string_view problem;  // a clause, for kUnread and kDamaged
  FileRange indices;         // high bits first
  FileRange tables;
  uint64_t table_length = 0;  // in values
  // The tables take turns, for `run` values each.
  uint64_t table_count = 1;
  uint64_t run = 1;
};

struct Compressions {
  Compressions() = default;
  // Reads no indices, and nothing at all of a model that has neither form.
  explicit Compressions(const Model& model);

  // By subgraph, then tensor. Both levels are empty where nothing is compressed.
  std::vector<std::vector<Compression>> tensors;
  bool has_metadata = false;
  std::string metadata_problem;  // the first fault that is not one tensor's
};

}  // namespace tfa
