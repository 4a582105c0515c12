#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/file.h"
#include "model/compression.h"
#include "model/quantization.h"
#include "schema/flat.h"
#include "schema/types.h"

namespace tfa {

// What reports read of any constant: a preview, or enough to tell it from zeros and from others.
inline constexpr size_t kHeadBytes = 1024;

struct Buffer {
  enum class Storage : uint8_t { kEmpty, kInline, kOffset, kOutOfRange, kExternal };

  FileRange data;  // empty for kExternal if its file was not read
  // The first buffer that holds this very range of a file: itself, nearly always.
  uint32_t owner = 0;
  Storage storage = Storage::kEmpty;
};

inline constexpr Buffer kNoBuffer{};

// Negative dimensions are placeholders, and count as 1.
inline uint64_t element_count(Ints shape) {
  uint64_t count = 1;
  for (const int32_t size : shape) {
    count = saturating_mul(count, size < 0 ? 1 : static_cast<uint64_t>(size));
  }
  return count;
}

// A shape and type that stand in for those in the file.
struct Reshape {
  Ints shape;
  Type type = Type::FLOAT32;
  bool is_set = false;
  bool keeps_signature = false;  // true if its dynamic dimensions are still placeholders
  bool is_unknown = false;       // `shape` is then empty, and does not mean a scalar
};

class Tensor {
 public:
  Tensor() = default;
  Tensor(const fb::Tensor& raw, const Buffer& buffer, const Reshape* reshape = nullptr,
         const Compression* compression = nullptr)
      : raw_(&raw), buffer_(&buffer), reshape_(reshape), compression_(compression) {}

  [[nodiscard]] bool exists() const { return raw_ != &empty_table<fb::Tensor>(); }
  [[nodiscard]] const fb::Tensor& raw() const { return *raw_; }
  [[nodiscard]] std::string_view name() const { return view(raw_->name()); }
  [[nodiscard]] Type type() const { return reshape_ != nullptr ? reshape_->type : raw_->type(); }
  [[nodiscard]] Quantization quantization() const { return Quantization(raw_->quantization()); }
  [[nodiscard]] const fb::SparsityParameters* sparsity() const { return raw_->sparsity(); }

  [[nodiscard]] Ints shape() const {
    return reshape_ != nullptr ? reshape_->shape : view(raw_->shape());
  }
  [[nodiscard]] size_t rank() const { return shape().size(); }
  // Otherwise its empty shape may be a scalar's, or one that the converter did not know.
  [[nodiscard]] bool stores_rank() const {
    return !view(raw_->shape()).empty() || raw_->has_rank() || is_constant();
  }
  // Only in the models that a ShapedModel makes. Its shape is then empty, and means nothing.
  [[nodiscard]] bool has_unknown_shape() const {
    return reshape_ != nullptr && reshape_->is_unknown;
  }
  // Empty where the file has none.
  [[nodiscard]] Ints signature() const {
    return reshape_ != nullptr && !reshape_->keeps_signature ? Ints()
                                                             : view(raw_->shape_signature());
  }
  // The shape with -1 for each dynamic dimension.
  [[nodiscard]] Ints dynamic_shape() const {
    const Ints stored = signature();
    return stored.empty() ? shape() : stored;
  }
  [[nodiscard]] bool is_dynamic() const {
    return std::ranges::any_of(dynamic_shape(), [](int32_t size) { return size < 0; });
  }
  [[nodiscard]] uint64_t elements() const { return element_count(shape()); }
  // What the shape needs when dense; 0 for a type with no fixed width.
  [[nodiscard]] uint64_t dense_bytes() const { return packed_bytes(type(), elements()); }

  [[nodiscard]] const Buffer& buffer() const { return *buffer_; }
  [[nodiscard]] FileRange data() const { return buffer_->data; }
  // For what describes the model's own file: empty if the data is in another.
  [[nodiscard]] FileRange data_in_file() const {
    return buffer_->storage == Buffer::Storage::kExternal ? FileRange() : data();
  }
  [[nodiscard]] bool is_variable() const { return raw_->is_variable(); }
  [[nodiscard]] bool is_external() const { return raw_->external_buffer() != 0; }
  // Also true when the data is not here: in a file that was not read, or past the end of this one.
  [[nodiscard]] bool is_constant() const {
    return !data().empty() || buffer_->storage == Buffer::Storage::kOutOfRange || is_external() ||
           (buffer_->storage != Buffer::Storage::kEmpty && sparsity() != nullptr);
  }

  // Null unless its values are compressed. `data()` then holds indices, or nothing.
  [[nodiscard]] const Compression* compression() const {
    return compression_state() >= Compression::State::kLut ? compression_ : nullptr;
  }
  [[nodiscard]] Compression::State compression_state() const {
    return compression_ == nullptr ? Compression::State::kNone : compression_->state;
  }
  // A constant that TFLM_DECODE reads: bytes, not values.
  [[nodiscard]] bool is_decode_input() const {
    return compression_state() != Compression::State::kNone && compression() == nullptr;
  }
  // A constant, or what TFLM_DECODE makes of constants, which a runtime does not take for one.
  [[nodiscard]] bool has_fixed_values() const { return is_constant() || compression() != nullptr; }
  // Whether `data()` is simply its values, one after another.
  [[nodiscard]] bool is_plain() const { return sparsity() == nullptr && compression() == nullptr; }

 private:
  const fb::Tensor* raw_ = &empty_table<fb::Tensor>();
  const Buffer* buffer_ = &kNoBuffer;
  const Reshape* reshape_ = nullptr;
  const Compression* compression_ = nullptr;
};

}  // namespace tfa
