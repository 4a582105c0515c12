// The verified, immutable model. It borrows its file, and its parts are small views into that.
//
// Once a Model exists, every offset in it is safe to follow. Indices may still be wrong, since a
// broken model must print: a lookup out of range gives an empty tensor, buffer or op code.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/external.h"
#include "model/operator.h"
#include "model/tensor.h"

namespace tfa {

class Model;

// Data outside the FlatBuffer, counted from the model's first byte.
struct Extent {
  uint64_t offset;
  uint64_t size;

  // Writers put 1 here as a placeholder.
  [[nodiscard]] bool is_set() const { return offset > 1; }
};

inline Extent extent_of(const fb::Buffer& buffer) {
  return {wide_field<uint64_t>(buffer, fb::Buffer::VT_OFFSET),
          wide_field<uint64_t>(buffer, fb::Buffer::VT_SIZE)};
}

inline Extent extent_of(const fb::ExternalBuffer& buffer) {
  return {wide_field<uint64_t>(buffer, fb::ExternalBuffer::VT_OFFSET),
          wide_field<uint64_t>(buffer, fb::ExternalBuffer::VT_LENGTH)};
}

inline Extent large_custom_options(const fb::Operator& op) {
  return {wide_field<uint64_t>(op, fb::Operator::VT_LARGE_CUSTOM_OPTIONS_OFFSET),
          wide_field<uint64_t>(op, fb::Operator::VT_LARGE_CUSTOM_OPTIONS_SIZE)};
}

// By subgraph, then tensor. Empty for a subgraph that is as stored.
using Reshapes = std::vector<std::vector<Reshape>>;

class Subgraph {
 public:
  Subgraph(const Model& model, const fb::SubGraph& raw, size_t index,
           const Reshape* reshapes = nullptr)
      : model_(&model),
        raw_(&raw),
        index_(index),
        tensors_(raw.tensors()),
        ops_(raw.operators()),
        reshapes_(reshapes) {}

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const fb::SubGraph& raw() const { return *raw_; }
  [[nodiscard]] size_t index() const { return index_; }
  [[nodiscard]] std::string_view name() const { return view(raw_->name()); }
  [[nodiscard]] Ints inputs() const { return view(raw_->inputs()); }
  [[nodiscard]] Ints outputs() const { return view(raw_->outputs()); }

  [[nodiscard]] size_t tensor_count() const { return tensors_.size(); }
  [[nodiscard]] size_t op_count() const { return ops_.size(); }

  [[nodiscard]] bool has_tensor(std::integral auto i) const {
    return static_cast<uint64_t>(i) < tensors_.size();
  }
  [[nodiscard]] Tensor tensor(std::integral auto i) const;
  [[nodiscard]] Operator op(size_t i) const;

  // An absent operand is an empty tensor that does not `exist()`.
  [[nodiscard]] Tensor input(const Operator& op, size_t position) const {
    return tensor(op.input(position));
  }
  [[nodiscard]] Tensor input(const Operator& op, Role role) const { return tensor(op.input(role)); }
  [[nodiscard]] Tensor output(const Operator& op, size_t position = 0) const {
    return tensor(op.output(position));
  }

 private:
  friend class Model;

  const Model* model_;
  const fb::SubGraph* raw_;
  size_t index_;
  Tables<fb::Tensor> tensors_;
  Tables<fb::Operator> ops_;
  const Reshape* reshapes_;                    // null, or one for each tensor
  const Compression* compressions_ = nullptr;  // likewise
};

class Model {
 public:
  static constexpr size_t kAlignment = 4;

  // Throws ModelError. `file` must have been made with kAlignment, and outlive the model.
  explicit Model(const File& file, const FindFile& find_file = {});
  // The same bytes, with other shapes. What those point to must outlive the model too.
  Model(const Model& stored, Reshapes reshapes);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  [[nodiscard]] FileRange bytes() const { return bytes_; }
  [[nodiscard]] const fb::Model& raw() const { return *raw_; }
  [[nodiscard]] const std::vector<Subgraph>& subgraphs() const { return subgraphs_; }
  // The file's own buffers, then one for each external buffer. `Buffer::owner` is an index here.
  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }
  [[nodiscard]] std::span<const Buffer> file_buffers() const {
    return {buffers_.data(), file_buffer_count_};
  }
  [[nodiscard]] const std::vector<OpCode>& op_codes() const { return op_codes_; }
  [[nodiscard]] Tables<fb::SignatureDef> signatures() const {
    return tables(raw_->signature_defs());
  }
  [[nodiscard]] Tables<fb::Metadata> metadata() const { return tables(raw_->metadata()); }

