// Streams JSON, and keeps track of the commas.
#pragma once

#include <cmath>
#include <concepts>
#include <optional>
#include <ranges>
#include <string_view>

#include "base/escape.h"
#include "base/text.h"

namespace tfa {

class JsonWriter {
 public:
  // JSON has no NaN or infinity, so they are strings. Python's reader also takes them bare.
  enum class NonFinite : uint8_t { kQuoted, kBare };

  explicit JsonWriter(Text& out, NonFinite non_finite = NonFinite::kQuoted)
      : out_(out), non_finite_(non_finite) {}

  template <typename Body>
  void object(Body body) {
    enclose('{', body, '}');
  }

  template <typename Body>
  void array(Body body) {
    enclose('[', body, ']');
  }

  // An array with `write(item)` for each item.
  template <typename Items, typename Write>
  void array(const Items& items, Write write) {
    array([&] {
      for (const auto& item : items) write(item);
    });
  }

  // An array with one object for each item, whose fields `write(item)` writes.
  template <typename Items, typename Write>
  void objects(const Items& items, Write write) {
    array(items, [&](const auto& item) { object([&] { write(item); }); });
  }

  JsonWriter& key(std::string_view name) {
    begin_value() << JsonString{name} << ':';
    needs_comma_ = false;
    return *this;
  }

  template <typename T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }

  // Starts the next key or value on a line of its own, so that the output can be grepped.
  JsonWriter& line() {
    new_line_ = true;
    return *this;
  }

  void null() { begin_value() << "null"; }
  void value(std::string_view text) { begin_value() << JsonString{text}; }

  template <std::integral T>
  void value(T number) {
    if constexpr (std::same_as<T, bool>) {
      begin_value() << std::string_view(number ? "true" : "false");
    } else {
      begin_value() << number;
    }
  }

  template <std::floating_point T>
  void value(T number) {
    if (!std::isfinite(number)) {
      non_finite(number);
    } else if (begin_value(); std::abs(number) < 1e7 && number == std::trunc(number)) {
      // With a point, readers keep it a float.
      if (std::signbit(number)) out_ << '-';
      out_ << static_cast<int32_t>(std::abs(number)) << ".0";
    } else {
      out_ << number;
    }
  }

  template <typename T>
  void value(const std::optional<T>& content) {
    content ? value(*content) : null();
  }

  template <std::ranges::range Items>
    requires(!std::convertible_to<const Items&, std::string_view>)
  void value(const Items& items) {
    array(items, [&](const auto& item) { value(item); });
  }

 private:
  Text& begin_value() {
    if (needs_comma_) out_ << ',';
    if (new_line_) out_ << '\n';
    needs_comma_ = true;
    new_line_ = false;
    return out_;
  }

  template <typename Body>
  void enclose(char open, Body& body, char close) {
    begin_value() << open;
    needs_comma_ = false;
    body();
    out_ << close;
    needs_comma_ = true;
  }

  void non_finite(double number) {
    std::string_view word = number < 0 ? "-Infinity" : "Infinity";
    if (std::isnan(number)) word = "NaN";
    if (non_finite_ == NonFinite::kQuoted) {
      value(word);
    } else {
      begin_value() << word;
    }
  }

  Text& out_;
  NonFinite non_finite_;
  bool needs_comma_ = false;
  bool new_line_ = false;
};

}  // namespace tfa
