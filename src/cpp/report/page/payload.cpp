#include "report/page/payload.h"

#include <algorithm>
#include <memory>

#include "analysis/grouping/names.h"
#include "describe/tensor_text.h"
#include "model/conversions.h"
#include "report/json/answers.h"
#include "report/page/figures.h"
#include "report/page/shared_texts.h"

namespace tfa {
namespace {

constexpr size_t kPreviewValues = 8;
constexpr size_t kNameWidth = 44;

enum TensorFlag : uint8_t { kConstant = 1, kVariable = 2, kSparse = 4, kFromConstant = 8 };

template <typename Get>
void write_column(JsonWriter& json, std::string_view key, size_t count, Get value_at) {
  json.key(key).array([&] {
    json.in_parallel(count, [&](JsonWriter& part, size_t i) { part.value(value_at(i)); });
  });
}

// An LLM's names repeat long scopes, which would be two thirds of the page and slow its opening.
// Only ASCII is shared, of which a byte is one character in JavaScript too.
size_t shared_with_previous(const Subgraph& graph, size_t tensor) {
  constexpr size_t kLeastShared = 16;
  if (tensor == 0) return 0;
  const std::string_view name = graph.tensor(tensor).name();
  const std::string_view previous = graph.tensor(tensor - 1).name();
  constexpr size_t kBlock = 16;
  const size_t most = std::min(name.size(), previous.size());
  const auto shares = [&](size_t begin, size_t count) {
    uint8_t faults = 0;  // without a branch, so that a block takes a few vector instructions
    for (size_t i = 0; i < count; ++i) {
      const char c = name[begin + i];
      faults |= static_cast<uint8_t>(c != previous[begin + i]);
      faults |= static_cast<uint8_t>(static_cast<uint8_t>(c - ' ') > '~' - ' ');
    }
    return faults == 0;
  };
  size_t length = 0;
  while (length + kBlock <= most && shares(length, kBlock)) length += kBlock;
  while (length < most && shares(length, 1)) ++length;
  return length < kLeastShared ? 0 : length;
}

// What takes time in writing a subgraph's names, so that it can be done beside the analyses.
struct Names {
  explicit Names(const Subgraph& graph) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const std::string_view name = graph.tensor(i).name();
      shared.push_back(shared_with_previous(graph, i));
      if (name.size() > kNameWidth) shortened.emplace_back(i, short_name(name, kNameWidth));
    }
  }

  std::vector<size_t> shared;
  std::vector<std::pair<size_t, std::string>> shortened;  // with their tensors
};

void write_names(JsonWriter& json, const Subgraph& graph, const Names& names) {
  write_column(json, "name", graph.tensor_count(),
               [&](size_t i) { return graph.tensor(i).name().substr(names.shared[i]); });
  json.field("nameShared", names.shared);
  json.key("shortName").object([&] {
    for (const auto& [tensor, name] : names.shortened) json.field(std::to_string(tensor), name);
  });
}

void write_op_code(JsonWriter& json, const OpCode& code) {
  constexpr std::string_view kCategories[] = {"layer",    "activation", "math",    "reduction",
                                              "movement", "conversion", "control", "opaque"};
  json.field("name", code.name);
  json.field("code", static_cast<int32_t>(code.builtin));
  json.field("isCustom", code.is_custom());
  json.field("version", code.version);
  json.field("category", kCategories[static_cast<size_t>(code.facts->category)]);
  json.key("operands").array([&] {
    for (size_t i = 0; !code.facts->operand_name(i).empty(); ++i) {
      json.value(code.facts->operand_name(i));
    }
  });
}

// Strings, resources and variants have no size until the model runs.
std::optional<uint64_t> bytes_of(const Tensor& tensor) {
  if (!tensor.data().empty()) return tensor.data().size();
  return only_if(packed_bytes(tensor.type(), 1) != 0 && !tensor.has_unknown_shape(),
                 tensor.dense_bytes());
}

class Payload {
 public:
  explicit Payload(const ShapedModel& model)
      : model_(model.inferred()),
        page_(model, {[&] { shared_ = std::make_unique<SharedTexts>(model_); },
                      [&] {
                        for (const Subgraph& graph : model_.subgraphs()) names_.emplace_back(graph);
                      }}) {}

  void write(JsonWriter& json) const {
    json.field("version", model_.raw().version());
    json.field("description", view(model_.raw().description()));
    json.field("texts", shared_->texts);
    json.key("opCodes").objects(model_.op_codes(),
                                [&](const OpCode& code) { write_op_code(json, code); });
    json.key("buffers").array(model_.file_buffers(),
                              [&](const Buffer& buffer) { json.value(buffer.data.size()); });
    json.key("subgraphs").objects(model_.subgraphs(), [&](const Subgraph& graph) {
      write_subgraph(json, graph);
    });
    write_overlays(json.key("overlays"), page_);
    write_answer(json.key("summary"), *page_.summary);
    write_signature_rows(json.key("signatureRows"), *page_.summary);
    write_size_tree(json.key("size"), model_, page_);
    write_memory_plan(json.key("memory"), page_.parts.memory);
    write_verdicts(json.key("targets"), page_);
  }