  [[nodiscard]] bool has_subgraph(std::integral auto i) const {
    return static_cast<uint64_t>(i) < subgraphs_.size();
  }
  [[nodiscard]] const Buffer& buffer(size_t i) const {
    return i < file_buffer_count_ ? buffers_[i] : kNoBuffer;
  }
  [[nodiscard]] const OpCode& op_code(size_t i) const {
    return i < op_codes_.size() ? op_codes_[i] : missing_op_code_;
  }
  // Null if there is none.
  [[nodiscard]] const fb::ExternalBuffer* external_buffer(uint32_t id) const;
  // The name of the file that holds it. Empty if its group does not exist.
  [[nodiscard]] std::optional<std::string_view> file_of(const fb::ExternalBuffer& buffer) const;
  [[nodiscard]] const Buffer& external_data(uint32_t id) const;
  // By name, one for each file group.
  [[nodiscard]] const auto& external_files() const { return external_files_; }
  // The size of a tensor's data, even if that is in a file that was not read.
  [[nodiscard]] uint64_t stored_bytes(const Tensor& tensor) const;
  // The buffer of the first metadata entry of this name, or null.
  [[nodiscard]] const Buffer* metadata_buffer(std::string_view name) const;
  [[nodiscard]] const Compressions& compressions() const { return compressions_; }

  // In all subgraphs.
  [[nodiscard]] size_t op_count() const;
  // How many ops use each op code. One more entry counts those whose index is out of range.
  [[nodiscard]] std::vector<size_t> op_code_uses() const;

  // Inline or stored by offset; empty if out of range.
  [[nodiscard]] FileRange custom_options_range(const Operator& op) const;
  [[nodiscard]] Bytes custom_options(const Operator& op) const {
    return custom_options_range(op).read();
  }
  // Where in the file a part of its tables is.
  [[nodiscard]] FileRange range_of(Bytes part) const {
    return part.data() == nullptr
               ? FileRange()
               : bytes_.subspan(reinterpret_cast<uintptr_t>(part.data()) - bytes_.place(),
                                part.size());
  }

  // Of a part of another file, this serves only to tell it from other parts.
  [[nodiscard]] uint64_t offset_of(FileRange part) const {
    return part.file() == nullptr ? 0 : part.place() - bytes_.place();
  }
  // Tensors and ops, in all subgraphs.
  [[nodiscard]] size_t item_count() const { return item_count_; }
  // The bytes of this file that buffers cover, each counted once.
  [[nodiscard]] uint64_t data_bytes() const { return data_bytes_; }
  [[nodiscard]] uint64_t custom_options_bytes() const { return custom_options_bytes_; }
  // What external buffers take in other files, read or not. A range counts once.
  [[nodiscard]] uint64_t external_bytes() const { return external_bytes_; }
  // This file and the others that were read, which together bound the work on values.
  [[nodiscard]] uint64_t input_bytes() const { return bytes_.size() + other_files_bytes_; }

 private:
  friend class Opener;
  using ExternalEntry = std::pair<uint32_t, const fb::ExternalBuffer*>;

  void open_external_buffers(const FindFile& find_file);
  [[nodiscard]] size_t external_position(uint32_t id) const;  // SIZE_MAX if there is none
  void find_compressions();

  FileRange bytes_;
  const fb::Model* raw_ = nullptr;
  std::vector<Subgraph> subgraphs_;
  std::vector<Buffer> buffers_;
  std::vector<OpCode> op_codes_;
  std::vector<ExternalEntry> external_buffers_;  // by id
  std::map<std::string_view, ExternalFile> external_files_;
  size_t file_buffer_count_ = 0;
  uint64_t external_bytes_ = 0;
  uint64_t other_files_bytes_ = 0;
  OpCode missing_op_code_;
  size_t item_count_ = 0;
  uint64_t data_bytes_ = 0;
  uint64_t custom_options_bytes_ = 0;
  Reshapes reshapes_;
  Compressions compressions_;
};

Tensor Subgraph::tensor(std::integral auto i) const {
  if (!has_tensor(i)) return {};
  const fb::Tensor& raw = tensors_[static_cast<size_t>(i)];
  // Runtimes take buffer 0 to mean no data, whatever it holds.
  const Buffer* buffer = raw.buffer() == 0 ? &kNoBuffer : &model_->buffer(raw.buffer());
  if (buffer->data.empty() && raw.external_buffer() != 0) {
    buffer = &model_->external_data(raw.external_buffer());
  }
  const bool is_reshaped = reshapes_ != nullptr && reshapes_[i].is_set;
  return {raw, *buffer, is_reshaped ? &reshapes_[i] : nullptr,
          compressions_ != nullptr ? &compressions_[i] : nullptr};
}

inline Operator Subgraph::op(size_t i) const {
  const fb::Operator& raw = ops_[i];
  return {raw, model_->op_code(raw.opcode_index())};
}

}  // namespace tfa
