// The options of a custom op that stores them as a FlexBuffer map.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

#include "model/model.h"
#include "schema/flexbuffer.h"

namespace tfa {

// As kernels do, it takes any kind of number for any other.
template <typename T>
T flex_number(const FlexValue& value) {
  double number = 0;
  switch (value.kind()) {
    case FlexValue::Kind::kInt: number = static_cast<double>(value.integer()); break;
    case FlexValue::Kind::kUint:
    case FlexValue::Kind::kBool: number = static_cast<double>(value.unsigned_integer()); break;
    case FlexValue::Kind::kFloat: number = value.real(); break;
    default: break;
  }
  using Limits = std::numeric_limits<T>;
  if (std::isnan(number)) return Limits::quiet_NaN();
  return static_cast<T>(std::clamp<double>(number, Limits::lowest(), Limits::max()));
}

class CustomOptions {
 public:
  // Empty unless the options are a small map.
  static std::optional<CustomOptions> of(const Model& model, const Operator& op) {
    // Real options take a few hundred bytes. The cap keeps ops that share a large blob cheap.
    constexpr size_t kMostBytes = 4096;
    const Bytes stored = model.custom_options(op);
    if (stored.size() > kMostBytes) return std::nullopt;
    const std::optional<FlexValue> map = FlexValue::parse(stored);
    if (!map || map->kind() != FlexValue::Kind::kMap) return std::nullopt;
    return CustomOptions(*map);
  }

  [[nodiscard]] std::optional<FlexValue> find(std::string_view key) const {
    for (size_t i = 0; i < map_.size(); ++i) {
      if (map_.key(i) == key && map_[i].kind() != FlexValue::Kind::kNull) return map_[i];
    }
    return std::nullopt;
  }

  template <typename T = int32_t>
  [[nodiscard]] T number(std::string_view key, T if_absent = {}) const {
    const std::optional<FlexValue> value = find(key);
    return value ? flex_number<T>(*value) : if_absent;
  }

  // Empty unless it is a string.
  [[nodiscard]] std::string_view text(std::string_view key) const {
    const std::optional<FlexValue> value = find(key);
    return value && value->kind() == FlexValue::Kind::kString ? as_text(value->bytes()) : "";
  }

 private:
  explicit CustomOptions(const FlexValue& map) : map_(map) {}

  FlexValue map_;
};

}  // namespace tfa
