#pragma once

#include <cstdint>
#include <string>

namespace tfa {

// "1,234,567"
inline std::string with_commas(uint64_t value) {
  std::string digits = std::to_string(value);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace tfa
