// A model as it is to be written. It starts as a copy of an immutable model, which must outlive it,
// and borrows that one's weights and whatever else no change needs to look into.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/model.h"

namespace tfa {

using Sizes = std::vector<int32_t>;
using TensorId = int32_t;  // in its subgraph; -1 is an absent operand

// Why a model cannot be changed as asked. Like a ModelError's, the message follows its name.
[[noreturn]] void refuse(const std::string& clause);

struct PlannedBuffer {
  [[nodiscard]] uint64_t size() const { return made ? made->size() : stored.size(); }

  FileRange stored = {};
  std::shared_ptr<const std::vector<uint8_t>> made = nullptr;  // in place of `stored`
  bool is_by_offset = false;                                   // rather than inside the FlatBuffer
};

// A table of the schema, with some fields changed: Options(kTag<GatherOptions>).set("axis", 1).
class Options {
 public:
  struct Change {
    const FieldInfo* field;
    std::vector<double> values;  // one, unless the field is a vector
  };

  Options() = default;
  explicit Options(OptionsTag kind) : tag(kind), stored(options_table(kind), nullptr) {}
  Options(OptionsTag kind, Record record) : tag(kind), stored(record) {}

  // A number, a bool or an enum.
  template <typename Value>
    requires std::is_scalar_v<Value>
  Options& set(std::string_view field, Value value) {
    return change(field, {static_cast<double>(value)});
  }
  Options& set(std::string_view field, const Sizes& values) {
    return change(field, {values.begin(), values.end()});
  }
  // The field's present values, if it holds numbers.
  [[nodiscard]] std::vector<double> get(const FieldInfo& field) const;

  OptionsTag tag = 0;
  Record stored;
  std::vector<Change> changes;

 private:
  Options& change(std::string_view field, std::vector<double> values);
};

struct Scales {
  std::vector<float> scales;  // empty for a tensor that is not quantized
  std::vector<int64_t> zero_points = {};
  int32_t axis = 0;
};

struct PlannedTensor {
  std::string name;
  Type type = Type::FLOAT32;
  Sizes shape = {};
  Sizes signature = {};  // -1 for each dynamic dimension; empty if the file has none
  uint32_t buffer = 0;
  bool has_rank = true;
  bool is_variable = false;
  const fb::QuantizationParameters* quantization = nullptr;
  std::optional<Scales> new_scales = std::nullopt;  // in place of `quantization`
  // The tensors that hold its scales and zero points, if its quantization has blocks.
  TensorId block_scales = -1;
  TensorId block_zero_points = -1;
  const fb::SparsityParameters* sparsity = nullptr;
  const fb::Tensor* source = nullptr;  // null for a new one
};

struct PlannedCode {
  Op builtin;
  int32_t version = 1;
  std::string_view custom_name = {};

  bool operator==(const PlannedCode&) const = default;
};

struct PlannedOp {
  uint32_t code = 0;  // a position in `Plan::codes`
  std::vector<TensorId> inputs = {};
  std::vector<TensorId> outputs = {};
  std::vector<TensorId> intermediates = {};
  Options options = {};
  FileRange custom_options = {};
  int32_t debug_index = -1;
  const fb::Operator* source = nullptr;  // null for a new one
};

struct PlannedGraph {
  TensorId add(PlannedTensor tensor) {
    tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(tensors.size() - 1);
  }

  std::string_view name;
  std::vector<PlannedTensor> tensors;
  std::vector<PlannedOp> ops;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  const fb::SubGraph* source;
};

struct PlannedSignature {
  using Ports = std::vector<std::pair<std::string, TensorId>>;

  std::string_view key;
  uint32_t graph;
  Ports inputs;
  Ports outputs;
};

struct PlannedMetadata {
  std::string_view name;
  uint32_t buffer;
};

struct Plan {
  // `model` must have passed `require_writable`. Its tensors keep their indices.
  explicit Plan(const Model& model);

  uint32_t code_for(const PlannedCode& code);
  uint32_t add_buffer(std::vector<uint8_t> bytes);

  const Model* source;
  std::vector<PlannedCode> codes;
  std::vector<PlannedGraph> graphs;
  std::vector<PlannedBuffer> buffers;  // the first is empty, and stands for no data
  std::vector<PlannedSignature> signatures;
  std::vector<PlannedMetadata> metadata;
  std::vector<uint8_t> packed_files;  // a zip to take the place of the source's, unless empty
};

template <typename T>
std::vector<uint8_t> bytes_of_values(const std::vector<T>& values) {
  const auto* start = reinterpret_cast<const uint8_t*>(values.data());
  return {start, start + (values.size() * sizeof(T))};
}

inline Sizes sizes_of(Ints values) { return {values.begin(), values.end()}; }

// Refuses a model of which writing would lose something: fields newer than our schema, weights that
// are not here, or references that lead nowhere.
void require_writable(const Model& model);

// Drops the ops whose results nothing needs, and then unused tensors, subgraphs, op codes and
// buffers. All indices may change.
void drop_unused(Plan& plan);

}  // namespace tfa