 private:
  void write_subgraph(JsonWriter& json, const Subgraph& graph) const {
    const Groups& groups = page_.drawings[graph.index()].groups;
    json.field("name", graph.name());
    json.field("inputs", graph.inputs());
    json.field("outputs", graph.outputs());
    json.key("tensors").object([&] { write_tensors(json, graph); });
    json.key("ops").object([&] { write_ops(json, graph); });
    json.key("groups").object([&] {
      write_column(json, "parent", groups.parent.size(),
                   [&](size_t i) { return i == 0 ? -1 : int64_t{groups.parent[i]}; });
      json.field("name", groups.name);
      json.field("repeats", groups.repeats);
    });
  }

  void write_tensors(JsonWriter& json, const Subgraph& graph) const {
    const size_t count = graph.tensor_count();
    const SharedTexts::Columns& ids = shared_->graphs[graph.index()];
    const Folding& folding = page_.drawings[graph.index()].folding;
    write_names(json, graph, names_[graph.index()]);
    json.field("type", ids.type);
    json.field("shape", ids.shape);
    json.field("signature", ids.signature);
    write_column(json, "buffer", count, [&](size_t i) { return graph.tensor(i).raw().buffer(); });
    write_column(json, "bytes", count, [&](size_t i) { return bytes_of(graph.tensor(i)); });
    write_column(json, "flags", count, [&](size_t i) {
      const Tensor tensor = graph.tensor(i);
      return ((tensor.is_constant() ? kConstant : 0) | (tensor.is_variable() ? kVariable : 0) |
              (tensor.sparsity() != nullptr ? kSparse : 0) |
              (folding.from_constant[i] ? kFromConstant : 0));
    });
    json.key("storedAs").object([&] {
      const Conversions conversions(graph);
      for (int32_t i = 0; graph.has_tensor(i); ++i) {
        if (folding.from_constant[i]) json.field(std::to_string(i), conversions.source(i));
      }
    });
    json.key("externalBytes").object([&] {
      for (size_t i = 0; i < count; ++i) {
        const Tensor tensor = graph.tensor(i);
        if (tensor.buffer().storage != Buffer::Storage::kExternal) continue;
        const auto* buffer = model_.external_buffer(tensor.raw().external_buffer());
        if (buffer != nullptr) json.field(std::to_string(i), extent_of(*buffer).size);
      }
    });
    write_column(json, "quantization", count, [&](size_t i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.quantization().kind() == Quantization::Kind::kNone) return std::string();
      return render([&](Text& out) { write_quantization(out, graph, tensor); });
    });
    write_column(json, "preview", count, [&](size_t i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.data().empty() && tensor.compression() == nullptr) return std::string();
      return render([&](Text& out) { write_preview(out, tensor, kPreviewValues); });
    });
  }

  void write_ops(JsonWriter& json, const Subgraph& graph) const {
    const size_t count = graph.op_count();
    const SharedTexts::Columns& ids = shared_->graphs[graph.index()];
    write_column(json, "code", count, [&](size_t i) { return graph.op(i).raw().opcode_index(); });
    write_column(json, "inputs", count, [&](size_t i) { return graph.op(i).inputs(); });
    write_column(json, "outputs", count, [&](size_t i) { return graph.op(i).outputs(); });
    json.field("options", ids.options);
    json.field("activation", ids.activation);
    json.field("group", page_.drawings[graph.index()].groups.of_op);
    json.key("hosts").object([&] {
      const Folding& folding = page_.drawings[graph.index()].folding;
      for (size_t i = 0; i < count; ++i) {
        if (folding.is_folded(i)) json.field(std::to_string(i), folding.host[i]);
      }
    });
    json.key("calls").object([&] {
      for (size_t i = 0; i < count; ++i) {
        const std::vector<Call> calls = graph.op(i).calls();
        if (calls.empty()) continue;
        json.key(std::to_string(i)).objects(calls, [&](const Call& call) {
          json.field("role", call.role);
          json.field("subgraph", call.subgraph);
        });
      }
    });
  }

  const Model& model_;
  std::unique_ptr<SharedTexts> shared_;
  std::vector<Names> names_;  // by subgraph
  PageAnswer page_;
};

}  // namespace

void write_payload(const ShapedModel& model, Sink& sink) {
  const Payload payload(model);
  Text out(sink);
  JsonWriter json(out);
  json.object([&] { payload.write(json); });
  out.flush();
}

}  // namespace tfa
