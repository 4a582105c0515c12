#include "model/compression.h"

#include <algorithm>

#include "base/text.h"
#include "compression_metadata_bfbs_generated.h"
#include "compression_metadata_generated.h"
#include "model/model.h"
#include "schema/nested.h"

namespace tfa {
namespace {

using CompressionState = Compression::State;

constexpr uint8_t kWidestIndex = 7;
constexpr size_t kAxisOfOneTable = 15;

// What an ancillary tensor starts with. The tables follow.
struct DecodeHeader {
  enum class Method : uint8_t { kLut, kHuffman, kPruning };

  Method method;
  uint8_t version;
  uint8_t unused[2];
  uint8_t lut_version;
  uint8_t axis_and_bits;  // older writers leave the axis 0
  uint8_t table_length;
  uint8_t reserved[9];
};

Compression failed(Compression compression, CompressionState state, std::string_view problem) {
  compression.state = state;
  compression.problem = problem;
  return compression;
}

// The axis that has a table for each index; kAxisOfOneTable if there is none.
size_t axis_of_scales(const Tensor& tensor) {
  const Quantization quantization = tensor.quantization();
  return quantization.scales().size() > 1 ? static_cast<uint32_t>(quantization.axis())
                                          : kAxisOfOneTable;
}

uint64_t tables_along(const Tensor& tensor, size_t axis) {
  return axis == kAxisOfOneTable ? 1 : static_cast<uint32_t>(tensor.shape().at_or(axis, 1));
}

uint64_t values_in(FileRange tables, Type type) {
  const size_t width = type_facts(type).bits / 8;
  return width == 0 ? 0 : tables.size() / width;
}

// Completes a table whose bytes, width and length are known.
Compression checked_lut(Compression lut, const Tensor& tensor, size_t axis) {
  const auto damaged = [&](std::string_view why) {
    return failed(lut, CompressionState::kDamaged, why);
  };
  constexpr Type kTypes[] = {Type::BOOL,  Type::FLOAT32, Type::INT8,
                             Type::INT16, Type::INT32,   Type::INT64};
  if (std::ranges::count(kTypes, tensor.type()) == 0) {
    return damaged("it is compressed, and TFLite Micro has no tables of its type");
  }
  if (tensor.sparsity() != nullptr) return damaged("it is both compressed and sparse");
  if (lut.bits == 0 || lut.bits > kWidestIndex) {
    return damaged("its table indices are not 1 to 7 bits wide");
  }
  if (axis != kAxisOfOneTable &&
      (axis >= tensor.rank() || (axis != 0 && axis + 1 != tensor.rank()))) {
    return damaged("its tables are along an axis that is neither its first nor its last");
  }
  lut.table_count = std::max<uint64_t>(tables_along(tensor, axis), 1);
  if (lut.table_count == 1 || axis == 0) lut.run = tensor.elements() / lut.table_count;
  if (lut.table_length == 0 ||
      lut.table_length > values_in(lut.tables, tensor.type()) / lut.table_count) {
    return damaged("its table of values is cut short");
  }
  if (tensor.elements() > uint64_t{lut.indices.size()} * 8 / lut.bits) {
    return damaged("it has fewer table indices than values");
  }
  lut.state = CompressionState::kLut;
  return lut;
}

Compression of_decode(const Tensor& encoded, const Tensor& ancillary, const Tensor& output) {
  using enum Compression::State;
  Compression lut;
  lut.indices = encoded.data();
  lut.tables = ancillary.data();
  if (!encoded.is_constant() || !ancillary.is_constant()) {
    return failed(lut, kDamaged, "TFLM_DECODE makes it from inputs that are not constants");
  }
  if (encoded.data().empty() || ancillary.data().empty()) {
    return failed(lut, kUnread, "its compressed data is not in this file");
  }
  if (lut.tables.size() < sizeof(DecodeHeader)) {
    return failed(lut, kDamaged, "the header of its compressed data is cut short");
  }
  const auto header = load<DecodeHeader>(lut.tables.first(sizeof(DecodeHeader)).read().data());
  if (header.version == 1 && header.method == DecodeHeader::Method::kHuffman) {
    return failed(lut, kUnread, "it is compressed by Huffman coding, which we do not read");
  }
  if (header.version == 1 && header.method == DecodeHeader::Method::kPruning) {
    return failed(lut, kUnread, "it is compressed by pruning, which we do not read");
  }
  if (header.version != 1 || header.method != DecodeHeader::Method::kLut ||
      header.lut_version != 1) {
    return failed(lut, kUnread, "it is compressed by a method or version that we do not know");
  }
  lut.tables = lut.tables.subspan(sizeof(DecodeHeader));
  lut.bits = header.axis_and_bits & kWidestIndex;
  lut.table_length = header.table_length;

  // An axis of 0 may mean that none was written, so there the number of tables decides.
  const size_t scaled = axis_of_scales(output);
  const auto fills_tables = [&](size_t axis) {
    return values_in(lut.tables, output.type()) == tables_along(output, axis) * lut.table_length;
  };
  size_t axis = header.axis_and_bits >> 4;
  if (axis == 0 && (fills_tables(scaled) || !fills_tables(0))) axis = scaled;
  lut.defies_scales =
      axis != scaled && (tables_along(output, axis) > 1 || tables_along(output, scaled) > 1);
  return checked_lut(lut, output, axis);
}

Compression of_entry(const Model& model, const lut::Entry& entry, const Tensor& tensor) {
  Compression lut;
  lut.is_legacy = true;
  lut.bits = entry.index_bitwidth();
  lut.indices = tensor.data();
  lut.tables = model.buffer(entry.value_buffer()).data;
  const size_t axis = axis_of_scales(tensor);
  const uint64_t count = std::max<uint64_t>(tables_along(tensor, axis), 1);
  lut.table_length = values_in(lut.tables, tensor.type()) / count;
  if (count > 1 && lut.table_length > UINT8_MAX) {
    return failed(lut, CompressionState::kDamaged, "its tables are too long for TFLite Micro");
  }
  return checked_lut(lut, tensor, axis);
}

class CompressionFinder {
 public:
  CompressionFinder(const Model& model, Compressions& found) : model_(model), found_(found) {}

