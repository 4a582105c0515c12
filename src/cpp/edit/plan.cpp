#include "edit/plan.h"

#include <algorithm>

#include "base/limits.h"

namespace tfa {
namespace {

PlannedTensor planned(const Tensor& tensor, uint32_t first_buffer) {
  const fb::Tensor& raw = tensor.raw();
  const Quantization::Blocks blocks = tensor.quantization().blocks();
  // External weights become the model's own.
  const bool is_external = tensor.buffer().storage == Buffer::Storage::kExternal;
  const uint32_t owner = tensor.buffer().owner == 0 ? first_buffer : tensor.buffer().owner;
  return {.name = std::string(tensor.name()),
          .type = raw.type(),
          .shape = sizes_of(view(raw.shape())),
          .signature = sizes_of(view(raw.shape_signature())),
          .buffer = is_external ? owner : raw.buffer(),
          .has_rank = raw.has_rank(),
          .is_variable = raw.is_variable(),
          .quantization = raw.quantization(),
          .block_scales = blocks.scales,
          .block_zero_points = blocks.zero_points,
          .sparsity = raw.sparsity(),
          .source = &raw};
}

PlannedOp planned(const Model& model, const Operator& op) {
  return {.code = op.raw().opcode_index(),
          .inputs = sizes_of(op.inputs()),
          .outputs = sizes_of(op.outputs()),
          .intermediates = sizes_of(op.intermediates()),
          .options = Options(op.shown_tag(), op.shown_options()),
          .custom_options = model.custom_options_range(op),
          .debug_index = op.raw().debug_metadata_index(),
          .source = &op.raw()};
}

PlannedSignature::Ports planned(Tables<fb::TensorMap> maps) {
  PlannedSignature::Ports ports;
  for (const fb::TensorMap& map : maps) ports.emplace_back(view(map.name()), map.tensor_index());
  return ports;
}

}  // namespace

void refuse(const std::string& clause) { throw ModelError(clause); }

Options& Options::change(std::string_view field, std::vector<double> values) {
  const FieldInfo* info = stored.known() ? stored.info()->find(field) : nullptr;
  if (info == nullptr) throw std::logic_error("these options have no such field");
  std::erase_if(changes, [&](const Change& each) { return each.field == info; });
  changes.push_back({info, std::move(values)});
  return *this;
}

std::vector<double> Options::get(const FieldInfo& field) const {
  const auto changed = std::ranges::find(changes, &field, &Change::field);
  if (changed != changes.end()) return changed->values;
  const Field own(field, stored.table());
  std::vector<double> values(own.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = field.is_real() ? own.real(i) : static_cast<double>(own.integer(i));
  return values;
}

Plan::Plan(const Model& model) : source(&model) {
  for (const fb::OperatorCode& raw : tables(model.raw().operator_codes())) {
    codes.push_back({model.op_code(codes.size()).builtin, raw.version(), view(raw.custom_code())});
  }
  for (const Buffer& buffer : model.buffers()) {
    const bool is_outside =
        buffer.storage == Buffer::Storage::kOffset || buffer.storage == Buffer::Storage::kExternal;
    buffers.push_back({.stored = buffer.data, .is_by_offset = is_outside});
  }
  if (buffers.empty()) buffers.emplace_back();
  // To a tensor the first buffer means no data, whatever it holds. So what it holds moves.
  const auto first_buffer = static_cast<uint32_t>(buffers[0].size() == 0 ? 0 : buffers.size());
  if (first_buffer != 0) buffers.push_back(std::exchange(buffers[0], {}));
  for (const Subgraph& graph : model.subgraphs()) {
    PlannedGraph own{graph.name(), {}, {}, sizes_of(graph.inputs()), sizes_of(graph.outputs()),
                     &graph.raw()};
    own.tensors.reserve(graph.tensor_count());
    own.ops.reserve(graph.op_count());
    for (size_t i = 0; i < graph.tensor_count(); ++i)
      own.tensors.push_back(planned(graph.tensor(i), first_buffer));
    for (size_t i = 0; i < graph.op_count(); ++i) own.ops.push_back(planned(model, graph.op(i)));
    graphs.push_back(std::move(own));
  }
  for (const fb::SignatureDef& each : model.signatures()) {
    signatures.push_back({view(each.signature_key()), each.subgraph_index(),
                          planned(tables(each.inputs())), planned(tables(each.outputs()))});
  }
  for (const fb::Metadata& entry : model.metadata()) {
    metadata.push_back({view(entry.name()), entry.buffer() == 0 ? first_buffer : entry.buffer()});
  }
}

uint32_t Plan::code_for(const PlannedCode& code) {
  const auto position = static_cast<uint32_t>(std::ranges::find(codes, code) - codes.begin());
  if (position == codes.size()) codes.push_back(code);
  return position;
}

uint32_t Plan::add_buffer(std::vector<uint8_t> bytes) {
  buffers.push_back({.made = std::make_shared<const std::vector<uint8_t>>(std::move(bytes))});
  return static_cast<uint32_t>(buffers.size() - 1);
}

}  // namespace tfa
