#include "analysis/size/size.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/compiled/programs.h"
#include "analysis/size/claims.h"
#include "analysis/size/duplicates.h"
#include "analysis/size/float_constants.h"
#include "base/limits.h"
#include "model/metadata.h"
#include "schema/walk.h"

namespace tfa {
namespace {

enum Label : uint8_t {
  kWeights,  // counted by type instead
  kQuantization,
  kSparsity,
  kValueTables,
  kNames,
  kStructure,
  kCompiled,
  kCustomOptions,
  kMetadata,
  kPacked,
  kOrphans,
  kPadding,
  kUnknown,
};

using Holder = Size::Holder;

struct LabelFacts {
  std::string_view name;
  Holder holder = Holder::kNone;
};

constexpr std::array<LabelFacts, kUnknown + 1> kLabels = {{
    {"weights"},
    {"quantization parameters", Holder::kTensor},
    {"sparsity indices", Holder::kTensor},
    {"compression tables", Holder::kTensor},
    {"names", Holder::kTensor},
    {"graph structure"},
    {"compiled accelerator code", Holder::kOp},
    {"custom options", Holder::kOp},
    {"metadata"},
    {"packed files"},
    {"buffers without a tensor", Holder::kBuffer},
    {"padding"},
    {"unknown"},
}};

constexpr size_t kOffsetBytes = sizeof(flatbuffers::uoffset_t);

// The zip that `tail` ends with, from its first entry on.
FileRange appended_zip(FileRange tail) {
  constexpr size_t kLongestEndRecord = 22 + UINT16_MAX;
  constexpr size_t kFarthestStart = 1 << 20;  // writers put it right behind the model
  if (as_text(tail.last(kLongestEndRecord).read()).rfind("PK\5\6") == std::string_view::npos)
    return {};
  return tail.subspan(as_text(tail.first(kFarthestStart).read()).find("PK\3\4"));
}

class Labeller {
 public:
  Labeller(const Model& model, Size& size)
      : model_(model), size_(size), claims_(model.bytes()), seen_(model.file_buffers().size()) {}

  // The order decides who gets bytes that have two uses.
  void run(Size::Weights weights) {
    claim_used_data();
    if (weights == Size::Weights::kCompared) find_savings_in_used_data();
    claim_metadata();
    for (const Subgraph& graph : model_.subgraphs()) claim_tensors(graph);
    for (const Buffer& buffer : model_.file_buffers()) {
      if (take(buffer)) size_.savings.unused_buffers.add(claim(kOrphans, buffer.data));
      ++at(Holder::kBuffer).index;
    }
    claim(kStructure, model_.bytes().first(kOffsetBytes + flatbuffers::kFileIdentifierLength));
    claim_tables();
    claim(kPacked, appended_zip(claims_.tail()));
    claims_.for_each_gap([&](FileRange gap) {
      totals_[accept(skimmer_.is_zero(gap), gap.size()) ? kPadding : kUnknown] += gap.size();
    });
    list_parts();
  }

 private:
  struct Position {
    size_t subgraph = 0;
    size_t index = 0;
  };

  // The tensor, op or buffer that gets what is claimed next.
  Position& at(Holder holder) { return positions_[static_cast<size_t>(holder)]; }

  void count(Label label, uint64_t bytes) {
    totals_[label] += bytes;
    if (bytes == 0 || kLabels[label].holder == Holder::kNone) return;
    const auto [subgraph, index] = at(kLabels[label].holder);
    held_[label].resize(std::max(held_[label].size(), subgraph + 1));
    std::vector<uint64_t>& held = held_[label][subgraph];
    if (index >= held.size()) held.resize(index + 1);
    held[index] += bytes;
  }

  uint64_t claim(Label label, Bytes of_tables) { return claim(label, model_.range_of(of_tables)); }

  uint64_t claim(Label label, FileRange bytes) {
    const uint64_t fresh = claims_.claim(bytes);
    count(label, fresh);
    return fresh;
  }

  bool accept(Match match, uint64_t bytes) {
    if (match == Match::kBySamples) size_.sampled_bytes += bytes;
    return match != Match::kNo;
  }

  // True once for each range, so that a much shared one is not walked again and again.
  bool take(const Buffer& buffer) {
    if (buffer.storage == Buffer::Storage::kExternal) return false;
    if (buffer.data.empty() || seen_[buffer.owner]) return false;
    seen_[buffer.owner] = true;
    return true;
  }

