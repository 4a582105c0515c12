// Text from a model stays text wherever we write it.
#pragma once

#include <string_view>

#include "base/text.h"

namespace tfa {

// For a terminal: Unicode is kept. Invalid bytes and control characters become \xNN, and
// characters that break or reorder a line become \uNNNN.
struct Printable {
  std::string_view text;
};
Text& operator<<(Text& out, Printable printable);

// Printable, in double quotes, and cut in the middle if it would crowd a message.
struct Quoted {
  std::string_view text;
};
Text& operator<<(Text& out, Quoted quoted);

// A JSON string with its quotes. Invalid bytes become the text \xNN, as with Python's
// "backslashreplace". It is also safe on a terminal and inside an HTML script element.
struct JsonString {
  std::string_view text;
};
Text& operator<<(Text& out, JsonString string);

bool is_utf8(std::string_view text);

}  // namespace tfa
