#include "edit/writer/table_copy.h"

#include <algorithm>

#include "model/table_fetcher.h"

namespace tfa {
namespace {

using AnyOffset = flatbuffers::Offset<void>;

std::vector<uint8_t> encoded(const Options::Change& change) {
  const FieldInfo& field = *change.field;
  std::vector<uint8_t> bytes;
  const auto append = [&](const auto& value) {
    const auto* start = reinterpret_cast<const uint8_t*>(&value);
    bytes.insert(bytes.end(), start, start + field.element_size());  // the low bytes come first
  };
  for (const double value : change.values) {
    if (field.type == reflection::Float) {
      append(static_cast<float>(value));
    } else if (field.type == reflection::Double) {
      append(value);
    } else {
      append(static_cast<int64_t>(value));
    }
  }
  return bytes;
}

// NOLINTNEXTLINE(misc-no-recursion): no table in our schemas contains itself
AnyOffset copy_children(Builder& builder, const Field& field) {
  if (field.info().is_string())
    return builder.CreateString(field.string().data(), field.string().size()).Union();
  if (!field.info().is_vector) return copy_table(builder, field.record());
  std::vector<AnyOffset> children(field.size());
  for (size_t i = 0; i < field.size(); ++i) children[i] = copy_table(builder, field.record(i));
  return builder.CreateVector(children).Union();
}

}  // namespace

void add_scalar(Builder& builder, flatbuffers::voffset_t slot, Bytes value) {
  switch (value.size()) {
    case 1: return builder.AddElement(slot, value[0]);
    case 2: return builder.AddElement(slot, load<uint16_t>(value.data()));
    case 4: return builder.AddElement(slot, load<uint32_t>(value.data()));
    default: return builder.AddElement(slot, load<uint64_t>(value.data()));
  }
}

void require_room(const Builder& builder, uint64_t bytes) {
  constexpr uint64_t kForOffsets = 1 << 26;  // of tables, which are written without asking
  if (builder.GetSize() + bytes + kForOffsets > kLargestFlatBuffer) refuse_too_large();
}

void refuse_too_large() {
  refuse("would have more than 2 GiB inside its FlatBuffer, which is the format's limit.");
}

bool has_newer_fields(const Record& record) {
  const uint8_t* vtable = record.table().GetVTable();
  const std::vector<FieldInfo>& fields = record.info()->fields;
  const size_t past_known =
      fields.empty() ? flatbuffers::FieldIndexToOffset(0) : fields.back().slot + sizeof(uint16_t);
  const Bytes slots(vtable, load<uint16_t>(vtable));
  return slots.size() > past_known && !all_zero(slots.subspan(past_known));
}

AnyOffset copy_vector(Builder& builder, Bytes bytes, size_t element_size, size_t alignment) {
  require_room(builder, bytes.size());
  const size_t count = bytes.size() / element_size;
  builder.ForceVectorAlignment(count, element_size, alignment);
  uint8_t* content = nullptr;
  const AnyOffset vector(builder.CreateUninitializedVector(count, element_size, &content));
  std::ranges::copy(bytes, content);
  return vector;
}

// NOLINTNEXTLINE(misc-no-recursion)
AnyOffset copy_table(Builder& builder, const Record& record,
                     std::span<const Options::Change> changes) {
  if (!record.known()) return {};
  struct Slot {
    flatbuffers::voffset_t slot;
    AnyOffset child;
    std::vector<uint8_t> scalar;
  };
  std::vector<Slot> slots;
  for (const Field& field : record) {
    const FieldInfo& info = field.info();
    const auto change = std::ranges::find(changes, &info, &Options::Change::field);
    if (change == changes.end() && !field.present()) continue;
    if (!info.holds_numbers()) {
      slots.push_back({info.slot, copy_children(builder, field), {}});
      continue;
    }
    const std::vector<uint8_t> changed =
        change == changes.end() ? std::vector<uint8_t>() : encoded(*change);
    const Bytes bytes = change == changes.end() ? field.bytes() : changed;
    const size_t alignment = info.is_blob() ? kDataAlignment : info.element_size();
    if (info.is_vector)
      slots.push_back({info.slot, copy_vector(builder, bytes, info.element_size(), alignment), {}});
    if (!info.is_vector) slots.push_back({info.slot, {}, {bytes.begin(), bytes.end()}});
  }
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (const auto& [slot, child, scalar] : slots) {
    scalar.empty() ? builder.AddOffset(slot, child) : add_scalar(builder, slot, scalar);
  }
  return builder.EndTable(start);
}

}  // namespace tfa
