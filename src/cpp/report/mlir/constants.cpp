#include <cmath>

#include "base/limits.h"
#include "describe/tensor_text.h"
#include "model/values/elements.h"
#include "report/mlir/context.h"

namespace tfa::mlir {
namespace {

constexpr uint64_t kMostListed = 16;
constexpr std::string_view kElided = "dense_resource<__elided__>";

void write_float(Text& out, Type type, Bytes data, size_t i) {
  const double value = real_at(type, data, i);
  const size_t width = type_facts(type).bits / 8U;
  if (!std::isfinite(value)) {
    out << "0x";
    for (size_t byte = width; byte-- > 0;) out << Hex{data.subspan((i * width) + byte, 1)};
  } else if (type == Type::FLOAT64) {
    out << Real<double>{value};
  } else {
    out << Real<float>{static_cast<float>(value)};
  }
}

void write_element(Text& out, Type type, Bytes data, size_t i) {
  switch (type_facts(type).kind) {
    case TypeKind::kFloat: return write_float(out, type, data, i);
    case TypeKind::kBool: out << std::string_view(data[i] != 0 ? "true" : "false"); break;
    case TypeKind::kUnsigned: out << static_cast<uint64_t>(integer_at(type, data, i)); break;
    case TypeKind::kComplex: {
      const Type part = type == Type::COMPLEX64 ? Type::FLOAT32 : Type::FLOAT64;
      write_float(out << '(', part, data, 2 * i);
      write_float(out << ',', part, data, (2 * i) + 1);
      out << ')';
      break;
    }
    default: out << integer_at(type, data, i);
  }
}

// Nested lists of `count` elements, which is what `shape` holds.
template <typename Write>
void write_nested(Text& out, Ints shape, uint64_t count, Write write) {
  int32_t index[kMaxRank];
  std::fill_n(index, shape.size(), 0);
  size_t lists = shape.size();  // those that start at the next element
  for (uint64_t i = 0; i < count; ++i) {
    if (i != 0) out << ", ";
    for (; lists > 0; --lists) out << '[';
    write(i);
    for (size_t axis = shape.size(); axis-- > 0; ++lists) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
      out << ']';
    }
  }
}

void write_raw(Text& out, Type type, FileRange stored, uint64_t count) {
  const uint8_t bits = type_facts(type).bits;
  out << "\"0x";
  stored.first(packed_bytes(type, count)).for_each_chunk([&](Bytes data) {
    if (bits >= 8) out << Hex{data};
    // MLIR gives each a byte of its own.
    for (uint64_t i = 0; bits < 8 && i < stored_elements(type, data) && count > 0; ++i, --count) {
      out << '0' << "0123456789ABCDEF"[integer_at(type, data, i) & ((1 << bits) - 1)];
    }
    return true;
  });
  out << '"';
}

TFA_INLINE_CALLEES void write_values(Text& out, const Context& context, Type type, FileRange stored,
                                     Ints shape) {
  constexpr size_t kMostStringBytes = 4096;
  const uint64_t count = element_count(shape);
  const bool is_text = type == Type::STRING;
  const bool is_large = count > kMostListed || (is_text && stored.size() > kMostStringBytes);
  if (is_large && !context.full_constants) {
    out << kElided;
    return;
  }
  const bool is_raw = is_large && !is_text && type != Type::BOOL;  // that of i1 varies by version
  const Bytes data =
      is_raw ? Bytes() : stored.first(is_text ? stored.size() : packed_bytes(type, count)).read();
  const auto strings = is_text ? Strings::open(data) : std::nullopt;
  if (count > (strings ? strings->size() : stored_elements(type, stored))) {
    out << kElided;
    return;
  }
  out << "dense<";
  if (strings) {
    write_nested(out, shape, count, [&](size_t i) { out << String{(*strings)[i]}; });
  } else if (is_raw) {
    write_raw(out, type, stored, count);
  } else {
    write_nested(out, shape, count, [&](size_t i) { write_element(out, type, data, i); });
  }
  out << '>';
}

void write_zeros(Text& out, Type type) {
  constexpr uint8_t kZero[16] = {};
  if (type_facts(type).bits == 0) {
    out << kElided;
  } else {
    write_element(out << "dense<", type, kZero, 0);
    out << '>';
  }
}

// Returns whether any indices were elided.
bool write_sparsity(Text& out, const Context& context, const fb::SparsityParameters& sparsity) {
  static const TableInfo& info = model_schema().table("DimensionMetadata");
  bool elided = false;
  out << "#tfl.sparsity_parameter<traversal_order = " << Bracketed{view(sparsity.traversal_order())}
      << ", block_map = " << Bracketed{view(sparsity.block_map())} << ", dim_metadata = ";
  join(out, tables(sparsity.dim_metadata()), ", ", [&](const fb::DimensionMetadata& level) {
    const bool is_dense = level.format() == fb::DimensionType::DENSE;
    out << "<format = " << std::string_view(is_dense ? "DENSE" : "SPARSE_CSR")
        << ", dense_size = " << level.dense_size();
    for (const Field& field : Record(&info, &level)) {
      if (field.info().type != reflection::Union) continue;
      out << ", " << field.info().name.substr(std::size("array")) << " = [";
      if (const auto values = field.record().find("values")) {
        const bool shown = context.full_constants || values->size() <= kMostListed;
        elided = elided || !shown;
        for (size_t i = 0; shown && i < values->size(); ++i) {
          out << std::string_view(i == 0 ? "" : ", ") << values->integer(i);
        }
      }
      out << ']';
    }
    out << '>';
  });
  out << '>';
  return elided;
}

void write_sparse(AttributeList& list, const Context& context, const Tensor& tensor) {
  const auto count =
      static_cast<int32_t>(std::min({stored_elements(tensor.type(), tensor.data_in_file()),
                                     tensor.elements(), uint64_t{INT32_MAX}}));
  Text& out = list.add("compressed_data");
  write_values(out, context, tensor.type(), tensor.data_in_file(),
               Ints(reinterpret_cast<const uint8_t*>(&count), 1));
  write_plain_type(out << " : tensor<" << count << 'x', tensor.type()) << '>';
  if (write_sparsity(list.add("s_param"), context, *tensor.sparsity())) {
    list.next() << "tfa.elided_indices";
  }
}

void write_external(AttributeList& list, const Model& model, const Tensor& tensor) {
  const auto& buffer = or_empty(model.external_buffer(tensor.raw().external_buffer()));
  list.add("tfa.external") << "{file = " << String{model.file_of(buffer).value_or("")}
                           << ", offset = " << extent_of(buffer).offset
                           << " : ui64, length = " << extent_of(buffer).size
                           << " : ui64, packing = " << String{view(buffer.packing())} << '}';
}

}  // namespace

