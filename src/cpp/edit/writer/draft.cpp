#include "edit/writer/draft.h"

#include <algorithm>

#include "base/text.h"

namespace tfa {
// NOLINTBEGIN(misc-no-recursion): no table in our schemas contains itself
namespace {

// Null for a scalar, and for what is absent.
flatbuffers::Offset<void> write_children(Builder& builder, const Draft::Value& value) {
  const FieldInfo& info = *value.info;
  std::vector<flatbuffers::Offset<void>> children;
  children.reserve(value.texts.size() + value.tables.size());
  for (const std::string& text : value.texts)
    children.push_back(builder.CreateString(text).Union());
  for (const Draft& table : value.tables) children.push_back(table.write(builder));
  if (!info.is_vector) return children.empty() ? 0 : children[0];
  if (!value.was_stored && children.empty() && value.bytes.empty()) return 0;
  if (!info.holds_numbers()) return builder.CreateVector(children).Union();
  const size_t size = info.element_size();
  return copy_vector(builder, value.bytes, size, info.is_blob() ? kDataAlignment : size);
}

const EnumInfo::Member& union_member(const FieldInfo& field, std::string_view name) {
  const auto found = std::ranges::find(field.enumeration->members, name, &EnumInfo::Member::name);
  if (found == field.enumeration->members.end()) throw std::logic_error("no such union member");
  return *found;
}

}  // namespace

bool Draft::Value::holds(std::string_view member) const {
  return !tables.empty() && &tables[0].info() == union_member(*info, member).table;
}

Draft& Draft::Value::become(std::string_view member) {
  tables.clear();
  return tables.emplace_back(*union_member(*info, member).table);
}

Draft::Draft(const TableInfo& info) : info_(&info) {
  for (const FieldInfo& field : info.fields) values_.push_back({&field});
}

Draft::Draft(const Record& record) : Draft(*record.info()) {
  is_whole_ = !has_newer_fields(record);
  for (Value& value : values_) {
    const Field field(*value.info, record.table());
    value.was_stored = field.present();
    if (!field.present()) continue;
    if (value.info->holds_numbers()) {
      value.bytes.assign(field.bytes().begin(), field.bytes().end());
      continue;
    }
    for (size_t i = 0; i < field.size(); ++i) {
      if (value.info->is_string()) {
        value.texts.emplace_back(field.string(i));
      } else if (field.record(i).known()) {
        value.tables.emplace_back(field.record(i));
      } else {
        is_whole_ = false;
      }
    }
  }
}

size_t Draft::position_of(std::string_view field) const {
  const FieldInfo* found = info_->find(field);
  if (found == nullptr) throw std::logic_error("this table has no such field");
  return found - info_->fields.data();
}

flatbuffers::Offset<void> Draft::write(Builder& builder) const {
  if (!is_whole_) {
    refuse(concat("cannot be written: its metadata has a ", info_->name,
                  " that is newer than our schema. Use the model from before that was added, and "
                  "add it again afterwards."));
  }
  std::vector<flatbuffers::Offset<void>> children;
  children.reserve(values_.size());
  for (const Value& value : values_) children.push_back(write_children(builder, value));
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (size_t i = 0; i < values_.size(); ++i) {
    const Value& value = values_[i];
    const FieldInfo& field = *value.info;
    builder.AddOffset(field.slot, children[i]);
    if (field.type == reflection::UType) {  // the tag of the union that follows
      for (const Draft& member : values_[i + 1].tables)
        builder.AddElement(field.slot,
                           static_cast<uint8_t>(union_member(field, member.info_->name).value));
    } else if (!field.is_vector && !value.bytes.empty()) {
      add_scalar(builder, field.slot, value.bytes);
    }
  }
  return builder.EndTable(start);
}

// NOLINTEND(misc-no-recursion)
}  // namespace tfa
