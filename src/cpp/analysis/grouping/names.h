// Names as screens and the page show them: shortened, and folded where only numbers differ.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tfa {

// Fewer like things than this are listed one by one.
inline constexpr size_t kFewestFolded = 4;
// So are this many inputs or outputs, however alike.
inline constexpr size_t kMostUnfoldedPorts = 8;

// At most `width` bytes that keep what tells the name apart, such as "Layer_15/up_proj". "..."
// stands for parts of the path, or words, that are left out. Not escaped.
std::string short_name(std::string_view name, size_t width);

// The whole path, but without Python's modules and classes: "model/Layer_15/mlp/up_proj".
std::string plain_name(std::string_view name);

// Equal for names that differ only in their numbers, or in the ops that were fused into them.
std::string name_pattern(std::string_view name);

// The positions of things with one name pattern and equal traits, in the order of their first.
// Fewer than kFewestFolded stay groups of one.
std::vector<std::vector<size_t>> fold_alike(std::span<const std::string_view> names,
                                            std::span<const std::string> traits);

// The first of some names of one pattern, with * for each number that varies.
std::string common_name(std::span<const std::string_view> names);

}  // namespace tfa
