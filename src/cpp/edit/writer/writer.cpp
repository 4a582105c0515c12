#include "edit/writer/writer.h"

#include <map>

#include "edit/writer/pieces.h"
#include "edit/writer/table_copy.h"
#include "model/table_fetcher.h"

namespace tfa {
namespace {

using flatbuffers::Offset;

constexpr uint64_t kDataAlignment = 16;     // the schema's
constexpr uint64_t kWeightsAlignment = 64;  // what LiteRT gives its own tensors
constexpr uint64_t kLargestCopied = 4096;

template <typename T>
Offset<T> as(Offset<void> offset) {
  return Offset<T>(offset.o);
}

class ModelWriter {
 public:
  explicit ModelWriter(const Plan& plan) : plan_(plan) {}

  Region write() && {
    const fb::Model& raw = plan_.source->raw();
    const auto codes = each(plan_.codes, [&](const PlannedCode& code) { return write_code(code); });
    const auto graphs =
        each(plan_.graphs, [&](const PlannedGraph& graph) { return write_graph(graph); });
    const auto buffers =
        each(plan_.buffers, [&](const PlannedBuffer& buffer) { return write_buffer(buffer); });
    const auto metadata = each(plan_.metadata, [&](const PlannedMetadata& entry) {
      return fb::CreateMetadata(builder_, text(entry.name), entry.buffer);
    });
    const auto signatures =
        each(plan_.signatures, [&](const PlannedSignature& one) { return write_signature(one); });
    const auto description = text(view(raw.description()));
    fb::FinishModelBuffer(builder_, fb::CreateModel(builder_, raw.version(), codes, graphs,
                                                    description, buffers, 0, metadata, signatures));
    return with_tail();
  }

 private:
  // Bytes that follow the tables, and the field of a table that is to point at them.
  struct Deferred {
    flatbuffers::uoffset_t table;
    flatbuffers::voffset_t slot;
    bool is_by_offset;
    Region content;
  };

