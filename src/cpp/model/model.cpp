#include "model/model.h"

#include <algorithm>

namespace tfa {

Model::Model(const Model& stored, Reshapes reshapes)
    : bytes_(stored.bytes_),
      raw_(stored.raw_),
      buffers_(stored.buffers_),
      op_codes_(stored.op_codes_),
      external_buffers_(stored.external_buffers_),
      external_files_(stored.external_files_),
      file_buffer_count_(stored.file_buffer_count_),
      external_bytes_(stored.external_bytes_),
      other_files_bytes_(stored.other_files_bytes_),
      item_count_(stored.item_count_),
      data_bytes_(stored.data_bytes_),
      custom_options_bytes_(stored.custom_options_bytes_),
      reshapes_(std::move(reshapes)) {
  for (const Subgraph& graph : stored.subgraphs_) {
    const std::vector<Reshape>& own = reshapes_[graph.index()];
    subgraphs_.emplace_back(*this, graph.raw(), graph.index(), own.empty() ? nullptr : own.data());
  }
  find_compressions();
}

void Model::find_compressions() {
  compressions_ = Compressions(*this);
  for (size_t i = 0; i < compressions_.tensors.size(); ++i) {
    const std::vector<Compression>& own = compressions_.tensors[i];
    if (!own.empty()) subgraphs_[i].compressions_ = own.data();
  }
}

const Buffer* Model::metadata_buffer(std::string_view name) const {
  for (const fb::Metadata& entry : metadata()) {
    if (view(entry.name()) == name) return &buffer(entry.buffer());
  }
  return nullptr;
}

size_t Model::op_count() const {
  size_t count = 0;
  for (const Subgraph& graph : subgraphs_) count += graph.op_count();
  return count;
}

std::vector<size_t> Model::op_code_uses() const {
  std::vector<size_t> uses(op_codes_.size() + 1);
  for (const Subgraph& graph : subgraphs_) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      ++uses[std::min<size_t>(graph.op(i).raw().opcode_index(), op_codes_.size())];
    }
  }
  return uses;
}

FileRange Model::custom_options_range(const Operator& op) const {
  if (op.raw().custom_options() != nullptr)
    return range_of(view(op.raw().custom_options()).bytes());
  const Extent extent = large_custom_options(op.raw());
  if (!extent.is_set() || !fits(extent.offset, extent.size, bytes_.size())) return {};
  return bytes_.subspan(extent.offset, extent.size);
}

}  // namespace tfa
