#include "verify/metadata.h"

#include "base/escape.h"
#include "model/metadata.h"
#include "model/places.h"
#include "ops/image_intake.h"

namespace tfa {
namespace {

constexpr FindingKind kDamaged{
    "metadata-damaged", Severity::kWarning,
    "Tools that read this entry will fail. Write it again, or remove it."};
constexpr FindingKind kNormalizedTwice{
    "normalized-twice", Severity::kWarning,
    "Run `tflite-analyzer edit MODEL OUT --mean 0 --std 1` for a graph that takes 0..255, or give "
    "--std 255 for one that takes 0..1."};

void check_normalization(const Subgraph& graph, const Nested& task, Findings& findings) {
  const auto all = tables(first_subgraph_notes(task).input_tensor_metadata());
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const TensorNotes& notes = notes_at(all, graph.inputs(), i);
    if (processing<task::NormalizationOptions>(notes) == nullptr) continue;
    const ImageIntake intake(graph, i);
    const auto* repeated = intake.repeated_by(notes);
    if (repeated == nullptr || !intake.scaling) continue;
    findings.add(kNormalizedTwice, tensor_place(graph, graph.inputs()[i]), "the graph maps ",
                 *intake.scaling, " itself, and an app that follows the metadata first computes ",
                 Normalization(*repeated).formula("pixel"));
  }
}

}  // namespace

void check_metadata(const Model& model, Findings& findings) {
  const auto place = [](std::string_view name) { return Place{concat("metadata ", Quoted{name})}; };
  const auto check = [&](std::string_view name, const Nested& nested) {
    if (!nested.problem().empty()) findings.add(kDamaged, place(name), nested.problem());
  };
  if (model.metadata().empty()) return;
  const Nested task = task_metadata(model);
  check(kTaskMetadata, task);
  if (model.has_subgraph(0)) check_normalization(model.subgraphs().front(), task, findings);
  check(kConversionMetadata, conversion_metadata(model));
  check(kDebugMetadata, debug_metadata(model));
  const std::string_view version = min_runtime_text(model);
  if (!version.empty() && !RuntimeVersion::parse(version)) {
    findings.add(kDamaged, place(kMinRuntimeVersion), Quoted{version}, " is not a version");
  }
}

}  // namespace tfa