  void read_ops(const Subgraph& graph) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const Operator op = graph.op(i);
      if (!op.code().is_custom() || op.code().name != kDecodeOp) continue;
      for (size_t k = 0; k < op.outputs().size(); ++k) {
        const Tensor output = graph.output(op, k);
        if (!output.exists()) continue;
        at(graph, op.output(k)) =
            of_decode(graph.input(op, 2 * k), graph.input(op, (2 * k) + 1), output);
        mark(graph, op.input(2 * k), CompressionState::kEncoded, op.output(k));
        mark(graph, op.input((2 * k) + 1), CompressionState::kAncillary, op.output(k));
      }
    }
  }

  void read_metadata(Bytes bytes) {
    static const Schema schema(lut::CompressionMetadataBinarySchema::data());
    const Nested nested(bytes, schema.table("CompressionMetadata"));
    if (!nested.problem().empty()) return fault(nested.problem());
    const auto& root = nested.as<lut::CompressionMetadata>();
    if (root.schema_version() > 1) {
      return fault("it has version ", root.schema_version(), ", and TFLite Micro reads only 1");
    }
    const auto graphs = tables(root.subgraphs());
    if (graphs.empty()) fault("it lists no subgraph");
    for (size_t i = 0; i < graphs.size(); ++i) {
      if (!model_.has_subgraph(i)) return fault("it lists more subgraphs than the model has");
      read_entries(model_.subgraphs()[i], tables(graphs[i].entries()));
    }
  }

 private:
  void read_entries(const Subgraph& graph, Tables<lut::Entry> entries) {
    if (entries.empty()) {
      fault("it lists no tensor for subgraph ", graph.index(), ", which TFLite Micro refuses");
    }
    for (const lut::Entry& entry : entries) {
      if (!graph.has_tensor(entry.tensor())) {
        fault("it names tensor ", entry.tensor(), ", but subgraph ", graph.index(), " has ",
              graph.tensor_count());
        continue;
      }
      Compression& own = at(graph, entry.tensor());
      own = own.state == CompressionState::kNone
                ? of_entry(model_, entry, graph.tensor(entry.tensor()))
                : failed(own, CompressionState::kDamaged, "it is listed as compressed twice");
    }
  }

  Compression& at(const Subgraph& graph, int32_t tensor) {
    found_.tensors.resize(model_.subgraphs().size());
    found_.tensors[graph.index()].resize(graph.tensor_count());
    return found_.tensors[graph.index()][tensor];
  }

  void mark(const Subgraph& graph, int32_t tensor, CompressionState state, int32_t decoded) {
    if (!graph.tensor(tensor).is_constant()) return;
    Compression& own = at(graph, tensor);
    if (own.state != CompressionState::kNone) return;
    own.state = state;
    own.decoded = decoded;
  }

  template <typename... Parts>
  void fault(const Parts&... part) {
    if (found_.metadata_problem.empty()) found_.metadata_problem = concat(part...);
  }

  const Model& model_;
  Compressions& found_;
};

}  // namespace

Compressions::Compressions(const Model& model) {
  CompressionFinder finder(model, *this);
  const auto decodes = [](const OpCode& code) { return code.name == kDecodeOp; };
  if (std::ranges::any_of(model.op_codes(), decodes)) {
    for (const Subgraph& graph : model.subgraphs()) finder.read_ops(graph);
  }
  const Buffer* metadata = model.metadata_buffer(kCompressionMetadata);
  has_metadata = metadata != nullptr && !metadata->data.empty();
  if (has_metadata) finder.read_metadata(metadata->data.read());
}

}  // namespace tfa
