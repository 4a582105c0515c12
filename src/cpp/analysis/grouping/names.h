// Names as screens and the page show them: shortened, and folded where only numbers differ.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tfa {

// Fewer like things than this are listed one by one.
inline constexpr size_t kFewestFolded = 4;

// At most `width` bytes that keep what tells the name apart, such as "Layer_15/up_proj". "..."
// stands for parts of the path, or words, that are left out. Not escaped.
std::string short_name(std::string_view name, size_t width);

// Equal for names that differ only in their numbers, or in the ops that were fused into them.
std::string name_pattern(std::string_view name);

// The first of some names of one pattern, with * for each number that varies.
std::string common_name(std::span<const std::string_view> names);

}  // namespace tfa
