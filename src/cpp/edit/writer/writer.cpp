#include "edit/writer/writer.h"

#include <map>

#include "analysis/compiled/programs.h"
#include "edit/writer/indexed_metadata.h"
#include "edit/writer/table_copy.h"
#include "edit/writer/tail.h"
#include "model/metadata.h"

namespace tfa {
namespace {

using flatbuffers::Offset;

constexpr uint64_t kLargestCopied = 4096;

template <typename T>
Offset<T> as(Offset<void> offset) {
  return Offset<T>(offset.o);
}

class ModelWriter {
 public:
  explicit ModelWriter(const Plan& plan) : plan_(plan), attachments_(plan) {}

  Region write() && {
    const fb::Model& raw = plan_.source->raw();
    const auto codes = each(plan_.codes, [&](const PlannedCode& code) { return write_code(code); });
    const auto graphs =
        each(plan_.graphs, [&](const PlannedGraph& graph) { return write_graph(graph); });
    const auto buffers = each(attachments_.buffers,
                              [&](const PlannedBuffer& buffer) { return write_buffer(buffer); });
    const auto metadata = each(attachments_.metadata, [&](const PlannedMetadata& entry) {
      return fb::CreateMetadata(builder_, text(entry.name), entry.buffer);
    });
    const auto signatures =
        each(plan_.signatures, [&](const PlannedSignature& one) { return write_signature(one); });
    const auto description = text(view(raw.description()));
    const auto listed = unless_empty(attachments_.listed_buffers);
    fb::FinishModelBuffer(
        builder_, fb::CreateModel(builder_, raw.version(), codes, graphs, description, buffers,
                                  listed, metadata, signatures));
    return std::move(tail_).behind(builder_, plan_);
  }