  uint64_t claim_data(Label label, const Subgraph& graph, int64_t index) {
    const Tensor tensor = graph.tensor(index);
    if (!take(tensor.buffer())) return 0;
    const uint64_t fresh = claims_.claim(tensor.data());
    if (tensor.compression_state() == Compression::State::kAncillary) label = kValueTables;
    if (fresh == 0) return 0;
    const Type type =
        tensor.is_decode_input()
            ? graph.tensor(model_.compressions().tensors[graph.index()][index].decoded).type()
            : tensor.type();
    if (label == kWeights) {
      weights_[type] += fresh;
    } else {
      count(label, fresh);
    }
    size_.constants.push_back({static_cast<uint32_t>(graph.index()), static_cast<uint32_t>(index),
                               fresh, label == kWeights, type});
    return fresh;
  }

  uint64_t claim_operand(Label label, const Subgraph& graph, int32_t index) {
    if (!graph.has_tensor(index)) return 0;
    at(Holder::kTensor) = {graph.index(), static_cast<size_t>(index)};
    uint64_t fresh = claim_data(label, graph, index);
    if (const Compression* lut = graph.tensor(index).compression();
        lut != nullptr && lut->is_legacy && value_tables_.insert(lut->tables.place()).second) {
      fresh += claim(kValueTables, lut->tables);
    }
    const Quantization::Blocks blocks = graph.tensor(index).quantization().blocks();
    fresh += claim_data(kQuantization, graph, blocks.scales);
    return fresh + claim_data(kQuantization, graph, blocks.zero_points);
  }

  uint64_t claim_op(const Subgraph& graph, const Operator& op) {
    uint64_t fresh = 0;
    if (op.code().is_custom() && op.code().name == "ethos-u") {
      // Vela passes the command stream first, then the weights that it has encoded.
      fresh += claim_data(kCompiled, graph, op.input(0));
      fresh += claim_data(kCompiled, graph, op.input(1));
    }
    for (const Ints operands : {op.inputs(), op.intermediates(), op.outputs()}) {
      for (const int32_t index : operands) fresh += claim_operand(kWeights, graph, index);
    }
    const FileRange options = model_.custom_options_range(op);
    if (op.code().name == "edgetpu-custom-op") return fresh + claim(kCompiled, options);
    claim(kCustomOptions, options);
    if (op.code().name != kDispatchOp) return fresh;
    return fresh + claim_program(appended_code_) +
           claim_program(program_in_options(model_, options.read()).program);
  }

  // These ranges did not count against the limit when the model was opened, so they do here.
  uint64_t claim_program(FileRange code) {
    if (code.size() > program_budget_) return 0;
    if (!programs_.emplace(model_.offset_of(code), code.size()).second) return 0;
    program_budget_ -= code.size();
    return claim(kCompiled, code);
  }

  void claim_used_data() {
    for (const Subgraph& graph : model_.subgraphs()) {
      std::vector<uint64_t>& op_bytes = size_.op_bytes.emplace_back(graph.op_count());
      for (size_t i = 0; i < op_bytes.size(); ++i) {
        at(Holder::kOp) = {graph.index(), i};
        op_bytes[i] = claim_op(graph, graph.op(i));
      }
    }
    for (const Subgraph& graph : model_.subgraphs()) {
      for (const int32_t index : graph.outputs()) claim_operand(kWeights, graph, index);
    }
  }

  void find_savings_in_used_data() {
    std::vector<FileRange> ranges;
    ranges.reserve(size_.constants.size());
    for (const Size::Constant& constant : size_.constants) {
      ranges.push_back(model_.subgraphs()[constant.subgraph].tensor(constant.tensor).data());
    }
    const std::vector<Match> is_duplicate = find_duplicates(ranges);
    skimmer_.look_ahead(ranges);
    const std::vector<bool> is_large_float = large_float_constants(model_);
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Size::Constant& constant = size_.constants[i];
      const Tensor tensor = model_.subgraphs()[constant.subgraph].tensor(constant.tensor);
      const uint64_t bytes = constant.bytes;
      if (accept(is_duplicate[i], bytes)) {
        size_.savings.duplicate_buffers.add(bytes);
      } else if (is_large_float[tensor.buffer().owner]) {
        size_.savings.float_constants.add(bytes / 2);
      } else if (accept(skimmer_.is_zero(ranges[i]), bytes)) {
        size_.savings.all_zero_buffers.add(bytes);
      }
    }
  }

  void claim_metadata() {
    const auto claim_buffer = [&](size_t index) {
      const Buffer& buffer = model_.buffer(index);
      if (take(buffer)) claim(kMetadata, buffer.data);
    };
    for (const fb::Metadata& entry : model_.metadata()) claim_buffer(entry.buffer());
    for (const int32_t index : view(model_.raw().metadata_buffer())) {
      claim_buffer(static_cast<size_t>(index));
    }
  }

