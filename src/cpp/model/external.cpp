// Gives each external buffer a Buffer, so that its tensors read like any other constant.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/model.h"

namespace tfa {
namespace {

// Equal for two names of one file, and for one name of a file that was not read.
using FileIdentity = std::pair<uintptr_t, std::string_view>;

FileIdentity identity_of(const ExternalFile& file, std::string_view name) {
  if (file.data.empty()) return {0, name};
  return {file.data.place(), {}};
}

}  // namespace

void Model::open_external_buffers(const FindFile& find_file) {
  // LiteRT's tools write a first group that has no name and no buffers.
  std::set<uint32_t> used_groups;
  for (const auto& [id, raw] : external_buffers_) used_groups.insert(raw->group());
  const auto groups = tables(raw_->external_buffer_groups());
  std::map<FileIdentity, size_t> file_ids;
  std::vector<size_t> file_id_of_group(groups.size());
  for (const uint32_t group : used_groups) {
    if (group >= groups.size()) break;
    const std::string_view name = view(groups[group].name());
    const auto [entry, is_new_name] = external_files_.try_emplace(name);
    if (is_new_name && find_file) entry->second = find_file(name);
    const auto [id, is_new_file] =
        file_ids.try_emplace(identity_of(entry->second, name), file_ids.size());
    if (is_new_file) other_files_bytes_ += entry->second.data.size();
    file_id_of_group[group] = id->second;
  }

  std::map<std::tuple<size_t, uint64_t, uint64_t>, uint32_t> owners;
  for (const auto& [id, raw] : external_buffers_) {
    const Extent extent = extent_of(*raw);
    Buffer buffer{{}, static_cast<uint32_t>(buffers_.size()), Buffer::Storage::kExternal};
    if (const auto name = file_of(*raw)) {
      const std::tuple range(file_id_of_group[raw->group()], extent.offset, extent.size);
      buffer.owner = owners.try_emplace(range, buffer.owner).first->second;
      const FileRange file = external_files_.at(*name).data;
      if (is_unpacked(*raw) && fits(extent.offset, extent.size, file.size())) {
        buffer.data = file.subspan(extent.offset, extent.size);
      }
    }
    if (buffer.owner == buffers_.size()) {
      external_bytes_ = saturating_add(external_bytes_, extent.size);
    }
    buffers_.push_back(buffer);
  }
}

size_t Model::external_position(uint32_t id) const {
  const auto found = std::ranges::lower_bound(external_buffers_, id, {}, &ExternalEntry::first);
  const bool exists = found != external_buffers_.end() && found->first == id;
  return exists ? static_cast<size_t>(found - external_buffers_.begin()) : SIZE_MAX;
}

const fb::ExternalBuffer* Model::external_buffer(uint32_t id) const {
  const size_t position = external_position(id);
  return position == SIZE_MAX ? nullptr : external_buffers_[position].second;
}

const Buffer& Model::external_data(uint32_t id) const {
  const size_t position = external_position(id);
  return position == SIZE_MAX ? kNoBuffer : buffers_[file_buffers().size() + position];
}

std::optional<std::string_view> Model::file_of(const fb::ExternalBuffer& buffer) const {
  const auto groups = tables(raw_->external_buffer_groups());
  if (buffer.group() >= groups.size()) return std::nullopt;
  return view(groups[buffer.group()].name());
}

uint64_t Model::stored_bytes(const Tensor& tensor) const {
  if (tensor.buffer().storage != Buffer::Storage::kExternal) return tensor.data().size();
  return extent_of(or_empty(external_buffer(tensor.raw().external_buffer()))).size;
}

}  // namespace tfa
