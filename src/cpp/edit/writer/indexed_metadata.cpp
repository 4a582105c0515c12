#include "edit/writer/indexed_metadata.h"

#include <algorithm>

#include "compression_metadata_generated.h"
#include "model/metadata.h"

namespace tfa {
namespace {

std::pair<uintptr_t, size_t> key_of(FileRange range) { return {range.place(), range.size()}; }

// Varints: a version, and for each subgraph a list of pairs of ops, which are stored doubled.
Renewed renew_control_dependencies(const StaleEntry& entry) {
  constexpr uint8_t kMore = 0x80;
  Bytes rest = entry.bytes;
  const auto take = [&] {
    uint64_t number = 0;
    for (int shift = 0; shift < 32 && !rest.empty(); shift += 7) {
      const uint8_t byte = rest[0];
      rest = rest.subspan(1);
      number |= static_cast<uint64_t>(byte % kMore) << shift;
      if (byte < kMore) return number;
    }
    entry.refuse_because("is damaged");
  };
  std::vector<uint8_t> bytes;
  const auto put = [&](uint64_t number) {
    for (; number >= kMore; number /= kMore) bytes.push_back(static_cast<uint8_t>(number | kMore));
    bytes.push_back(static_cast<uint8_t>(number));
  };

  std::vector<std::vector<uint64_t>> ends(entry.plan.source->subgraphs().size());
  if (take() != 1 || take() != ends.size()) entry.refuse_because("is damaged or too new");
  for (std::vector<uint64_t>& own : ends) {
    for (uint64_t count = 2 * take(); count > 0; --count) own.push_back(take());
  }
  put(1);
  put(entry.plan.graphs.size());
  for (size_t graph = 0; graph < entry.plan.graphs.size(); ++graph) {
    const int32_t origin = entry.origins.graph(graph);
    const auto own = origin == Origins::kNew ? std::span<uint64_t>() : std::span(ends[origin]);
    std::map<int64_t, uint64_t> moved;
    for (size_t op = 0; op < entry.plan.graphs[graph].ops.size(); ++op)
      moved[2 * int64_t{entry.origins.op(graph, op)}] = 2 * op;
    put(own.size() / 2);
    for (const uint64_t end : own) {
      const auto found = moved.find(static_cast<int64_t>(end));
      if (found == moved.end()) entry.refuse_because("orders an op that would be gone");
      put(found->second);
    }
  }
  return bytes;
}

struct TableUse {
  int32_t tensor;
  uint32_t buffer;
  uint8_t bits;

