#include "report/mlir/syntax.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tfa::mlir {
namespace {

constexpr std::string_view kDigits = "0123456789ABCDEF";

template <typename T>
Text& write_real(Text& out, T value) {
  if (!std::isfinite(value)) {
    auto bytes = std::bit_cast<std::array<uint8_t, sizeof(T)>>(value);
    std::ranges::reverse(bytes);
    return out << "0x" << Hex{bytes};
  }
  constexpr size_t kLongest = 32;
  char* start = out.reserve(kLongest + 2);
  char* end = std::to_chars(start, start + kLongest, value).ptr;
  char* mark = std::find_if(start, end, [](char c) { return c == '.' || c == 'e'; });
  if (mark == end || *mark == 'e') {
    std::copy_backward(mark, end, end + 2);
    mark[0] = '.';
    mark[1] = '0';
    end += 2;
  }
  out.commit(end);
  return out;
}

}  // namespace

Text& operator<<(Text& out, String string) {
  const auto is_special = [](char c) {
    return static_cast<uint8_t>(c - ' ') > '~' - ' ' || c == '"' || c == '\\';
  };
  uint8_t any = 0;
  for (const char c : string.text) any |= static_cast<uint8_t>(is_special(c));
  if (any == 0) return out << '"' << string.text << '"';
  out << '"';
  for (const char& c : string.text) {
    is_special(c) ? out << '\\' << Hex{as_bytes({&c, 1})} : out << c;
  }
  return out << '"';
}

Text& operator<<(Text& out, Real<float> real) {
  // MLIR reads by way of a double, which rounds this float's shortest decimal to its neighbour.
  constexpr float kRoundedTwice = 7.038531e-26F;
  if (std::abs(real.value) == kRoundedTwice) return write_real(out, double{real.value});
  return write_real(out, real.value);
}

Text& operator<<(Text& out, Real<double> real) { return write_real(out, real.value); }

Text& operator<<(Text& out, Hex hex) {
  for (Bytes rest = hex.bytes; !rest.empty();) {
    const size_t count = std::min(rest.size(), Text::kMaxReserve / 2);
    char* at = out.reserve(2 * count);
    for (const uint8_t byte : rest.first(count)) {
      *at++ = kDigits[byte >> 4];
      *at++ = kDigits[byte & 15];
    }
    out.commit(at);
    rest = rest.subspan(count);
  }
  return out;
}

Text& write_plain_type(Text& out, Type type) {
  static constexpr std::string_view kNames[] = {"f32",
                                                "f16",
                                                "i32",
                                                "ui8",
                                                "i64",
                                                "!tf_type.string",
                                                "i1",
                                                "i16",
                                                "complex<f32>",
                                                "i8",
                                                "f64",
                                                "complex<f64>",
                                                "ui64",
                                                "!tf_type.resource",
                                                "!tf_type.variant",
                                                "ui32",
                                                "ui16",
                                                "i4",
                                                "bf16",
                                                "i2",
                                                "ui4",
                                                "f8E4M3FN",
                                                "f8E5M2"};
  static_assert(std::size(kNames) == std::size(kTypes));
  if (is_known(type)) return out << kNames[static_cast<size_t>(type)];
  return out << "!tfa.unknown<" << static_cast<int>(type) << '>';
}

}  // namespace tfa::mlir
