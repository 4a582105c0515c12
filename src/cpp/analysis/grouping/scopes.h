// The tree of name scopes that converters leave in tensor names, such as "block_3/expand".
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/links.h"
#include "model/model.h"

namespace tfa {

class Scopes {
 public:
  static constexpr uint32_t kRoot = 0;

  struct Node {
    uint32_t parent;  // always an earlier node
    // Without a Python module path: "LlamaDecoderLayer_9". Empty only for the root.
    std::string_view name;
  };

  struct Share {
    uint32_t scope;
    uint64_t amount;
  };

  // The scope of the layer that the op works for. kRoot where the names say nothing.
  uint32_t of(const Subgraph& graph, const Operator& op);
  // Likewise, for a caller that has the graph's links already.
  uint32_t of(const Subgraph& graph, const Operator& op, const Links& links);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  // "" for the root. Not escaped.
  [[nodiscard]] std::string path(uint32_t scope) const;

  // Takes each scope's own amount, and returns about `rows` shares that add up to the same total,
  // largest first. The heaviest scopes are split into their children; a scope that appears
  // beside its children stands for what is directly in it.
  [[nodiscard]] std::vector<Share> roll_up(std::span<const uint64_t> own, size_t rows = 40) const;

 private:
  using Key = std::pair<uint32_t, std::string_view>;
  struct KeyHash {
    size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(key.second) + (size_t{key.first} * 0x9E3779B1U);
    }
  };

  std::unordered_map<const Subgraph*, Links> links_;
  std::vector<Node> nodes_{{kRoot, ""}};
  std::unordered_map<Key, uint32_t, KeyHash> children_;
  // Neighbouring ops share most of their path, so the last one is kept: its text, and for each
  // part where it ends and its scope.
  std::string_view last_path_;
  std::vector<std::pair<size_t, uint32_t>> last_parts_;
};

}  // namespace tfa
