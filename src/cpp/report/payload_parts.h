// The pieces that payload.cpp puts together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/folding.h"
#include "analysis/groups.h"
#include "analysis/size.h"
#include "base/json_writer.h"
#include "model/links.h"
#include "report/answers.h"

namespace tfa {

struct Drawing {
  explicit Drawing(const Subgraph& graph)
      : links(graph), folding(graph, links), groups(find_groups(graph, links, folding)) {}

  Links links;
  Folding folding;
  Groups groups;
};

// The columns whose texts repeat, as indices into one list.
struct SharedTexts {
  struct Columns {
    std::vector<uint32_t> type, shape, signature;  // by tensor
    std::vector<uint32_t> options, activation;     // by op
  };

  explicit SharedTexts(const Model& model);

  std::vector<std::string> texts;
  std::vector<Columns> graphs;
};

void write_overlays(JsonWriter& json, const Model& model, const std::vector<Drawing>& drawings,
                    const SummaryFacts& facts, const Size& size);
void write_size_tree(JsonWriter& json, const Model& model, const Size& size);

}  // namespace tfa
