#include "model/values/lut.h"

#include <cstring>

#include "base/text.h"

namespace tfa {
namespace {

unsigned table_index(const Compression& lut, Bytes indices, uint64_t i) {
  const uint64_t bit = i * lut.bits;
  const unsigned end = (bit % 8) + lut.bits;
  unsigned window = unsigned{indices[bit / 8]} << 8;
  if (end > 8) window |= indices[(bit / 8) + 1];
  return (window >> (16 - end)) & ((1U << lut.bits) - 1);
}

}  // namespace

std::string why_past_table(const Compression& lut, uint64_t count) {
  if (lut.table_length >= uint64_t{1} << lut.bits) return {};
  const Bytes indices = lut.indices.read();
  for (uint64_t i = 0; i < count; ++i) {
    if (const unsigned index = table_index(lut, indices, i); index >= lut.table_length) {
      return concat("its value ", i, " is entry ", index, " of a table of ", lut.table_length);
    }
  }
  return {};
}

void look_up_values(const Tensor& tensor, std::span<uint8_t> out) {
  const Compression& lut = *tensor.compression();
  const Bytes indices = lut.indices.read();
  const Bytes tables = lut.tables.read();
  const size_t width = type_facts(tensor.type()).bits / 8;
  const uint64_t count = out.size() / width;
  for (uint64_t i = 0, table = 0; i < count; table = table + 1 == lut.table_count ? 0 : table + 1) {
    const uint8_t* values = &tables[table * lut.table_length * width];
    for (const uint64_t end = std::min(i + lut.run, count); i < end; ++i) {
      if (width == 1) {
        out[i] = values[table_index(lut, indices, i)];
      } else {
        std::memcpy(&out[i * width], values + (table_index(lut, indices, i) * width), width);
      }
    }
  }
}

}  // namespace tfa
