// Where ops list the inputs that have no `Role`, as in `n.in(at::kPaddings)`. An LSTM's are in
// ops/layers/lstm.h. An op's data, and the two sides of a binary op, go by 0 and 1.
#pragma once

#include <cstddef>

namespace tfa::at {

inline constexpr size_t kAxes = 1;         // of a reduction, CUMSUM or REVERSE_V2
inline constexpr size_t kNewShape = 1;     // of RESHAPE
inline constexpr size_t kNewSize = 1;      // of a resize
inline constexpr size_t kPermutation = 1;  // of TRANSPOSE
inline constexpr size_t kIndices = 1;      // of GATHER
inline constexpr size_t kTable = 1;        // of EMBEDDING_LOOKUP
inline constexpr size_t kOutputShape = 0;  // of TRANSPOSE_CONV

// SLICE has a size, and STRIDED_SLICE an end and strides.
inline constexpr size_t kBegin = 1;
inline constexpr size_t kSize = 2;
inline constexpr size_t kEnd = 2;
inline constexpr size_t kStrides = 3;

// The kinds of PAD, and DILATE
inline constexpr size_t kPaddings = 1;
inline constexpr size_t kDilations = 1;
inline constexpr size_t kPadValue = 2;

// SELECT
inline constexpr size_t kCondition = 0;
inline constexpr size_t kIfTrue = 1;
inline constexpr size_t kIfFalse = 2;

// ONE_HOT
inline constexpr size_t kDepth = 1;
inline constexpr size_t kOnValue = 2;
inline constexpr size_t kOffValue = 3;

// DYNAMIC_UPDATE_SLICE
inline constexpr size_t kUpdate = 1;
inline constexpr size_t kUpdateStart = 2;

// SPACE_TO_BATCH_ND, which pads by the margins, and BATCH_TO_SPACE_ND, which crops
inline constexpr size_t kBlockShape = 1;
inline constexpr size_t kMargins = 2;

// The ops of hash tables
inline constexpr size_t kKeys = 1;
inline constexpr size_t kValues = 2;

// Scaled dot-product attention
inline constexpr size_t kQuery = 0;
inline constexpr size_t kKey = 1;
inline constexpr size_t kValue = 2;
inline constexpr size_t kMask = 3;

}  // namespace tfa::at