 private:
  template <typename Items, typename Write>
  auto each(const Items& items, const Write& write)
      -> Offset<flatbuffers::Vector<decltype(write(items[0]))>> {
    std::vector<decltype(write(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(write(item));
    require_room(builder_, offsets.size() * sizeof(flatbuffers::uoffset_t));
    return builder_.CreateVector(offsets);
  }

  // Null for a text that the model did not have.
  Offset<flatbuffers::String> text(std::string_view content) {
    require_room(builder_, content.size());
    return content.data() == nullptr ? 0 : builder_.CreateString(content.data(), content.size());
  }

  Offset<flatbuffers::Vector<int32_t>> unless_empty(const Sizes& values) {
    return values.empty() ? 0 : builder_.CreateVector(values);
  }

  template <typename T>
  Offset<flatbuffers::Vector<T>> numbers(Values<T> values) {
    if (!values.present()) return 0;
    return as<flatbuffers::Vector<T>>(copy_vector(builder_, values.bytes(), sizeof(T), sizeof(T)));
  }

  Offset<flatbuffers::Vector<uint8_t>> blob(Bytes bytes) {
    return as<flatbuffers::Vector<uint8_t>>(copy_vector(builder_, bytes, 1, kDataAlignment));
  }

  // `written` is the copy of `bytes`, in which `reference` was found.
  void point_to_program(Offset<flatbuffers::Vector<uint8_t>> written, Bytes bytes,
                        const ProgramReference& reference, Tail::Form form) {
    if (reference.program.empty()) return;
    const auto within = static_cast<size_t>(reference.offset_field.data() - bytes.data());
    tail_.add_program({written.o - sizeof(uint32_t) - within, reference.offset_field.size(), form},
                      reference.program);
  }

  // For the field that was added last.
  void point_to(Region content, Tail::Form form) {
    const size_t width = form == Tail::Form::kVector ? sizeof(uint32_t) : sizeof(uint64_t);
    tail_.add({builder_.GetSize(), width, form}, std::move(content));
  }

  template <typename Table>
  Offset<Table> copy(const Table* table, std::string_view name) {
    return table == nullptr
               ? 0
               : as<Table>(copy_table(builder_, Record(&model_schema().table(name), table)));
  }

  // Runtimes before 2.4 read only the old field.
  Offset<fb::OperatorCode> write_code(const PlannedCode& code) {
    const auto old_field = static_cast<int8_t>(
        std::clamp(code.builtin, static_cast<Op>(INT8_MIN), Op::PLACEHOLDER_FOR_GREATER_OP_CODES));
    return fb::CreateOperatorCode(builder_, old_field, text(code.custom_name), code.version,
                                  code.builtin);
  }

  Offset<fb::QuantizationParameters> write_quantization(const PlannedTensor& tensor) {
    if (const std::optional<Scales>& own = tensor.new_scales) {
      if (own->scales.empty()) return 0;
      const auto scales = builder_.CreateVector(own->scales);
      const auto zero_points = builder_.CreateVector(own->zero_points);
      return fb::CreateQuantizationParameters(builder_, 0, 0, scales, zero_points,
                                              fb::QuantizationDetails::NONE, 0, own->axis);
    }
    if (tensor.quantization == nullptr) return 0;
    const Quantization stored(tensor.quantization);
    static const TableInfo& info = model_schema().table("QuantizationParameters");
    static const FieldInfo& details_field = *info.find("details");
    const Record details = Field(details_field, untyped(*tensor.quantization)).record();
    std::vector<Options::Change> changes;
    if (stored.has_blocks()) {
      changes.push_back(
          {details.info()->find("scales"), {static_cast<double>(tensor.block_scales)}});
      changes.push_back(
          {details.info()->find("zero_points"), {static_cast<double>(tensor.block_zero_points)}});
    }
    const Offset<void> copied = copy_table(builder_, details, changes);
    const auto min = numbers(stored.min());
    const auto max = numbers(stored.max());
    const auto scales = numbers(stored.scales());
    const auto zero_points = numbers(stored.zero_points());
    return fb::CreateQuantizationParameters(builder_, min, max, scales, zero_points,
                                            tensor.quantization->details_type(), copied,
                                            stored.axis());
  }

  Offset<fb::Tensor> write_tensor(const PlannedTensor& tensor) {
    const fb::Tensor& source = or_empty(tensor.source);
    // Some tools tell an absent shape from an empty one.
    const bool lacks_shape =
        tensor.shape.empty() && tensor.source != nullptr && source.shape() == nullptr;
    const auto shape = lacks_shape ? 0 : builder_.CreateVector(tensor.shape);
    const auto name = tensor.name.empty() && source.name() == nullptr ? 0 : text(tensor.name);
    const auto quantization = write_quantization(tensor);
    const auto sparsity = copy(tensor.sparsity, "SparsityParameters");
    const auto signature = unless_empty(tensor.signature);
    const Tables<fb::VariantSubType> kinds(source.variant_tensors());
    const auto variants = kinds.empty() ? 0 : each(kinds, [&](const fb::VariantSubType& kind) {
      return copy(&kind, "VariantSubType");
    });
    return fb::CreateTensor(builder_, shape, tensor.type, tensor.buffer, name, quantization,
                            tensor.is_variable, sparsity, signature, tensor.has_rank, variants);
  }

  Offset<fb::Operator> write_op(const PlannedOp& op) {
    const fb::Operator& source = or_empty(op.source);
    const auto inputs = builder_.CreateVector(op.inputs);
    const auto outputs = builder_.CreateVector(op.outputs);
    const auto intermediates = unless_empty(op.intermediates);
    const auto mutating = op.inputs.size() == view(source.inputs()).size()
                              ? numbers(view(source.mutating_variable_inputs()))
                              : 0;
    // Runtimes fill in zeros for a missing table, and the schema's defaults for an empty one.
    const bool lacks_options =
        op.source != nullptr && op.options.changes.empty() &&
        &op.options.stored.table() == &empty_table<flatbuffers::Table>() &&
        plan_.codes[op.code].builtin == plan_.source->op_code(source.opcode_index()).builtin;
    const OptionsTag tag = lacks_options ? 0 : op.options.tag;
    const Offset<void> options =
        lacks_options ? 0 : copy_table(builder_, op.options.stored, op.options.changes);
    const bool is_dispatch = plan_.codes[op.code].custom_name == kDispatchOp;
    const bool is_by_offset = !is_dispatch && op.source != nullptr &&
                              view(source.custom_options()).empty() && !op.custom_options.empty();
    const Bytes bytes = is_by_offset ? Bytes() : op.custom_options.read();
    const auto custom = op.custom_options.file() == nullptr || is_by_offset ? 0 : blob(bytes);
    if (is_dispatch)
      point_to_program(custom, bytes, program_in_options(*plan_.source, bytes),
                       Tail::Form::kNumber);
    fb::OperatorBuilder table(builder_);
    if (is_by_offset) {
      table.add_large_custom_options_size(op.custom_options.size());
      table.add_large_custom_options_offset(1);
      point_to(region_of(op.custom_options), Tail::Form::kNumber);
    }
    table.add_opcode_index(op.code);
    table.add_inputs(inputs);
    table.add_outputs(outputs);
    table.add_intermediates(intermediates);
    table.add_mutating_variable_inputs(mutating);
    table.add_custom_options(custom);
    table.add_debug_metadata_index(op.debug_index);
    if (tag < kSecondUnion) {
      table.add_builtin_options(options);
      table.add_builtin_options_type(static_cast<fb::BuiltinOptions>(tag));
    } else {
      table.add_builtin_options_2(options);
      table.add_builtin_options_2_type(static_cast<fb::BuiltinOptions2>(tag - kSecondUnion));
    }
    table.add_custom_options_format(source.custom_options_format());
    return table.Finish();
  }

  Offset<fb::SubGraph> write_graph(const PlannedGraph& graph) {
    const auto tensors =
        each(graph.tensors, [&](const PlannedTensor& one) { return write_tensor(one); });
    const auto ops = each(graph.ops, [&](const PlannedOp& op) { return write_op(op); });
    const auto inputs = builder_.CreateVector(graph.inputs);
    const auto outputs = builder_.CreateVector(graph.outputs);
    return fb::CreateSubGraph(builder_, tensors, inputs, outputs, ops, text(graph.name),
                              or_empty(graph.source).debug_metadata_index());
  }

  Offset<fb::Buffer> write_buffer(const PlannedBuffer& buffer) {
    // A sparse constant with no values differs from a tensor with no data.
    if (!buffer.made && buffer.stored.file() == nullptr) return fb::CreateBuffer(builder_);
    const bool names_program =
        !buffer.made && byte_code_ != nullptr && buffer.stored.place() == byte_code_->data.place();
    if (names_program || buffer.size() <= (buffer.is_by_offset ? 0 : kLargestCopied)) {
      const Bytes bytes = buffer.made ? Bytes(*buffer.made) : buffer.stored.read();
      auto& copied = copies_[{bytes.data(), bytes.size()}];
      if (copied.IsNull()) copied = blob(bytes);
      if (names_program)
        point_to_program(copied, bytes, program_in_metadata(*plan_.source, bytes),
                         Tail::Form::kDigits);
      return fb::CreateBuffer(builder_, copied);
    }
    const Region content = buffer.made ? region_of(buffer.made) : region_of(buffer.stored);
    const flatbuffers::uoffset_t start = builder_.StartTable();
    if (buffer.is_by_offset) {
      builder_.AddElement<uint64_t>(fb::Buffer::VT_SIZE, buffer.size());
      builder_.AddElement<uint64_t>(fb::Buffer::VT_OFFSET, 0);
    } else {
      builder_.AddElement<uint32_t>(fb::Buffer::VT_DATA, 0);
    }
    point_to(content, buffer.is_by_offset ? Tail::Form::kNumber : Tail::Form::kVector);
    return builder_.EndTable(start);
  }

  Offset<fb::SignatureDef> write_signature(const PlannedSignature& signature) {
    const auto write_port = [&](const auto& port) {
      return fb::CreateTensorMap(builder_, text(port.first), static_cast<uint32_t>(port.second));
    };
    const auto inputs = each(signature.inputs, write_port);
    const auto outputs = each(signature.outputs, write_port);
    return fb::CreateSignatureDef(builder_, inputs, outputs, text(signature.key), signature.graph);
  }

  const Plan& plan_;
  Attachments attachments_;
  const Buffer* byte_code_ = plan_.source->metadata_buffer(kByteCodeMetadata);
  Builder builder_;
  Tail tail_;
  std::map<std::pair<const uint8_t*, size_t>, Offset<flatbuffers::Vector<uint8_t>>> copies_;
};

}  // namespace

Region write_model(const Plan& plan) { return ModelWriter(plan).write(); }

}  // namespace tfa
