// The answer of `size`.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/size/size.h"
#include "answers/totals.h"

namespace tfa {

// Constants of one type, shape and size whose names differ only in numbers, or a single one.
struct LikeTensors {
  Size::Constant first;
  size_t count;
  std::string name;  // with * for each number that varies
};

struct SizeAnswer {
  static constexpr size_t kMostTensors = 20;  // in a ranking

  // For a bundle that holds the model's external weights, the rankings can take them in.
  explicit SizeAnswer(const Model& source, bool ranks_external = false);

  const Model& model;
  Size size;
  std::vector<std::pair<std::string_view, uint64_t>> by_type;  // of op; largest first
  std::vector<ScopeShare> by_scope;
  std::vector<Size::Constant> largest_tensors;
  std::vector<LikeTensors> largest_groups;
};

}  // namespace tfa