  bool operator==(const TableUse&) const = default;
};

// By subgraph. A tensor stays compressed for as long as it keeps its data.
std::vector<std::vector<TableUse>> table_uses(const StaleEntry& entry, Tables<lut::Graph> stored) {
  const Plan& plan = entry.plan;
  std::map<uintptr_t, std::map<const fb::Tensor*, const lut::Entry*>> by_data;
  for (size_t graph = 0; graph < stored.size(); ++graph) {
    for (const lut::Entry& own : tables(stored[graph].entries())) {
      const Tensor tensor = plan.source->subgraphs()[graph].tensor(own.tensor());
      by_data[tensor.data().place()][&tensor.raw()] = &own;
    }
  }
  std::vector<std::vector<TableUse>> uses(plan.graphs.size());
  for (size_t graph = 0; graph < uses.size(); ++graph) {
    for (size_t i = 0; i < plan.graphs[graph].tensors.size(); ++i) {
      const PlannedTensor& tensor = plan.graphs[graph].tensors[i];
      const PlannedBuffer& buffer = plan.buffers[tensor.buffer];
      const auto users = by_data.find(buffer.stored.place());
      if (buffer.made || buffer.stored.empty() || users == by_data.end()) continue;
      const auto own = users->second.find(tensor.source);
      if (own == users->second.end() || tensor.new_scales || tensor.type != tensor.source->type() ||
          tensor.shape != sizes_of(view(tensor.source->shape()))) {
        entry.refuse_because("describes a tensor that would be changed");
      }
      uses[graph].push_back({static_cast<int32_t>(i),
                             entry.attachments.buffer_for(own->second->value_buffer()),
                             own->second->index_bitwidth()});
    }
  }
  while (!uses.empty() && uses.back().empty()) uses.pop_back();
  return uses;
}

Renewed renew_compression(const StaleEntry& entry) {
  // `require_writable` has found it sound.
  const std::vector<uint8_t> aligned(entry.bytes.begin(), entry.bytes.end());
  const auto stored = tables(lut::GetCompressionMetadata(aligned.data())->subgraphs());
  const std::vector<std::vector<TableUse>> uses = table_uses(entry, stored);
  if (uses.empty()) return std::vector<uint8_t>();

  std::vector<std::vector<TableUse>> before;
  for (const lut::Graph& graph : stored) {
    before.emplace_back();
    for (const lut::Entry& own : tables(graph.entries()))
      before.back().push_back({own.tensor(), own.value_buffer(), own.index_bitwidth()});
    std::ranges::sort(before.back(), {}, &TableUse::tensor);
  }
  if (uses == before) return {};

  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<lut::Graph>> graphs;
  for (const std::vector<TableUse>& own : uses) {
    if (own.empty()) entry.refuse_because("would list no tensor for a subgraph");
    std::vector<flatbuffers::Offset<lut::Entry>> entries;
    entries.reserve(own.size());
    for (const auto& [tensor, buffer, bits] : own)
      entries.push_back(lut::CreateEntry(builder, tensor, buffer, bits));
    graphs.push_back(lut::CreateGraphDirect(builder, &entries));
  }
  builder.Finish(lut::CreateCompressionMetadataDirect(builder, 1, &graphs));
  return std::vector(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
}

struct IndexedKind {
  std::string_view name;
  Renewed (*renew)(const StaleEntry& entry);
};

constexpr IndexedKind kIndexedKinds[] = {
    {"OfflineMemoryAllocation", renew_offline_plan},
    {"model_control_dependencies", renew_control_dependencies},
    {kCompressionMetadata, renew_compression},
    {kTaskMetadata, renew_task_metadata},
};

}  // namespace

void StaleEntry::refuse_because(std::string_view clause) const {
  refuse(concat("cannot be written: its ", name, " metadata ", clause,
                ". Use the model from before that was added, and add it again afterwards."));
}

Attachments::Attachments(const Plan& plan) : buffers(plan.buffers), plan_(plan) {
  for (const int32_t index : view(plan.source->raw().metadata_buffer()))
    listed_buffers.push_back(static_cast<int32_t>(buffer_for(static_cast<uint32_t>(index))));
  std::optional<Origins> origins;
  std::array<bool, std::size(kIndexedKinds)> is_seen{};
  for (PlannedMetadata entry : plan.metadata) {
    const auto* kind = std::ranges::find(kIndexedKinds, entry.name, &IndexedKind::name);
    const PlannedBuffer& stored = plan.buffers[entry.buffer];
    if (kind != std::end(kIndexedKinds) && !stored.made) {
      if (!origins) origins.emplace(plan);
      const StaleEntry stale{entry.name, stored.stored.read(), plan, *origins, *this};
      if (std::exchange(is_seen[kind - std::begin(kIndexedKinds)], true))
        stale.refuse_because("is there twice");
      Renewed bytes = stale.bytes.empty() ? Renewed() : kind->renew(stale);
      if (bytes && !std::ranges::equal(*bytes, stale.bytes)) {
        replace(entry, std::move(*bytes));
        if (buffers[entry.buffer].size() == 0) continue;
      }
    }
    metadata.push_back(entry);
  }
}

uint32_t Attachments::buffer_for(uint32_t source_index) {
  const Buffer& source = plan_.source->buffer(source_index);
  const auto holds_it = [&](size_t i) {
    return i < buffers.size() && !buffers[i].made &&
           key_of(buffers[i].stored) == key_of(source.data);
  };
  if (holds_it(source_index)) return source_index;
  if (source.data.empty()) return 0;
  if (by_range_.empty()) {
    for (uint32_t i = 0; i < buffers.size(); ++i)
      if (!buffers[i].made) by_range_.emplace(key_of(buffers[i].stored), i);
  }
  const auto [known, is_new] = by_range_.emplace(key_of(source.data), buffers.size());
  if (is_new) buffers.push_back({source.data, nullptr, source.storage == Buffer::Storage::kOffset});
  return known->second;
}

void Attachments::replace(PlannedMetadata& entry, std::vector<uint8_t> bytes) {
  auto users = std::ranges::count(plan_.metadata, entry.buffer, &PlannedMetadata::buffer);
  for (const PlannedGraph& graph : plan_.graphs)
    users += std::ranges::count(graph.tensors, entry.buffer, &PlannedTensor::buffer);
  if (users > 1) {
    entry.buffer = static_cast<uint32_t>(buffers.size());
    buffers.emplace_back();
  }
  buffers[entry.buffer].made = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
}

}  // namespace tfa
