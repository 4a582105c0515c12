#include "answers/weight_tiles.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "analysis/grouping/names.h"
#include "analysis/grouping/sources.h"
#include "model/conversions.h"
#include "model/places.h"

namespace tfa {
namespace {

struct NamedWeight {
  Size::Constant constant;
  std::string_view name;
  std::string_view layer = {};  // empty unless it says more than `name`
  std::string use = {};
};

// What converters call a constant of whose origin they know nothing.
bool says_nothing(std::string_view name) {
  return name.empty() || name.starts_with("arith.constant") || name.starts_with("std.constant") ||
         name.starts_with("tfl.pseudo_");
}

NamedWeight named_by_reader(const Subgraph& graph, const Links& links,
                            const Size::Constant& constant) {
  constexpr int kMostConversions = 2;  // DENSIFY and DEQUANTIZE
  auto tensor = static_cast<int32_t>(constant.tensor);
  NamedWeight weight{constant, graph.tensor(tensor).name()};
  for (int step = 0; !links.consumers(tensor).empty(); ++step) {
    const Operator op = graph.op(links.consumers(tensor).front());
    if (step < kMostConversions && is_conversion(op) && !links.consumers(op.output()).empty()) {
      tensor = op.output();
      continue;
    }
    constexpr size_t kMostOperands = 32;  // bounds how often an op's name is read
    size_t position = 0;
    while (position < kMostOperands && op.input(position) != tensor) ++position;
    const std::string_view operand = op.facts().operand_name(position);
    weight.use = concat(op.code().name, ' ', operand.empty() ? "input" : operand);
    const bool wants_layer = op.facts().category == OpCategory::kLayer || says_nothing(weight.name);
    if (wants_layer && position < kMostOperands) weight.layer = layer_path(graph, op, links);
    break;
  }
  return weight;
}

// Bounds the work. Weights of one size stay together, so that no tile has only some of its like.
std::vector<Size::Constant> largest_weights(const Model& model, const Size& size) {
  const size_t most = 2048 + (model.bytes().size() >> 16);
  std::vector<Size::Constant> weights = size.constants;
  std::erase_if(weights, [](const Size::Constant& each) { return !each.is_weight; });
  if (weights.size() <= most) return weights;
  std::vector<uint64_t> sizes(weights.size());
  std::ranges::transform(weights, sizes.begin(), &Size::Constant::bytes);
  std::ranges::nth_element(sizes, sizes.begin() + static_cast<ptrdiff_t>(most), std::greater());
  std::erase_if(weights, [&](const Size::Constant& each) { return each.bytes <= sizes[most]; });
  return weights;
}

// Each weight's layer, or its own name if that alone tells it apart.
std::vector<std::string> telling_names(const std::vector<NamedWeight>& weights) {
  std::map<std::pair<std::string_view, std::string_view>, size_t> counts;
  for (const NamedWeight& each : weights) ++counts[{each.layer, each.use}];
  std::vector<std::string> names;
  names.reserve(weights.size());
  for (const NamedWeight& each : weights) {
    const bool is_enough = counts[{each.layer, each.use}] == 1 || says_nothing(each.name);
    names.push_back(plain_name(is_enough && !each.layer.empty() ? each.layer : each.name));
  }
  return names;
}

// The start that all paths share tells none apart, unless it holds a * for a tile's members.
void drop_common_scope(std::vector<std::string>& names) {
  std::optional<std::string> scope;
  for (const std::string& name : names) {
    if (name.find('/') == std::string::npos) continue;
    if (!scope) scope = name.substr(0, name.find('*'));
    scope->erase(std::ranges::mismatch(*scope, name).in1, scope->end());
    scope->resize(scope->rfind('/') + 1);
  }
  for (std::string& name : names) {
    if (scope && name.starts_with(*scope) && name != *scope) name.erase(0, scope->size());
  }
}

// "3.15" for "stage_*/layer_*" and "stage_3/layer_15".
std::string numbers_at_stars(std::string_view common, std::string_view name) {
  std::string numbers;
  for (const char c : common) {
    const size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    const size_t length = c == '*' ? digits : 0;
    if (length > 0) numbers.append(numbers.empty() ? "" : ".").append(name.substr(0, length));
    name.remove_prefix(std::min(std::max<size_t>(length, 1), name.size()));
  }
  return numbers;
}

void name_tiles(std::vector<WeightTile>& tiles, const std::vector<std::string>& whole) {
  constexpr size_t kWidths[] = {64, 36, 24, 16, 10};
  for (const size_t width : kWidths) {
    std::vector<std::string> texts;
    std::map<std::string, std::set<std::string_view>> meanings;
    for (const std::string& name : whole)
      meanings[texts.emplace_back(short_name(name, width))].insert(name);
    for (size_t i = 0; i < tiles.size(); ++i) {
      std::vector<std::string>& names = tiles[i].names;
      if (names.empty() || (meanings[texts[i]].size() == 1 && texts[i] != names.back()))
        names.push_back(texts[i]);
    }
  }
}

}  // namespace

std::map<Type, WeightTiles> weight_tiles(const Model& model, const Size& size,
                                         std::span<const Links* const> links) {
  constexpr uint64_t kLeastShare = 4096;  // a smaller tile is a few pixels
  std::vector<NamedWeight> weights;
  std::vector<std::string> traits;
  for (const Size::Constant& each : largest_weights(model, size)) {
    weights.push_back(
        named_by_reader(model.subgraphs()[each.subgraph], *links[each.subgraph], each));
    traits.push_back(concat(type_name(each.type), ' ', each.bytes, ' ', weights.back().use));
  }
  const std::vector<std::string> texts = telling_names(weights);
  const std::vector<std::string_view> names(texts.begin(), texts.end());

  std::vector<WeightTile> tiles;
  std::vector<std::string> tile_names;
  for (const std::vector<size_t>& group : fold_alike(names, traits)) {
    const NamedWeight& first = weights[group.front()];
    if (first.constant.bytes * group.size() < model.bytes().size() / kLeastShare) continue;
    std::vector<std::string_view> alike(group.size());
    std::ranges::transform(group, alike.begin(), [&](size_t i) { return names[i]; });
    std::string& name = tile_names.emplace_back(common_name(alike));
    if (name.empty()) name = concat(TensorLabel{first.constant.subgraph, first.constant.tensor});
    WeightTile& tile = tiles.emplace_back(WeightTile{{}, first.use, {}});
    for (const size_t i : group)
      tile.members.push_back({weights[i].constant, numbers_at_stars(name, names[i])});
  }
  drop_common_scope(tile_names);
  name_tiles(tiles, tile_names);

  std::map<Type, WeightTiles> by_type;
  for (const Size::Constant& each : size.constants) {
    if (!each.is_weight) continue;
    WeightTiles& of_type = by_type[each.type];
    ++of_type.others;
    of_type.other_bytes += each.bytes;
  }
  for (WeightTile& tile : tiles) {
    const Size::Constant& first = tile.members.front().constant;
    WeightTiles& of_type = by_type[first.type];
    of_type.others -= tile.members.size();
    of_type.other_bytes -= first.bytes * tile.members.size();
    of_type.tiles.push_back(std::move(tile));
  }
  return by_type;
}

}  // namespace tfa
