// The sizes of TFLite Micro's structures that depend on the build, under Micro's names for them.
#pragma once

#include <cstdint>

namespace tfa::micro::arena {

// In bytes. `Size{8}` is the same in every build.
struct Size {
  uint16_t on_32_bit = 0;
  // In the Python package, against which the tests run. It has USE_TFLM_COMPRESSION, the recording
  // allocator, and a later revision's FULLY_CONNECTED options.
  uint16_t on_64_bit = on_32_bit;
  uint16_t for_compression = 0;  // what USE_TFLM_COMPRESSION adds to `on_32_bit`
};

inline constexpr uint64_t kInt32 = sizeof(int32_t);
inline constexpr uint64_t kInt64 = sizeof(int64_t);
inline constexpr Size kPointer{.on_32_bit = 4, .on_64_bit = 8};

// Tensors.
inline constexpr Size kEvalTensor{.on_32_bit = 12, .on_64_bit = 24};
inline constexpr Size kTfLiteTensor{.on_32_bit = 40, .on_64_bit = 64};
inline constexpr Size kAffineQuantization{.on_32_bit = 12, .on_64_bit = 24};
inline constexpr Size kCompressionRecord{.on_32_bit = 8, .on_64_bit = 16};

// The interpreter's own.
inline constexpr Size kArenaBufferAllocator{.on_32_bit = 36, .on_64_bit = 104};
inline constexpr Size kGreedyMemoryPlanner{.on_32_bit = 44, .on_64_bit = 72};
inline constexpr Size kMicroAllocator{.on_32_bit = 36, .on_64_bit = 272};
inline constexpr Size kBuiltinDataAllocator{.on_32_bit = 8, .on_64_bit = 16};
inline constexpr Size kResourceVariables{.on_32_bit = 12, .on_64_bit = 16};
inline constexpr Size kResourceVariable{.on_32_bit = 20, .on_64_bit = 40};
inline constexpr Size kSubgraphAllocations{.on_32_bit = 8, .on_64_bit = 24, .for_compression = 4};
inline constexpr Size kNodeAndRegistration{.on_32_bit = 32, .on_64_bit = 64};
inline constexpr Size kScratchBufferRequest{.on_32_bit = 12, .on_64_bit = 16};
inline constexpr Size kAllocationInfo{.on_32_bit = 24, .on_64_bit = 32};

// Builtin ops.
inline constexpr Size kFullyConnectedParams{.on_32_bit = 16, .on_64_bit = 32};
inline constexpr Size kVarHandleParams{.on_32_bit = 8, .on_64_bit = 16};
inline constexpr Size kAssignVariableOpData{.on_32_bit = 0, .on_64_bit = 4, .for_compression = 4};
inline constexpr Size kBatchMatMulOpData{.on_32_bit = 16, .on_64_bit = 32};
inline constexpr Size kConcatenationOpData{.on_32_bit = 24, .on_64_bit = 80, .for_compression = 40};
inline constexpr Size kConvOpData{.on_32_bit = 56, .on_64_bit = 80, .for_compression = 8};
inline constexpr Size kEmbeddingLookupOpData{.on_32_bit = 8, .on_64_bit = 16};
inline constexpr Size kFullyConnectedOpData{.on_32_bit = 48, .on_64_bit = 72, .for_compression = 8};
inline constexpr Size kLogSoftmaxOpData{.on_32_bit = 28, .on_64_bit = 40};
inline constexpr Size kSoftmaxOpData{.on_32_bit = 56, .on_64_bit = 80};
inline constexpr Size kTransposeConvOpData{.on_32_bit = 72, .on_64_bit = 88, .for_compression = 8};

// Custom ops.
inline constexpr Size kDecodeStateLut{.on_32_bit = 36, .on_64_bit = 72};
inline constexpr Size kDecodeStateHuffman{.on_32_bit = 28, .on_64_bit = 56};
inline constexpr Size kDecodeStatePrune{.on_32_bit = 40, .on_64_bit = 80};
inline constexpr Size kCircularBuffer{.on_32_bit = 24, .on_64_bit = 40};
inline constexpr Size kKissFftHeaders{.on_32_bit = 276, .on_64_bit = 288};
inline constexpr Size kIrfftFloatState{.on_32_bit = 8, .on_64_bit = 16};

}  // namespace tfa::micro::arena
