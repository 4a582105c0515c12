#include "describe/tensor_text.h"

#include <cmath>

#include "model/places.h"
#include "model/values/elements.h"
#include "model/values/lut.h"

namespace tfa {
namespace {

template <typename Write>
void write_first(Text& out, uint64_t count, size_t limit, Write write) {
  out << '[';
  for (size_t i = 0; i < std::min<uint64_t>(count, limit); ++i) {
    if (i != 0) out << ", ";
    write(i);
  }
  if (count > limit) out << ", ...";
  out << ']';
}

void write_real(Text& out, Type type, Bytes data, size_t i) {
  if (type == Type::FLOAT64) {
    out << real_at(type, data, i);
  } else {
    out << static_cast<float>(real_at(type, data, i));
  }
}

void write_element(Text& out, Type type, Bytes data, size_t i) {
  switch (type_facts(type).kind) {
    case TypeKind::kFloat: write_real(out, type, data, i); break;
    case TypeKind::kUnsigned: out << static_cast<uint64_t>(integer_at(type, data, i)); break;
    case TypeKind::kBool: out << std::string_view(data[i] != 0 ? "true" : "false"); break;
    case TypeKind::kComplex: {
      const Type part = type == Type::COMPLEX64 ? Type::FLOAT32 : Type::FLOAT64;
      const double imaginary = real_at(part, data, (2 * i) + 1);
      write_real(out, part, data, 2 * i);
      if (!std::signbit(imaginary) || std::isnan(imaginary)) out << '+';
      write_real(out, part, data, (2 * i) + 1);
      out << 'j';
      break;
    }
    default: out << integer_at(type, data, i);
  }
}

TFA_RARELY_CALLED void write_compressed(Text& out, const Tensor& tensor, size_t limit) {
  const uint64_t count = std::min<uint64_t>(tensor.elements(), limit);
  if (tensor.compression_state() != Compression::State::kLut ||
      !why_past_table(*tensor.compression(), count).empty()) {
    out << "[unread]";
    return;
  }
  std::vector<uint8_t> values(packed_bytes(tensor.type(), count));
  look_up_values(tensor, values);
  write_first(out, tensor.elements(), limit,
              [&](size_t i) { write_element(out, tensor.type(), values, i); });
}

}  // namespace

std::string compression_text(const Tensor& tensor) {
  const Compression* lut = tensor.compression();
  if (lut == nullptr) return "none";
  if (lut->state != Compression::State::kLut) return "unread";
  return concat(unsigned{lut->bits}, "-bit indices into ", lut->table_count,
                std::string_view(lut->table_count == 1 ? " table of " : " tables of "),
                lut->table_length);
}

TFA_INLINE_CALLEES void write_preview(Text& out, const Tensor& tensor, size_t limit) {
  if (tensor.compression() != nullptr) return write_compressed(out, tensor, limit);
  const Type type = tensor.type();
  constexpr size_t kWidestElement = 16;
  const FileRange whole = tensor.data();
  const Bytes data = (type == Type::STRING ? whole : whole.first(limit * kWidestElement)).read();
  if (type == Type::INT32 || type == Type::INT8) {  // by far the commonest
    const Ints ints(data);
    return write_first(
        out, whole.size() / (type == Type::INT8 ? 1 : sizeof(int32_t)), limit, [&](size_t i) {
          out << (type == Type::INT8 ? int32_t{static_cast<int8_t>(data[i])} : ints[i]);
        });
  }
  if (const auto strings = type == Type::STRING ? Strings::open(data) : std::nullopt) {
    return write_first(out, strings->size(), limit,
                       [&](size_t i) { out << Quoted{(*strings)[i]}; });
  }
  if (type_facts(type).bits == 0) {
    out << "[opaque]";
    return;
  }
  uint64_t count = stored_elements(type, whole);
  if (type_facts(type).bits < 8) count = std::min(count, tensor.elements());  // not the padding
  write_first(out, count, limit, [&](size_t i) { write_element(out, type, data, i); });
}

void write_quantization(Text& out, const Subgraph& graph, const Tensor& tensor) {
  const Quantization quantization = tensor.quantization();
  const Values<float> scales = quantization.scales();
  const Values<int64_t> zero_points = quantization.zero_points();
  switch (quantization.kind()) {
    case Quantization::Kind::kMinMax:
      out << "min " << quantization.min().at_or(0, NAN) << ", max "
          << quantization.max().at_or(0, NAN);
      break;
    case Quantization::Kind::kPerTensor: {
      const int64_t zero_point = zero_points.at_or(0, 0);
      const auto bits = static_cast<uint64_t>(zero_point);
      out << scales[0];
      if (zero_point == 0) out << " * q";
      if (zero_point > 0) out << " * (q - " << bits << ')';
      if (zero_point < 0) out << " * (q + " << 0 - bits << ')';
      break;
    }
    case Quantization::Kind::kPerChannel:
      out << "per-channel, axis " << quantization.axis() << ", " << scales.size() << " scales ";
      write_first(out, scales.size(), 1, [&](size_t i) { out << scales[i]; });
      out << ", zero points ";
      write_first(out, zero_points.size(), 1, [&](size_t i) { out << zero_points[i]; });
      break;
    case Quantization::Kind::kBlockwise:
    case Quantization::Kind::kMultiAxis: {
      const Quantization::Blocks blocks = quantization.blocks();
      out << quantization.kind_name();
      if (!blocks.axes.empty()) out << ", axes " << Bracketed{blocks.axes};
      if (!blocks.shape.empty()) out << ", block shape " << Bracketed{blocks.shape};
      // LiteRT's kernels take blocks along the last axis, whatever quantized_dimension says.
      if (blocks.axes.empty() && blocks.shape.empty() && tensor.rank() > 0)
        out << ", axis " << tensor.rank() - 1;
      if (blocks.size != 0) out << ", block size " << blocks.size;
      out << ", scales in " << TensorLabel{graph.index(), blocks.scales};
      if (blocks.zero_points != -1) {
        out << ", zero points in " << TensorLabel{graph.index(), blocks.zero_points};
      }
      break;
    }
    default: out << quantization.kind_name();
  }
}

}  // namespace tfa
