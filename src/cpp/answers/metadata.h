// The answer of `metadata`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/compiled/compiled.h"
#include "answers/usage/usage.h"
#include "base/finding.h"
#include "model/metadata.h"

namespace tfa {

// A file in the zip that follows the model. The caller reads these, since the core inflates
// nothing.
struct PackedFile {
  std::string name;
  uint64_t size;
  std::optional<size_t> label_count = std::nullopt;
  std::vector<std::string> first_labels = {};
  std::optional<UltralyticsExport> ultralytics = std::nullopt;

  static constexpr size_t kFirstLabels = 5;
};

// The packed files that the task metadata says hold labels.
std::vector<std::string> label_files(const Model& model);

struct MetadataAnswer {
  struct Entry {
    std::string_view name;
    uint32_t buffer;
    size_t size;
    std::optional<std::string_view> text;  // if that is what it holds
  };

  struct Port {
    Tensor tensor;
    Usage::Sentences usage;
  };

  // `damage` says what could not be read of the packed files.
  MetadataAnswer(const Model& source, std::vector<PackedFile> files,
                 const std::vector<std::string>& damage);

  const Model& model;
  std::vector<Entry> entries;
  std::optional<RuntimeVersion> min_runtime;
  Nested task;
  Nested conversion;
  SourceMap sources;
  size_t ops_with_location = 0;
  std::vector<Port> inputs;  // of the first subgraph
  std::vector<Port> outputs;
  Usage::Sentences usage;  // of that subgraph as a whole
  std::vector<PackedFile> packed_files;
  std::optional<Compiled> compiled = Compiled::find(model);
  std::vector<Finding> findings;
};

}  // namespace tfa
