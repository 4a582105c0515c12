#include "model/table_fetcher.h"

#include "base/checked.h"
#include "base/limits.h"
#include "schema/generated.h"

namespace tfa {
namespace {

constexpr uint64_t kOffsetWidth = sizeof(flatbuffers::uoffset_t);

}  // namespace

// 0 if it lies outside.
template <typename T>
T TableFetcher::number_at(uint64_t at) const {
  const Bytes bytes = flat_.subspan(at, sizeof(T)).read();
  return bytes.size() == sizeof(T) ? load<T>(bytes.data()) : T{};
}

uint64_t TableFetcher::follow(uint64_t at) const {
  return at >= flat_.size() ? kNowhere : at + number_at<uint32_t>(at);
}

uint64_t TableFetcher::field_at(uint64_t table, flatbuffers::voffset_t slot) const {
  if (table >= flat_.size()) return kNowhere;
  const uint64_t vtable = table - static_cast<uint64_t>(int64_t{number_at<int32_t>(table)});
  const Values<uint16_t> slots(flat_.subspan(vtable, number_at<uint16_t>(vtable)).read());
  const uint16_t distance = slots.at_or(slot / sizeof(uint16_t), 0);
  return distance == 0 ? kNowhere : table + distance;
}

FileRange TableFetcher::elements(uint64_t vector, uint64_t width) const {
  if (vector >= flat_.size()) return {};
  const uint64_t size = number_at<uint32_t>(vector) * width;
  return fits(vector + kOffsetWidth, size, flat_.size())
             ? flat_.subspan(vector + kOffsetWidth, size)
             : FileRange();
}

std::vector<uint64_t> TableFetcher::tables_in(uint64_t table, flatbuffers::voffset_t slot) const {
  const FileRange list = elements(follow(field_at(table, slot)), kOffsetWidth);
  std::vector<uint64_t> places;
  for (const uint32_t distance : Values<uint32_t>(list.read())) {
    places.push_back(list.offset() + (places.size() * kOffsetWidth) + distance);
  }
  return places;
}

void TableFetcher::fetch(const void* table, const TableInfo& info, Reach reach) const {
  if (file_.is_whole()) return;
  fetch_table(reinterpret_cast<uintptr_t>(table) - flat_.place(), info, reach);
}

// NOLINTNEXTLINE(misc-no-recursion): no table in our schemas contains itself
void TableFetcher::fetch_table(uint64_t table, const TableInfo& info, Reach reach) const {
  std::ignore = field_at(table, 0);  // even a table with no fields has a vtable
  for (const FieldInfo& field : info.fields) {
    const uint64_t at = field_at(table, field.slot);
    if (at == kNowhere) continue;
    std::ignore = flat_.subspan(at, field.is_vector ? kOffsetWidth : field.element_size()).read();
    if (field.is_vector || field.is_string()) {
      const FileRange content = elements(follow(at), field.is_vector ? field.element_size() : 1);
      if (reach == Reach::kNoBytes && field.is_blob()) continue;
      // A string ends with a NUL that its length leaves out.
      std::ignore =
          flat_.subspan(content.offset(), content.size() + (field.is_string() ? 1 : 0)).read();
    }
    if (reach != Reach::kAll || !field.holds_tables()) continue;
    if (field.is_vector) {
      for (const uint64_t each : tables_in(table, field.slot))
        fetch_table(each, *field.table, reach);
    } else if (field.type == reflection::Obj) {
      fetch_table(follow(at), *field.table, reach);
    } else {
      const auto tag = number_at<uint8_t>(field_at(table, field.slot - sizeof(uint16_t)));
      const EnumInfo::Member* member = field.enumeration->find(tag);
      if (member != nullptr && member->table != nullptr)
        fetch_table(follow(at), *member->table, reach);
    }
  }
}

// Returns the data that lies in the FlatBuffer and is worth leaving, in order.
std::vector<FileRange> TableFetcher::fetch_buffer_tables(
    const std::vector<uint64_t>& buffers) const {
  constexpr uint64_t kVtableRoom = 16;  // a table's own vtable lies just before it
  constexpr uint64_t kTableRoom = 64;   // and most writers put its data right behind it
  std::vector<FileRange> parts;
  parts.reserve(buffers.size());
  for (const uint64_t at : buffers)
    parts.push_back(flat_.subspan(at - std::min(at, kVtableRoom), kTableRoom));
  file_.fetch(std::exchange(parts, {}));
  for (const uint64_t at : buffers) {
    parts.push_back(flat_.subspan(follow(field_at(at, fb::Buffer::VT_DATA)), kOffsetWidth));
  }
  file_.fetch(parts);
  for (FileRange& part : parts) part = part.empty() ? part : elements(part.offset(), 1);
  std::erase_if(parts, [&](FileRange data) { return data.size() <= file_.habits().block; });
  std::ranges::sort(parts, {}, &FileRange::offset);
  return parts;
}

void TableFetcher::fetch_likely() const {
  // With this few blocks besides one for each buffer, a single read of everything is quicker.
  constexpr uint64_t kFewBlocks = 64;
  // More than scales can explain is something else, such as a compiled program.
  constexpr uint64_t kMostLikelyBytes = 256 * kMiB;
  const uint64_t block = file_.habits().block;
  const uint64_t blocks = file_.all().size() / block;
  if (blocks <= kFewBlocks) return file_.fetch({file_.all()});
  if (file_.is_whole()) return;
  file_.fetch({flat_.first(std::max(block, file_.habits().gap))});
  const uint64_t root = follow(0);
  const uint64_t buffer_count =
      elements(follow(field_at(root, fb::Model::VT_BUFFERS)), kOffsetWidth).size() / kOffsetWidth;
  if (blocks <= kFewBlocks + buffer_count && flat_.size() == file_.all().size())
    return file_.fetch({flat_});
  const std::vector<FileRange> weights =
      fetch_buffer_tables(tables_in(root, fb::Model::VT_BUFFERS));

  // The graphs reach from the first subgraph to the last tensor of the last.
  const std::vector<uint64_t> graphs = tables_in(root, fb::Model::VT_SUBGRAPHS);
  if (graphs.empty()) return;
  auto [begin, end] = std::ranges::minmax(graphs);
  for (const uint64_t tensor : tables_in(end, fb::SubGraph::VT_TENSORS))
    end = std::max(end, tensor);
  end += block;
  std::vector<FileRange> parts;
  uint64_t total = 0;
  const auto take_up_to = [&, &begin = begin, end = end](uint64_t stop) {
    if (begin < std::min(stop, end))
      total += parts.emplace_back(flat_.subspan(begin, std::min(stop, end) - begin)).size();
  };
  for (const FileRange& data : weights) {
    take_up_to(data.offset());
    begin = std::max(begin, data.offset() + data.size());
  }
  take_up_to(end);
  if (total <= kMostLikelyBytes) file_.fetch(std::move(parts));
}

}  // namespace tfa
