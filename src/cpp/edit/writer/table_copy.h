// Writes any verified table again, by its schema's reflection data.
#pragma once

#include <span>

#include "edit/plan.h"

namespace tfa {

using Builder = flatbuffers::FlatBufferBuilder;

// The widest that the schemas ask of any vector of bytes.
inline constexpr size_t kDataAlignment = 16;

void require_room(const Builder& builder, uint64_t bytes);
[[noreturn]] void refuse_too_large();

// Whether a copy would lose fields, because our schema does not have them.
bool has_newer_fields(const Record& record);

// Null if the record is not `known()`.
flatbuffers::Offset<void> copy_table(Builder& builder, const Record& record,
                                     std::span<const Options::Change> changes = {});

void add_scalar(Builder& builder, flatbuffers::voffset_t slot, Bytes value);

// The start of the vector's content is a multiple of `alignment`.
flatbuffers::Offset<void> copy_vector(Builder& builder, Bytes bytes, size_t element_size,
                                      size_t alignment);

}  // namespace tfa
