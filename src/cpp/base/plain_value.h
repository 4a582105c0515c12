// Plain data that the caller has read, and that an answer only passes on.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tfa {

struct PlainValue {
  struct Field;
  using List = std::vector<PlainValue>;
  using Fields = std::vector<Field>;

  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, List, Fields> content;
};

struct PlainValue::Field {
  std::string name;
  PlainValue value;
};

}  // namespace tfa
