// Takes the savings that `size` lists. It cannot take zero points, which LiteRT needs one for each
// scale, nor buffers of zeros, which kernels read.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "analysis/size/float_constants.h"
#include "analysis/size/size.h"
#include "edit/choices/choices.h"
#include "model/values/skim.h"

namespace tfa {
namespace {

uint64_t hashed(FileRange range, uint64_t hash = 0) {
  constexpr uint64_t kPrime = 0x100000001b3;
  range.for_each_chunk([&](Bytes chunk) {
    for (const uint8_t byte : chunk) hash = (hash ^ byte) * kPrime;
    return true;
  });
  return hash;
}

// Samples and hashes only pick the candidates: each copy is compared in full.
size_t share_copies(Plan& plan) {
  std::map<uint32_t, std::vector<PlannedTensor*>> users;
  for (PlannedGraph& graph : plan.graphs) {
    for (PlannedTensor& tensor : graph.tensors) {
      if (tensor.buffer != 0 && !tensor.is_variable && !plan.buffers[tensor.buffer].stored.empty())
        users[tensor.buffer].push_back(&tensor);
    }
  }
  std::map<std::tuple<size_t, bool, uint64_t>, std::vector<uint32_t>> alike;
  for (const auto& [index, tensors] : users) {
    const FileRange data = plan.buffers[index].stored;
    uint64_t hash = hashed(data.first(kHeadBytes));
    if (data.size() > kHeadBytes)
      for (const FileRange sample : samples_of(data)) hash = hashed(sample, hash);
    alike[{data.size(), plan.buffers[index].is_by_offset, hash}].push_back(index);
  }
  size_t count = 0;
  for (const auto& [key, group] : alike) {
    if (group.size() == 1) continue;
    std::map<uint64_t, uint32_t> firsts;
    for (const uint32_t index : group) {
      const FileRange data = plan.buffers[index].stored;
      const uint32_t first = firsts.try_emplace(hashed(data), index).first->second;
      if (first == index || !same_bytes(data, plan.buffers[first].stored)) continue;
      for (PlannedTensor* tensor : users[index]) tensor->buffer = first;
      ++count;
    }
  }
  return count;
}

// Apps find inputs and outputs by name.
size_t shorten_names(PlannedGraph& graph) {
  std::vector<bool> is_port(graph.tensors.size());
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports)
      if (id >= 0) is_port[id] = true;
  }
  size_t count = 0;
  for (size_t i = 0; i < graph.tensors.size(); ++i) {
    std::string& name = graph.tensors[i].name;
    if (is_port[i] || name.size() <= Size::kLongName) continue;
    size_t length = Size::kLongName;
    while (length > 0 && (name[length] & 0xC0) == 0x80) --length;  // not within a character
    name.resize(length);
    ++count;
  }
  return count;
}

// To the nearest, and to even in a tie. Empty if it is too large.
std::optional<uint16_t> to_float16(float value) {
  constexpr uint32_t kInfinity = 0x7f800000;
  constexpr uint32_t kOverflow = 0x477ff000;
  constexpr uint32_t kLeastNormal = 0x38800000;
  constexpr uint32_t kOtherBias = 0x38000000;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t size = bits & 0x7fffffff;
  uint32_t half = (size - kOtherBias + 0xfff + ((size >> 13) & 1)) >> 13;
  if (size >= kInfinity) {
    half = size == kInfinity ? 0x7c00 : 0x7e00;
  } else if (size >= kOverflow) {
    return std::nullopt;
  } else if (size < kLeastNormal) {
    half = static_cast<uint32_t>(std::lrint(std::fabs(value) * 0x1p24F));
  }
  return static_cast<uint16_t>(((bits >> 16) & 0x8000) | half);
}

// Empty if a value does not fit.
std::vector<uint8_t> halved(FileRange floats) {
  std::vector<uint8_t> bytes;
  bytes.reserve(floats.size() / 2);
  ChunkReader reader(floats);
  for (size_t at = 0; at < floats.size(); at += sizeof(float)) {
    const auto half = to_float16(load<float>(reader.at(at, sizeof(float)).data()));
    if (!half) return {};
    bytes.push_back(static_cast<uint8_t>(*half));
    bytes.push_back(static_cast<uint8_t>(*half >> 8));
  }
  return bytes;
}

}  // namespace

void shrink(Plan& plan, EditLog& log) {
  size_t names = 0;
  for (PlannedGraph& graph : plan.graphs) names += shorten_names(graph);
  const uint64_t unused = Size(*plan.source).savings.unused_buffers.count;
  const size_t copies = share_copies(plan);
  if (unused > 0) log.change("shrink", "unused buffers dropped: ", unused);
  if (copies > 0) log.change("shrink", "duplicate buffers shared: ", copies);
  if (names > 0) log.change("shrink", "names cut to ", Size::kLongName, " bytes: ", names);
  if (unused + copies + names == 0) log.note("There was nothing to shrink.");
}

void halve_float_constants(Plan& plan, EditLog& log) {
  const Model& model = *plan.source;
  const std::vector<bool> is_large = large_float_constants(model);
  std::vector<uint32_t> halves(is_large.size());
  size_t count = 0;
  size_t unfit = 0;
  for (size_t i = 0; i < halves.size(); ++i) {
    if (!is_large[i]) continue;
    std::vector<uint8_t> bytes = halved(model.buffers()[i].data);
    ++(bytes.empty() ? unfit : count);
    if (bytes.empty()) continue;
    halves[i] = plan.add_buffer(std::move(bytes));
    plan.buffers.back().is_by_offset = plan.buffers[i].is_by_offset;
  }
  for (const Subgraph& graph : model.subgraphs()) {
    PlannedGraph& planned = plan.graphs[graph.index()];
    std::vector<PlannedOp> unpacking;
    for (TensorId id = 0; graph.has_tensor(id); ++id) {
      const Tensor tensor = graph.tensor(id);
      if (tensor.data().empty() || halves[tensor.buffer().owner] == 0) continue;
      const TensorId half = planned.add({.name = concat(tensor.name(), "_half"),
                                         .type = Type::FLOAT16,
                                         .shape = sizes_of(tensor.shape()),
                                         .buffer = halves[tensor.buffer().owner]});
      planned.tensors[id].buffer = 0;
      unpacking.push_back(
          {.code = plan.code_for({Op::DEQUANTIZE, 3}), .inputs = {half}, .outputs = {id}});
    }
    planned.ops.insert(planned.ops.begin(), unpacking.begin(), unpacking.end());
  }
  if (unfit > 0) log.note("Constants that stay FLOAT32, for a value above 65504: ", unfit, '.');
  if (count + unfit == 0) log.note("It is not a quantized model with large FLOAT32 constants.");
  if (count == 0) return;
  log.change("float16", "large FLOAT32 constants stored as FLOAT16: ", count);
  log.note(
      "FLOAT16 keeps three digits, so the results change a little. LiteRT unpacks it into RAM, and "
      "TFLite Micro cannot run it.");
}

}  // namespace tfa