bool needs_quantization_note(const Tensor& tensor) {
  return tensor.raw().quantization() != nullptr &&
         tensor.quantization().kind() != Quantization::Kind::kNone && !has_quantized_type(tensor);
}

void write_quantization_note(Text& out, const Subgraph& graph, const Tensor& tensor) {
  const Quantization quantization = tensor.quantization();
  if (quantization.kind() == Quantization::Kind::kPerChannel) {
    out << "\"per-channel, axis " << quantization.axis() << ", scales "
        << Bracketed{quantization.scales()} << ", zero points "
        << Bracketed{quantization.zero_points()} << '"';
  } else {
    out << String{render([&](Text& note) { write_quantization(note, graph, tensor); })};
  }
}

void write_constant(Text& out, const Context& context, const Subgraph& graph, size_t index) {
  const Tensor tensor = graph.tensor(index);
  const bool is_sparse = tensor.sparsity() != nullptr && tensor.is_constant();
  const bool is_quantized = has_quantized_type(tensor);
  out << "\"tfl.pseudo_" << std::string_view(is_sparse ? "sparse_" : "")
      << std::string_view(is_quantized ? "qconst\"()" : "const\"()");
  AttributeList list(out);
  if (is_quantized) context.types.write(list.add("qtype"), graph, static_cast<int64_t>(index));
  if (is_sparse) write_sparse(list, context, tensor);
  list.add("value");
  const bool has_no_values = !tensor.is_constant() && tensor.elements() != 0;
  if (is_sparse || has_no_values) {
    write_zeros(out, tensor.type());
  } else if (tensor.compression() != nullptr) {
    out << kElided;
  } else {
    write_values(out, context, tensor.type(), tensor.data_in_file(), tensor.shape());
  }
  Types::write_storage(out << " : ", tensor);
  if (tensor.is_variable()) list.next() << "tfl.is_variable";
  // The index keeps passes from merging two states that both start as zeros.
  if (has_no_values) list.add("tfa.uninitialized") << index;
  if (tensor.compression() != nullptr)
    list.add("tfa.compressed") << String{compression_text(tensor)};
  if (tensor.is_external()) write_external(list, context.model, tensor);
  if (needs_quantization_note(tensor)) {
    write_quantization_note(list.add("tfa.quantization"), graph, tensor);
  }
  list.close();
  context.types.write(out << " : () -> ", graph, static_cast<int64_t>(index));
}

}  // namespace tfa::mlir
