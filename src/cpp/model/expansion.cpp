#include "model/expansion.h"

#include <vector>

#include "base/text.h"

namespace tfa {
namespace {

TensorWeight weight_of(const Subgraph& graph, int32_t tensor) {
  return {graph.model(), graph.tensor(tensor).raw()};
}

// Takes no longer than it charges, unlike the weight of the whole tensor.
uint64_t type_weight(const fb::Tensor& tensor) {
  uint64_t bytes = TensorWeight::rank_of(tensor) * sizeof(int32_t);
  for (const fb::VariantSubType& part : tables(tensor.variant_tensors())) {
    bytes += kTableBytes + view(part.shape()).bytes().size();
  }
  return bytes;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): no table in the schema contains itself
uint64_t referenced_bytes(const Record& record) {
  uint64_t total = kTableBytes;
  for (const Field& field : record) {
    const BaseType type = field.info().type;
    if (!field.present()) continue;
    if (type == reflection::Obj || type == reflection::Union) {
      for (size_t i = 0; i < field.size(); ++i) total += referenced_bytes(field.record(i));
    } else if (type == reflection::String) {
      total += field.string().size();
    } else if (field.info().is_vector) {
      total += field.bytes().size();
    }
  }
  return total;
}

bool has_variable_size(OptionsTag tag) {
  static const std::vector<bool> variable = [] {
    std::vector<bool> tags(size_t{2} * kSecondUnion);
    for (size_t i = 0; i < tags.size(); ++i) {
      const TableInfo* table = options_table(static_cast<OptionsTag>(i));
      tags[i] = table != nullptr && std::ranges::any_of(table->fields, [](const FieldInfo& field) {
                  return field.is_vector || field.type == reflection::String;
                });
    }
    return tags;
  }();
  return variable[tag];
}

void TensorWeight::weigh_unusual(const Model& model, const fb::Tensor& tensor, size_t rank) {
  if (rank > kMaxRank) {
    throw ModelError(concat("has a tensor of rank ", rank, ", past the limit of ", kMaxRank,
                            ". No converter writes such a file: get a fresh copy."));
  }
  static const TableInfo& info = model_schema().table("Tensor");
  whole = referenced_bytes(Record(&info, &tensor));
  type = type_weight(tensor);
  if (const fb::ExternalBuffer* buffer = model.external_buffer(tensor.external_buffer())) {
    whole += view(buffer->packing()).size() + model.file_of(*buffer).value_or("").size();
  }
}

void Expansion::charge(uint64_t bytes) {
  total_.bytes = saturating_add(total_.bytes, bytes);
  if (total_.bytes <= limit_) return;
  throw ModelError(concat("refers to the same data so often that its ", model_.bytes().size(),
                          " bytes expand past the limit of ", limit_,
                          ". No converter writes such a file: get a fresh copy."));
}

void Expansion::charge(const Tally& tally) {
  const std::scoped_lock lock(mutex_);
  total_.custom_options_bytes += tally.custom_options_bytes;
  total_.operands += tally.operands;
  total_.results += tally.results;
  total_.heaviest_type = std::max(total_.heaviest_type, tally.heaviest_type);
  total_.heaviest_tensor = std::max(total_.heaviest_tensor, tally.heaviest_tensor);
  charge(tally.bytes);
}

template <typename Visit>
void Expansion::for_each_op(Visit visit) const {
  for (const Subgraph& graph : model_.subgraphs()) {
    for (size_t i = 0; i < graph.op_count(); ++i) visit(graph, graph.op(i));
  }
}

void Expansion::charge_references_by_index() {
  for (const fb::Metadata& entry : model_.metadata()) {
    charge(model_.buffer(entry.buffer()).data.size());
  }
  for (const fb::SignatureDef& signature : model_.signatures()) {
    if (model_.has_subgraph(signature.subgraph_index())) {
      charge_ends(model_.subgraphs()[signature.subgraph_index()]);
    }
  }
  std::vector<uint64_t> call_bytes;
  for (const Subgraph& graph : model_.subgraphs()) {
    call_bytes.push_back(kTableBytes + graph.name().size() + charge_ends(graph));
  }
  if (std::ranges::any_of(model_.op_codes(), &OpCode::calls_subgraphs)) {
    for_each_op([&](const Subgraph&, const Operator& op) {
      for (const Call& call : op.calls()) {
        charge(model_.has_subgraph(call.subgraph) ? call_bytes[call.subgraph] : kTableBytes);
      }
    });
  }
  charge_operands();
}

// Returns what a call of the subgraph repeats of them.
uint64_t Expansion::charge_ends(const Subgraph& graph) {
  uint64_t types = 0;
  for (const Ints side : {graph.inputs(), graph.outputs()}) {
    for (const int32_t index : side) {
      const TensorWeight weight = weight_of(graph, index);
      charge(kRowBytes + weight.whole);
      types += kOperandBytes + weight.type;
    }
  }
  return types;
}

// Each sum takes a pass over the ops, which is skipped when even its worst case fits.
void Expansion::charge_operands() {
  const uint64_t most_read = saturating_mul(total_.operands, total_.heaviest_type);
  const uint64_t most_written = saturating_mul(total_.results, total_.heaviest_tensor);
  if (saturating_add(most_read, most_written) <= limit_ - total_.bytes) return;
  for_each_op([&](const Subgraph& graph, const Operator& op) {
    for (const int32_t index : op.outputs()) charge(weight_of(graph, index).whole);
  });
  if (most_read <= limit_ - total_.bytes) return;
  for_each_op([&](const Subgraph& graph, const Operator& op) {
    for (const Ints list : {op.inputs(), op.intermediates()}) {
      for (const int32_t index : list) charge(type_weight(graph.tensor(index).raw()));
    }
  });
}

}  // namespace tfa
