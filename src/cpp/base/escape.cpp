#include "base/escape.h"

#include <algorithm>
#include <cstdint>

#include "base/bytes.h"

namespace tfa {
namespace {

struct Character {
  uint32_t code;  // the byte itself where invalid
  size_t length;
  bool valid;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  const Character invalid{lead, 1, false};
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return invalid;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    if ((next & 0xC0) != 0x80) return invalid;
    code = (code << 6) | (next & 0x3FU);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kSmallest[length] || code > 0x10FFFF || surrogate) return invalid;
  return {code, length, true};
}

bool is_control(uint32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

// Line and paragraph separators, and the overrides of text direction.
bool disturbs_line(uint32_t code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

void write_hex(Text& out, std::string_view prefix, uint32_t code, int digits) {
  out << prefix;
  while (digits-- > 0) out << "0123456789abcdef"[(code >> (4 * digits)) & 15];
}

// Whether all is printable ASCII other than `Special`. Names nearly always are, and these
// fixed-length loops compile to vector instructions.
template <char... Special>
bool is_plain(std::string_view text) {
  const auto odd = [](char c) {
    return static_cast<uint8_t>((static_cast<uint8_t>(static_cast<uint8_t>(c - 0x20) > 0x5E) | ... |
                                 static_cast<uint8_t>(c == Special)));
  };
  constexpr size_t kBlock = 16;
  if (text.size() < kBlock) return std::ranges::none_of(text, odd);
  uint8_t seen[kBlock] = {};
  const auto scan = [&](const char* block) {
#ifdef __GNUC__
#pragma GCC unroll 1
#endif
    for (size_t i = 0; i < kBlock; ++i) seen[i] |= odd(block[i]);
  };
  for (size_t at = 0; at + kBlock < text.size(); at += kBlock) scan(text.data() + at);
  scan(text.data() + text.size() - kBlock);
  return (load<uint64_t>(seen) | load<uint64_t>(seen + 8)) == 0;
}

// Calls `escape(character)` for each, and writes those for which it returns false as they are.
template <typename Escape>
void write_escaped(Text& out, std::string_view text, Escape escape) {
  while (!text.empty()) {
    const Character c = first_character(text);
    if (!escape(c)) out << text.substr(0, c.length);
    text.remove_prefix(c.length);
  }
}

}  // namespace

Text& operator<<(Text& out, Printable printable) {
  if (is_plain<>(printable.text)) return out << printable.text;
  write_escaped(out, printable.text, [&](Character c) {
    if (!c.valid || is_control(c.code)) {
      write_hex(out, "\\x", c.code, 2);
    } else if (disturbs_line(c.code)) {
      write_hex(out, "\\u", c.code, 4);
    } else {
      return false;
    }
    return true;
  });
  return out;
}

Text& operator<<(Text& out, Quoted quoted) {
  constexpr size_t kKeptAtEachEnd = 40;
  const std::string_view text = quoted.text;
  if (text.size() <= 2 * kKeptAtEachEnd + 8) return out << '"' << Printable{text} << '"';
  const auto start_of_character = [&](size_t at) {
    for (int i = 0; i < 3 && (static_cast<uint8_t>(text[at]) & 0xC0) == 0x80; ++i) --at;
    return at;
  };
  return out << '"' << Printable{text.substr(0, start_of_character(kKeptAtEachEnd))} << "..."
             << Printable{text.substr(start_of_character(text.size() - kKeptAtEachEnd))} << '"';
}

Text& operator<<(Text& out, JsonString string) {
  // Group names have it, and a page that is all ASCII becomes a str without being decoded.
  constexpr uint32_t kEllipsis = 0x2026;
  out << '"';
  if (is_plain<'"', '\\', '<'>(string.text)) return out << string.text << '"';
  write_escaped(out, string.text, [&](Character c) {
    if (!c.valid) {
      write_hex(out, "\\\\x", c.code, 2);
    } else if (c.code == '"' || c.code == '\\') {
      out << '\\' << static_cast<char>(c.code);
    } else if (c.code == '<' || c.code == kEllipsis || is_control(c.code) ||
               disturbs_line(c.code)) {
      write_hex(out, "\\u", c.code, 4);
    } else {
      return false;
    }
    return true;
  });
  return out << '"';
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character c = first_character(text);
    if (!c.valid) return false;
    text.remove_prefix(c.length);
  }
  return true;
}

}  // namespace tfa
