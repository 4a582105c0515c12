// MLIR's literals.
#pragma once

#include <string_view>

#include "base/bytes.h"
#include "base/text.h"
#include "schema/types.h"

namespace tfa::mlir {

// In double quotes, with every byte that is not printable ASCII as \XX.
struct String {
  std::string_view text;
};
Text& operator<<(Text& out, String string);

// With a decimal point, or as its bits where it is not finite.
template <typename T>
struct Real {
  T value;
};
Text& operator<<(Text& out, Real<float> real);
Text& operator<<(Text& out, Real<double> real);

// Two digits a byte, with no prefix.
struct Hex {
  Bytes bytes;
};
Text& operator<<(Text& out, Hex hex);

// The element type of a tensor that is not quantized.
Text& write_plain_type(Text& out, Type type);

// Writes ` {a = 1, b = 2}`, or nothing if there are no attributes.
class AttributeList {
 public:
  explicit AttributeList(Text& out) : out_(out) {}

  Text& next() {
    out_ << std::string_view(is_open_ ? ", " : " {");
    is_open_ = true;
    return out_;
  }
  Text& add(std::string_view name) { return next() << name << " = "; }
  void close() {
    if (is_open_) out_ << '}';
  }

 private:
  Text& out_;
  bool is_open_ = false;
};

}  // namespace tfa::mlir
