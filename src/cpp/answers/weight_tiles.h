// The weights as the page's treemap shows them: like ones together, under names that fit a tile.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/size/size.h"
#include "model/links.h"

namespace tfa {

// One weight, or several of one size and use whose layers differ only in their numbers.
struct WeightTile {
  struct Member {
    Size::Constant constant;
    std::string numbers;  // those for which the tile's name has *
  };

  // Ever shorter forms of its name. None but the first fits another layer too.
  std::vector<std::string> names;
  std::string use;  // "CONV_2D bias"
  std::vector<Member> members;
};

// The weights of one type.
struct WeightTiles {
  std::vector<WeightTile> tiles;
  size_t others = 0;  // too small or too many to be shown
  uint64_t other_bytes = 0;
};

// `links` is by subgraph.
std::map<Type, WeightTiles> weight_tiles(const Model& model, const Size& size,
                                         std::span<const Links* const> links);

}  // namespace tfa