  // What tensors hold besides the data in use. Shared strings and vectors are saved only once.
  void claim_tensors(const Subgraph& graph) {
    Size::Savings& savings = size_.savings;
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      at(Holder::kTensor) = {graph.index(), i};
      savings.unused_buffers.add(claim_data(kWeights, graph, static_cast<int64_t>(i)));
      if (tensor.data_in_file().empty() &&
          (tensor.is_external() || tensor.buffer().storage == Buffer::Storage::kOutOfRange)) {
        ++size_.external_tensors;
      }
      if (tensor.name().size() > Size::kLongName) {
        savings.long_names.add(claim(kNames, as_bytes(tensor.name().substr(Size::kLongName))));
      }
      const Values<int64_t> zero_points = tensor.quantization().zero_points();
      if (zero_points.size() > 1 && all_zero(zero_points.bytes())) {
        savings.zero_points.add(claim(kQuantization, zero_points.bytes().subspan(sizeof(int64_t))));
      }
    }
  }

  // Every table of the FlatBuffer, with its vectors and strings.
  // NOLINTNEXTLINE(misc-no-recursion): no table in the schema contains itself
  void claim_tables() {
    size_t subgraphs = 0;
    size_t tensors = 0;
    const auto on_table = [&](const Record& record, Label label) {
      if (record.info() == subgraph_table_) {
        ++subgraphs;
        tensors = 0;
      }
      if (record.info() == tensor_table_) at(Holder::kTensor) = {subgraphs - 1, tensors++};
      if (record.info() == quantization_table_) label = kQuantization;
      if (record.info() == sparsity_table_) label = kSparsity;
      const uint8_t* vtable = record.table().GetVTable();
      const auto vtable_bytes = load<uint16_t>(vtable);
      claim(kStructure, Bytes(vtable, vtable_bytes));
      if (vtable_bytes >= kOffsetBytes) {
        claim(label, Bytes(reinterpret_cast<const uint8_t*>(&record.table()),
                           load<uint16_t>(vtable + sizeof(uint16_t))));
      }
      return label;
    };
    const auto on_field = [&](const Record& record, const Field& field, Label label) {
      if (field.info().is_vector) {
        // A buffer's data has its label already, and only its length is left.
        const size_t elements = record.info() == buffer_table_ ? 0 : field.bytes().size();
        claim(label, {field.bytes().data() - kOffsetBytes, kOffsetBytes + elements});
      } else if (field.info().is_string()) {
        const Bytes text = as_bytes(field.string());
        const Bytes stored(text.data() - kOffsetBytes, kOffsetBytes + text.size() + 1);
        if (record.info() == tensor_table_) {
          claim(kNames, stored);
        } else {
          totals_[kNames] += claims_.claim(model_.range_of(stored));
        }
      }
    };
    walk(Record(&model_schema().table("Model"), &model_.raw()), kStructure, on_table, on_field);
  }

  void list_parts() {
    for (const auto& [type, bytes] : weights_) {
      size_.parts.push_back(
          {std::string(kLabels[kWeights].name) + ' ' + type_name(type), bytes, type});
    }
    for (size_t i = 0; i < kLabels.size(); ++i) {
      if (totals_[i] == 0) continue;
      size_.parts.push_back({.label = std::string(kLabels[i].name),
                             .bytes = totals_[i],
                             .holder = kLabels[i].holder,
                             .held = std::move(held_[i])});
    }
    std::ranges::sort(size_.parts, [](const Size::Part& a, const Size::Part& b) {
      return a.bytes != b.bytes ? a.bytes > b.bytes : a.label < b.label;
    });
  }

  const Model& model_;
  Size& size_;
  Claims claims_;
  Skimmer skimmer_;
  std::vector<bool> seen_;  // by buffer
  std::array<uint64_t, kLabels.size()> totals_{};
  std::array<std::vector<std::vector<uint64_t>>, kLabels.size()> held_;
  std::array<Position, static_cast<size_t>(Holder::kBuffer) + 1> positions_{};
  std::map<Type, uint64_t> weights_;
  std::set<uintptr_t> value_tables_;
  FileRange appended_code_ =
      program_in_metadata(model_, metadata_bytes(model_, kByteCodeMetadata)).program;
  std::set<std::pair<uint64_t, uint64_t>> programs_;
  uint64_t program_budget_ = max_referenced_bytes(model_.bytes().size());
  const TableInfo* subgraph_table_ = &model_schema().table("SubGraph");
  const TableInfo* tensor_table_ = &model_schema().table("Tensor");
  const TableInfo* buffer_table_ = &model_schema().table("Buffer");
  const TableInfo* quantization_table_ = &model_schema().table("QuantizationParameters");
  const TableInfo* sparsity_table_ = &model_schema().table("SparsityParameters");
};

}  // namespace

Size::Size(const Model& model, Weights weights) { Labeller(model, *this).run(weights); }

}  // namespace tfa
