#include "answers/size.h"

#include "describe/json_values.h"
#include "report/json/answers.h"
#include "report/json/bundle.h"

namespace tfa {
namespace {

void write_savings(JsonWriter& json, const Size::Savings& savings) {
  const auto write = [&](std::string_view name, const Size::Saving& saving) {
    json.key(name).object([&] {
      json.field("bytes", saving.bytes);
      json.field("count", saving.count);
    });
  };
  json.key("savings").object([&] {
    write("float_constants", savings.float_constants);
    write("unused_buffers", savings.unused_buffers);
    write("duplicate_buffers", savings.duplicate_buffers);
    write("all_zero_buffers", savings.all_zero_buffers);
    write("zero_points", savings.zero_points);
    write("long_names", savings.long_names);
  });
}

// `shares` are pairs of a name and its bytes.
template <typename Shares>
void write_byte_shares(JsonWriter& json, std::string_view key, const Shares& shares) {
  json.objects(shares, [&](const auto& share) {
    const auto& [name, bytes] = share;
    json.field(key, name);
    json.field("bytes", bytes);
  });
}

void write_constant(JsonWriter& json, const Model& model, const Size::Constant& constant) {
  write_tensor_fields(json, model, constant.subgraph, constant.tensor);
  json.field("bytes", constant.bytes);
}

void write_like_tensors(JsonWriter& json, const Model& model, const LikeTensors& group) {
  write_constant(json, model, group.first);
  json.field("count", group.count);
  json.field("common_name", group.name);
}

}  // namespace

void write_answer(JsonWriter& json, const SizeAnswer& answer) {
  const Model& model = answer.model;
  const Size& size = answer.size;
  json.object([&] {
    json.field("total_bytes", model.bytes().size());
    json.key("parts").object([&] {
      for (const Size::Part& part : size.parts) json.field(part.label, part.bytes);
    });
    write_byte_shares(json.key("by_type"), "type", answer.by_type);
    write_byte_shares(json.key("by_scope"), "scope", answer.by_scope);
    json.key("largest_tensors").objects(answer.largest_tensors, [&](const Size::Constant& each) {
      write_constant(json, model, each);
    });
    json.key("largest_groups").objects(answer.largest_groups, [&](const LikeTensors& each) {
      write_like_tensors(json, model, each);
    });
    write_savings(json, size.savings);
    json.field("sampled_bytes", size.sampled_bytes);
    json.field("external_tensors", size.external_tensors);
  });
}

void write_answer(JsonWriter& json, const BundleSize& answer) {
  const Bundle& bundle = answer.members.bundle;
  if (!bundle.is_more_than_a_model()) return write_answer(json, *answer.members.of(*bundle.main()));
  json.object([&] {
    json.field("total_bytes", answer.total_bytes);
    json.key("parts").object([&] {
      for (const auto& [label, bytes] : answer.parts) json.field(label, bytes);
    });
    write_byte_shares(json.key("by_type"), "type", answer.by_type);
    write_byte_shares(json.key("by_scope"), "scope", answer.by_scope);
    json.key("largest_tensors").objects(answer.largest_tensors, [&](const BundleSize::Ranked& row) {
      write_constant(json, answer.members.of(*row.member)->model, row.tensors.first);
      json.field("member", row.member->name);
    });
    json.key("largest_groups").objects(answer.largest_groups, [&](const BundleSize::Ranked& row) {
      write_like_tensors(json, answer.members.of(*row.member)->model, row.tensors);
      json.field("member", row.member->name);
    });
    write_savings(json, answer.savings);
    json.field("sampled_bytes", answer.sampled_bytes);
    json.field("external_tensors", answer.external_tensors);
    write_members(json, answer.members, "size");
  });
}

}  // namespace tfa