  template <typename Items, typename Write>
  auto each(const Items& items, const Write& write)
      -> Offset<flatbuffers::Vector<decltype(write(items[0]))>> {
    std::vector<decltype(write(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(write(item));
    return builder_.CreateVector(offsets);
  }

  // Null for a text that the model did not have.
  Offset<flatbuffers::String> text(std::string_view content) {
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

  template <typename Table>
  Offset<Table> copy(const Table* table, std::string_view name) {
    return table == nullptr
               ? 0
               : as<Table>(copy_table(builder_, Record(&model_schema().table(name), table)));
  }

  // Runtimes before 2.4 read only the old field.
  Offset<fb::OperatorCode> write_code(const PlannedCode& code) {
    const auto old_field =
        static_cast<int8_t>(std::min(code.builtin, Op::PLACEHOLDER_FOR_GREATER_OP_CODES));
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
    const auto name = text(tensor.name);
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
    const auto mutating = numbers(view(source.mutating_variable_inputs()));
    const Offset<void> options = copy_table(builder_, op.options.stored, op.options.changes);
    const bool is_by_offset =
        source.custom_options() == nullptr && !op.custom_options.empty() && op.source != nullptr;
    const auto custom =
        op.custom_options.file() == nullptr || is_by_offset ? 0 : blob(op.custom_options.read());
    fb::OperatorBuilder table(builder_);
    if (is_by_offset) {
      table.add_large_custom_options_offset(1);
      table.add_large_custom_options_size(op.custom_options.size());
    }
    table.add_opcode_index(op.code);
    table.add_inputs(inputs);
    table.add_outputs(outputs);
    table.add_intermediates(intermediates);
    table.add_mutating_variable_inputs(mutating);
    table.add_custom_options(custom);
    table.add_debug_metadata_index(op.debug_index);
    if (op.options.tag < kSecondUnion) {
      table.add_builtin_options(options);
      table.add_builtin_options_type(static_cast<fb::BuiltinOptions>(op.options.tag));
    } else {
      table.add_builtin_options_2(options);
      table.add_builtin_options_2_type(
          static_cast<fb::BuiltinOptions2>(op.options.tag - kSecondUnion));
    }
    table.add_custom_options_format(source.custom_options_format());
    const Offset<fb::Operator> written = table.Finish();
    if (is_by_offset)
      deferred_.push_back({written.o, fb::Operator::VT_LARGE_CUSTOM_OPTIONS_OFFSET, true,
                           region_of(op.custom_options)});
    return written;
  }

  Offset<fb::SubGraph> write_graph(const PlannedGraph& graph) {
    const auto tensors =
        each(graph.tensors, [&](const PlannedTensor& one) { return write_tensor(one); });
    const auto ops = each(graph.ops, [&](const PlannedOp& op) { return write_op(op); });
    const auto inputs = builder_.CreateVector(graph.inputs);
    const auto outputs = builder_.CreateVector(graph.outputs);
    return fb::CreateSubGraph(builder_, tensors, inputs, outputs, ops, text(graph.name),
                              graph.source->debug_metadata_index());
  }

  Offset<fb::Buffer> write_buffer(const PlannedBuffer& buffer) {
    if (buffer.size() == 0) return fb::CreateBuffer(builder_);
    if (!buffer.is_by_offset && buffer.size() <= kLargestCopied) {
      return fb::CreateBuffer(builder_,
                              blob(buffer.made ? Bytes(*buffer.made) : buffer.stored.read()));
    }
    const flatbuffers::voffset_t slot =
        buffer.is_by_offset ? fb::Buffer::VT_OFFSET : fb::Buffer::VT_DATA;
    const flatbuffers::uoffset_t start = builder_.StartTable();
    if (buffer.is_by_offset) {
      builder_.AddElement<uint64_t>(fb::Buffer::VT_SIZE, buffer.size());
      builder_.AddElement<uint64_t>(slot, 0);
    } else {
      builder_.AddElement<uint32_t>(slot, 0);
    }
    const flatbuffers::uoffset_t table = builder_.EndTable(start);
    deferred_.push_back({table, slot, buffer.is_by_offset,
                         buffer.made ? region_of(buffer.made) : region_of(buffer.stored)});
    return table;
  }

  Offset<fb::SignatureDef> write_signature(const PlannedSignature& signature) {
    const auto write_port = [&](const auto& port) {
      return fb::CreateTensorMap(builder_, text(port.first), static_cast<uint32_t>(port.second));
    };
    const auto inputs = each(signature.inputs, write_port);
    const auto outputs = each(signature.outputs, write_port);
    return fb::CreateSignatureDef(builder_, inputs, outputs, text(signature.key), signature.graph);
  }

  // Places the deferred bytes behind the tables, each range once, and points their fields at them.
  Region with_tail() {
    const auto head = std::make_shared<std::vector<uint8_t>>(
        builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize());
    std::vector<Piece> pieces{{0, region_of(head)}};
    std::map<std::tuple<const Reader*, uint64_t, uint64_t, bool>, uint64_t> placed;
    uint64_t end = head->size();
    std::ranges::stable_sort(deferred_, {}, &Deferred::is_by_offset);
    for (const auto& [table, slot, is_by_offset, content] : deferred_) {
      const auto [known, is_new] =
          placed.try_emplace({content.reader.get(), content.offset, content.size, is_by_offset});
      const uint64_t length_bytes = is_by_offset ? 0 : sizeof(uint32_t);
      if (is_new) {
        known->second =
            (end + length_bytes + kWeightsAlignment - 1) / kWeightsAlignment * kWeightsAlignment;
        end = known->second + content.size;
        if (!is_by_offset && end > kLargestFlatBuffer)
          refuse("would have more than 2 GiB inside its FlatBuffer, which is the format's limit.");
        const std::vector length{static_cast<uint32_t>(content.size)};
        if (!is_by_offset)
          pieces.push_back(
              {known->second - length_bytes,
               region_of(std::make_shared<std::vector<uint8_t>>(bytes_of_values(length)))});
        pieces.push_back({known->second, content});
      }
      auto* owner = reinterpret_cast<flatbuffers::Table*>(head->data() + head->size() - table);
      uint8_t* field = owner->GetAddressOf(slot);
      const uint64_t value =
          is_by_offset ? known->second
                       : known->second - length_bytes - static_cast<uint64_t>(field - head->data());
      std::memcpy(field, &value, is_by_offset ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    return joined(std::move(pieces));
  }

  const Plan& plan_;
  Builder builder_;
  std::vector<Deferred> deferred_;
};

}  // namespace

Region write_model(const Plan& plan) { return ModelWriter(plan).write(); }

}  // namespace tfa
