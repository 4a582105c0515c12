#include "targets/mediapipe/mediapipe.h"

#include "targets/mediapipe/demands.h"
#include "targets/mediapipe/runtime.h"

namespace tfa::mediapipe {
namespace {

constexpr RuntimeVersion kMetadataParser{{1, 5, 0}};
constexpr FindingKind kSignatures =
    kModel.with_remedy("Keep one signature: `tflite-analyzer edit MODEL OUT --signature KEY`.");
constexpr FindingKind kUnread{"mediapipe-metadata", Severity::kWarning, kMetadata.remedy};

// What every task does first. Nothing else is asked of metadata that fails here.
Unmet loadable_metadata(const Subject& s) {
  if (!s.nested.problem().empty()) {
    constexpr size_t kIdentifierPlace = 4;
    const std::string_view bytes = as_text(metadata_bytes(s.model, kTaskMetadata));
    if (bytes.substr(std::min(bytes.size(), kIdentifierPlace)).starts_with("M001"))
      return Finding{kUnread, {}, "its task metadata is damaged, so no demand was checked"};
    return refusal(kMetadata, "its task metadata is in another format",
                   "Invalid metadata schema version");
  }
  const std::string_view parser = view(s.root.min_parser_version());
  if (RuntimeVersion::parse(parser) > kMetadataParser) {
    return refusal(kMetadata,
                   concat("its metadata's min_parser_version is ", Quoted{parser},
                          ", and may be at most ", kMetadataParser.text()),
                   "Metadata schema version");
  }
  return {};
}

Unmet stored_files(const Subject& s) {
  if (!s.zip.compressed) return {};
  return refusal(
      kMetadata.with_remedy("Pack the files again without compression, as `zip -0` does."),
      concat("the packed file ", Quoted{*s.zip.compressed}, " is compressed"),
      "Expected uncompressed zip archive");
}

Unmet subgraph_described(const Subject& s) {
  if (!s.has_metadata() || !tables(s.root.subgraph_metadata()).empty()) return {};
  return possible_crash("its metadata has an empty list of subgraphs");
}

Unmet one_subgraph(const Subject& s, std::string_view error) {
  const size_t count = s.model.subgraphs().size();
  if (count == 1) return {};
  return refusal(s.model.signatures().size() > 1 ? kSignatures : kModel,
                 concat("it has ", count, " subgraphs, and the task takes one"), error);
}

Unmet classifier_subgraph(const Subject& s) {
  return one_subgraph(s, "Classification tflite models are assumed to have a single subgraph");
}

Unmet detector_subgraph(const Subject& s) {
  return one_subgraph(s, "Expected a model with a single subgraph");
}

Unmet segmenter_subgraph(const Subject& s) {
  return one_subgraph(s, "Segmentation tflite models are assumed to have a single subgraph");
}

Unmet audio_subgraph(const Subject& s) {
  if (!s.has_metadata()) return {};  // which the task says first
  return one_subgraph(s, "Audio classification tflite models are assumed to have a single");
}

Unmet one_signature(const Subject& s) {
  const size_t count = s.model.signatures().size();
  if (count <= 1) return {};
  for (const fb::SignatureDef& signature : s.model.signatures()) {
    if (view(signature.signature_key()) == "<placeholder signature>") return {};
  }
  return refusal(kSignatures,
                 concat("it has ", count, " signatures, and the task cannot choose one"),
                 "Signature key not found");
}

using Demand = Unmet (*)(const Subject&);

// Each task's demands are in the order in which it meets them, so the first that is unmet gives
// the error that the app shows.
constexpr Demand kImageClassifier[] = {image_input,   image_normalization, classifier_subgraph,
                                       score_types,   outputs_described,   score_metadata,
                                       outputs_named, one_signature,       image_without_alpha,
                                       score_counts};
constexpr Demand kObjectDetector[] = {
    detector_subgraph, detector_has_metadata, image_input,   image_normalization, detector_outputs,
    outputs_named,     detector_metadata,     one_signature, image_without_alpha, detections};
constexpr Demand kImageSegmenter[] = {
    segmenter_subgraph, mask_labels, segmenter_input, image_normalization, one_signature,
    segmenter_alpha,    masks};
constexpr Demand kImageEmbedder[] = {image_input, image_normalization, embeddings, one_signature,
                                     image_without_alpha};
constexpr Demand kAudioClassifier[] = {audio_subgraph,    audio_input,    score_types,
                                       outputs_described, score_metadata, outputs_named,
                                       one_signature,     audio_fits,     score_counts};
constexpr Demand kTextClassifier[] = {text_inputs,       classifier_subgraph, score_types,
                                      outputs_described, score_metadata,      outputs_named,
                                      tokenizer,         one_signature,       score_counts};

std::vector<Finding> unmet_demands(const Subject& s, std::span<const Demand> demands) {
  std::vector<Finding> findings;
  const auto meets = [&](Demand demand) {
    Unmet unmet = demand(s);
    if (unmet) findings.push_back(*unmet);
    return !unmet;
  };
  meets(verified_graphs);
  if (!meets(loadable_metadata) || !meets(subgraph_described)) return findings;
  meets(stored_files);
  for (const Demand demand : demands) meets(demand);
  return findings;
}

TargetResult check(std::span<const Demand> demands, const ShapedModel& shaped,
                   const TargetRequest& request) {
  if (!shaped.stored().has_subgraph(0)) return {};
  return {errors_first(
      {unmet_demands(Subject(shaped.inferred()), demands), runtime_findings(shaped, request)})};
}

}  // namespace

TargetResult check_image_classifier(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kImageClassifier, shaped, request);
}

TargetResult check_object_detector(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kObjectDetector, shaped, request);
}

TargetResult check_image_segmenter(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kImageSegmenter, shaped, request);
}

TargetResult check_image_embedder(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kImageEmbedder, shaped, request);
}

TargetResult check_audio_classifier(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kAudioClassifier, shaped, request);
}

TargetResult check_text_classifier(const ShapedModel& shaped, const TargetRequest& request) {
  return check(kTextClassifier, shaped, request);
}

}  // namespace tfa::mediapipe
