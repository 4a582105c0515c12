#include "answers/usage/usage.h"

#include <algorithm>

#include "answers/metadata.h"
#include "answers/usage/parts.h"

namespace tfa {

UsageGuide::UsageGuide(const Model& model, const std::vector<PackedFile>& files)
    : files_(files), task_(task_metadata(model)), effects_(find_call_effects(model)) {}

const Usage& UsageGuide::of(const Subgraph& graph) {
  const auto [known, is_new] = known_.try_emplace(graph.index());
  Usage& usage = known->second;
  if (!is_new) return usage;

  // Metadata and packed files describe only the first subgraph.
  const bool is_first = graph.index() == 0;
  const auto& notes =
      is_first ? first_subgraph_notes(task_) : empty_table<task::SubGraphMetadata>();
  LabelCounts label_counts;
  const UltralyticsExport* exported = nullptr;
  for (size_t i = 0; is_first && i < files_.size(); ++i) {
    const PackedFile& file = files_[i];
    label_counts[file.name] = file.label_count;
    if (file.ultralytics) exported = &*file.ultralytics;
  }

  const Ints inputs = graph.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorNotes& own = notes_at(tables(notes.input_tensor_metadata()), inputs, i);
    usage.inputs.push_back(describe_input(graph, i, own, inputs.size() == 1 ? exported : nullptr));
  }

  const Ints outputs = graph.outputs();
  usage.outputs.resize(outputs.size());
  const bool has_custom_ops = std::ranges::any_of(graph.model().op_codes(), &OpCode::is_custom);
  const auto detection = has_custom_ops ? Detection::find(graph) : std::nullopt;
  if (exported != nullptr) {
    describe_ultralytics(graph, *exported, usage);
  } else if (!detection) {
    describe_raw_detector(graph, notes, label_counts, usage);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    usage.outputs[i] = describe_output(graph.tensor(outputs[i]),
                                       notes_at(tables(notes.output_tensor_metadata()), outputs, i),
                                       detection ? detection->output_of(outputs[i]) : std::nullopt,
                                       label_counts, std::move(usage.outputs[i]));
  }
  if (!effects_.empty()) describe_call_effects(effects_[graph.index()], usage.whole);
  return usage;
}

bool has_packed_files(const Model& model) {
  constexpr size_t kEndRecord = 22;
  constexpr size_t kSmallestZip = 100;  // with one file
  // Where weights end the file, a remote one would need another request.
  uint64_t data_end = 0;
  for (const Buffer& buffer : model.file_buffers()) {
    if (buffer.storage != Buffer::Storage::kOffset) continue;
    data_end = std::max(data_end, model.offset_of(buffer.data) + buffer.data.size());
  }
  return data_end + kSmallestZip <= model.bytes().size() &&
         as_text(model.bytes().last(kEndRecord).read()).starts_with("PK\5\6");
}

}  // namespace tfa
