#include "model/values/elements.h"

#include <bit>
#include <cmath>
#include <limits>

namespace tfa {
namespace {

// A float narrower than 32 bits. Without infinities, only the all-ones pattern is NaN.
double small_float(uint32_t bits, int exponent_bits, int mantissa_bits, bool has_infinity) {
  const uint32_t mantissa_mask = (1U << mantissa_bits) - 1;
  const uint32_t exponent_mask = (1U << exponent_bits) - 1;
  const uint32_t mantissa = bits & mantissa_mask;
  const uint32_t exponent = (bits >> mantissa_bits) & exponent_mask;
  const double sign = (bits >> (exponent_bits + mantissa_bits)) != 0 ? -1 : 1;
  if (exponent == exponent_mask && (has_infinity || mantissa == mantissa_mask)) {
    return mantissa == 0 ? sign * std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  }
  const int lowest = 1 - static_cast<int>(exponent_mask / 2) - mantissa_bits;
  if (exponent == 0) return sign * std::ldexp(mantissa, lowest);
  return sign * std::ldexp(mantissa + mantissa_mask + 1, lowest + static_cast<int>(exponent) - 1);
}

}  // namespace

int64_t integer_at(Type type, Bytes data, size_t i) {
  const TypeFacts& facts = type_facts(type);
  uint64_t bits = 0;
  switch (facts.bits) {
    case 8: bits = data[i]; break;
    case 16: bits = Values<uint16_t>(data)[i]; break;
    case 32: bits = Values<uint32_t>(data)[i]; break;
    case 64: return Values<int64_t>(data)[i];
    case 2:
    case 4: bits = data[i * facts.bits / 8] >> (i * facts.bits % 8); break;  // low bits first
    default: return 0;
  }
  const int unused = 64 - facts.bits;
  return facts.kind == TypeKind::kSigned ? static_cast<int64_t>(bits << unused) >> unused
                                         : static_cast<int64_t>((bits << unused) >> unused);
}

double real_at(Type type, Bytes data, size_t i) {
  switch (type) {
    case Type::FLOAT32: return Values<float>(data)[i];
    case Type::FLOAT64: return Values<double>(data)[i];
    case Type::FLOAT16: return small_float(Values<uint16_t>(data)[i], 5, 10, true);
    case Type::BFLOAT16: return std::bit_cast<float>(uint32_t{Values<uint16_t>(data)[i]} << 16);
    case Type::FLOAT8_E4M3FN: return small_float(data[i], 4, 3, false);
    case Type::FLOAT8_E5M2: return small_float(data[i], 5, 2, true);
    case Type::UINT64: return static_cast<double>(Values<uint64_t>(data)[i]);
    default: return static_cast<double>(integer_at(type, data, i));
  }
}

double real_at(Type type, FileRange data, size_t i) {
  const size_t bits = type_facts(type).bits;
  if (bits == 0) return 0;
  return real_at(type, data.subspan(i * bits / 8, (bits + 7) / 8).read(), i * bits % 8 / bits);
}

std::optional<Strings> Strings::open(Bytes data) {
  const Values<uint32_t> words(data);
  if (words.size() < 2 || words[0] > words.size() - 2) return std::nullopt;
  return Strings(data, {data.data() + sizeof(uint32_t), size_t{words[0]} + 1});
}

bool Strings::is_valid(size_t i) const {
  return offsets_[i] <= offsets_[i + 1] && offsets_[i + 1] <= data_.size();
}

std::string_view Strings::operator[](size_t i) const {
  return is_valid(i) ? as_text(data_.subspan(offsets_[i], offsets_[i + 1] - offsets_[i])) : "";
}

}  // namespace tfa
