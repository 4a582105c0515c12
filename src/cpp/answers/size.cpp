#include "answers/size.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/grouping/names.h"
#include "analysis/grouping/scopes.h"

namespace tfa {
namespace {

std::vector<LikeTensors> largest_like_tensors(const Model& model, const Size& size) {
  const auto tensor = [&](const Size::Constant& constant) {
    return model.subgraphs()[constant.subgraph].tensor(constant.tensor);
  };
  using Group = std::vector<const Size::Constant*>;
  std::map<std::tuple<uint64_t, Type, std::vector<int32_t>, std::string>, Group> alike;
  for (const Size::Constant& constant : size.constants) {
    const Ints shape = tensor(constant).shape();
    alike[{constant.bytes, constant.type, std::vector<int32_t>(shape.begin(), shape.end()),
           name_pattern(tensor(constant).name())}]
        .push_back(&constant);
  }
  std::vector<Group> groups;
  for (auto& [traits, group] : alike) {
    if (group.size() >= kFewestFolded) {
      std::ranges::sort(group, {}, [](const auto* c) { return std::pair(c->subgraph, c->tensor); });
      groups.push_back(std::move(group));
    } else {
      for (const Size::Constant* constant : group) groups.push_back({constant});
    }
  }
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::tuple(kSaturated - (group[0]->bytes * group.size()), group[0]->subgraph,
                      group[0]->tensor);
  });
  groups.resize(std::min(groups.size(), SizeAnswer::kMostTensors));

  std::vector<LikeTensors> largest;
  for (const Group& group : groups) {
    std::vector<std::string_view> names;
    for (const Size::Constant* constant : group) names.push_back(tensor(*constant).name());
    largest.push_back({*group[0], group.size(), common_name(names)});
  }
  return largest;
}

// Each range counts at its first reader, as data in the file does.
void add_external_weights(const Model& model, Size& size) {
  std::set<size_t> seen;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      for (const int32_t index : graph.op(i).inputs()) {
        const Tensor tensor = graph.tensor(index);
        const Buffer& buffer = tensor.buffer();
        if (buffer.storage != Buffer::Storage::kExternal || buffer.data.empty()) continue;
        if (!seen.insert(buffer.owner).second) continue;
        size.op_bytes[graph.index()][i] += buffer.data.size();
        size.constants.push_back({static_cast<uint32_t>(graph.index()),
                                  static_cast<uint32_t>(index), buffer.data.size(), false,
                                  tensor.type()});
      }
    }
  }
}

}  // namespace

SizeAnswer::SizeAnswer(const Model& source, bool ranks_external)
    : model(source), size(source, Size::Weights::kCompared) {
  if (ranks_external) add_external_weights(model, size);
  std::map<std::string_view, uint64_t> type_bytes;
  Scopes scopes;
  std::vector<uint64_t> scope_bytes;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) {
      const uint64_t bytes = size.op_bytes[graph.index()][i];
      if (bytes == 0) continue;
      const Operator op = graph.op(i);
      type_bytes[op.code().name] += bytes;
      const uint32_t scope = scopes.of(graph, op);
      scope_bytes.resize(scopes.nodes().size());
      scope_bytes[scope] += bytes;
    }
  }
  by_type.assign(type_bytes.begin(), type_bytes.end());
  std::ranges::stable_sort(by_type, std::greater(), [](const auto& type) { return type.second; });
  by_scope = roll_up(scopes, scope_bytes);

  largest_groups = largest_like_tensors(model, size);
  largest_tensors.resize(std::min(size.constants.size(), kMostTensors));
  std::partial_sort_copy(size.constants.begin(), size.constants.end(), largest_tensors.begin(),
                         largest_tensors.end(), [](const auto& a, const auto& b) {
                           return std::tie(b.bytes, a.subgraph, a.tensor) <
                                  std::tie(a.bytes, b.subgraph, b.tensor);
                         });
}

}  // namespace tfa
