// The answer of `summary`.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/compiled/compiled.h"
#include "analysis/cost/precision.h"
#include "analysis/detection/detection.h"
#include "analysis/llm/llm.h"
#include "analysis/memory/memory.h"
#include "answers/op_findings.h"
#include "answers/totals.h"
#include "answers/usage/usage.h"
#include "base/finding.h"
#include "base/parallel.h"
#include "ops/infer/dynamic_tensors.h"
#include "targets/litert/needs.h"

namespace tfa {

// Infers the shapes at its first call, from any thread.
using LazyShapes = std::function<const ShapedModel&()>;

// The analyses behind the summary, which the page needs too.
struct SummaryParts {
  struct Checks {
    std::vector<Finding> verified;
    OpFindings of_ops;
  };

  SummaryParts() = default;
  // Runs the tasks.
  SummaryParts(const Model& stored, const LazyShapes& shaped);

  // Independent of each other. They fill in the members, and refer to the arguments.
  Tasks tasks(const Model& stored, const LazyShapes& shaped);
  const Checks& checks(const Model& stored, const LazyShapes& shaped);

  std::unique_ptr<OldestRuntime> oldest_runtime;
  std::unique_ptr<Cost> cost;
  std::unique_ptr<Precision> precision;
  MemoryPlan memory;
  std::optional<uint64_t> total_arena_bytes;
  std::optional<uint64_t> litert_ram_bytes;  // only if the model is not for a microcontroller
  std::vector<Finding> findings;

 private:
  Once<Checks> checks_;
};

struct SummaryAnswer {
  // An input or output of an entry point.
  struct Port {
    std::optional<std::string_view> name;  // in the signature
    int32_t index;
    Tensor tensor;
    std::optional<uint64_t> bytes = std::nullopt;
    std::optional<float> scale = std::nullopt;  // these two only if it has one of each
    std::optional<int64_t> zero_point = std::nullopt;
    std::optional<std::string_view> meaning = std::nullopt;  // of a detection model's output
    Usage::Sentences usage = {};
  };
  struct Signature {
    EntryPoint entry;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    Usage::Sentences usage;
  };

  SummaryAnswer(const ShapedModel& source, const SummaryParts& parts,
                const std::vector<PackedFile>& files);

  const Model& model;
  uint64_t total_bytes = model.bytes().size();
  std::optional<Llm> llm;
  Totals totals;
  std::optional<uint64_t> arena_bytes;
  std::optional<uint64_t> total_arena_bytes;
  std::optional<uint64_t> litert_ram_bytes;
  OldestRuntime oldest_runtime;
  Scheme quantization;
  NamedCounts layers_by_scheme;
  NamedCounts float_ops;
  std::map<WeightFormat, size_t> weight_formats;
  std::vector<Signature> signatures;
  std::map<size_t, std::optional<Detection>> detections;  // by an entry point's subgraph
  std::vector<DynamicTensors> dynamic_tensors;
  NamedCounts ops_by_type;
  NamedCounts flex_ops;
  NamedCounts custom_ops;
  std::optional<Compiled> compiled = Compiled::find(model);
  std::vector<Finding> findings;
};

}  // namespace tfa
