#include "answers/packing.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/escape.h"

namespace tfa {
namespace {

using Kind = Member::Kind;
using litert_lm::Packing;
using litert_lm::refusal;

constexpr std::string_view kMainForGpu = "artisan_text_decoder";

// What may follow "tf_lite_" in a section's model_type, each between spaces.
constexpr std::string_view kModelTypes =
    " acoustic artisan_text_decoder audio_adapter audio_encoder audio_encoder_hw audio_frontend"
    " audio_vocoder aux codec_decoder codec_embedding embed_probs embedder encoder_decoder"
    " end_of_audio end_of_vision image_decoder image_denoiser image_encoder llm_backbone mtp_aux"
    " mtp_drafter mtp_embedding nam_attention nam_text_encoder per_layer_embedder prefill_decode"
    " self_conditioner talker text_decoder text_embedder text_embedding text_encoder"
    " text_projection tts_decoder tts_projector vision_adapter vision_encoder vocoder ";

constexpr FindingKind kCompressed{"litert-lm-format", Severity::kError,
                                  "Zip the files again without compression, as with zip -0."};
constexpr FindingKind kInFolder =
    kCompressed.with_remedy("Zip the files again, without their folder.");
constexpr FindingKind kNoMain{"litert-lm-model", Severity::kError,
                              "Pack the bundle again, with the model_type tf_lite_prefill_decode "
                              "for the model that prefills and decodes."};
constexpr FindingKind kModelType = kNoMain.with_remedy(
    "Pack the bundle again with litert-lm-builder, which writes only known types.");
constexpr FindingKind kTokenizer{
    "litert-lm-tokenizer", Severity::kError,
    "Pack the bundle again with the model's tokenizer: litert-lm-builder takes it as "
    "sp_tokenizer or hf_tokenizer."};
constexpr FindingKind kMetadata{
    "litert-lm-metadata", Severity::kError,
    "Pack the bundle again with LLM metadata that has stop_tokens: litert-lm-builder takes it as "
    "llm_metadata."};
constexpr FindingKind kBackend{"litert-lm-backend", Severity::kWarning,
                               "Give the engine that backend."};

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool is_known_type(const std::string& stated) {
  constexpr std::string_view kPrefix = "tf_lite_";
  const std::string type = lowered(stated);
  return type.starts_with(kPrefix) && type.find(' ') == std::string::npos &&
         kModelTypes.find(concat(' ', type.substr(kPrefix.size()), ' ')) != std::string::npos;
}

// The members of one .litertlm or .task. An APK may hold several, each as a folder.
class Parts {
 public:
  Parts(const Bundle& bundle, const Member& model) : bundle_(bundle), is_zip_(!model.section) {
    for (const Member& member : bundle.members) {
      if (member.folder() == model.folder()) members_.push_back(&member);
    }
  }

  // Of several, the engine keeps the last. It takes an empty one for none.
  [[nodiscard]] const Member* find(Kind kind, std::string_view role = kMainRole) const {
    const Member* last = nullptr;
    for (const Member* member : members_) {
      const bool fits = member->role ? member->role == role : kind != Kind::kModel;
      if (member->kind == kind && fits && member->bytes > 0) last = member;
    }
    return last;
  }

  [[nodiscard]] const Member* main() const {
    const Member* found = find(Kind::kModel);
    return found != nullptr ? found : find(Kind::kModel, kMainForGpu);
  }

  [[nodiscard]] Packing packing(const Member& model) const {
    const auto is_cpu = [](const std::string& backend) { return lowered(backend) == "cpu"; };
    const auto names_caches = [](const Member* member) {
      return member->section && member->section->kind == "ExecutorMetadataProto";
    };
    return {.is_main = &model == find(Kind::kModel),
            .is_for_cpu = model.role != kMainForGpu &&
                          (model.backends.empty() || std::ranges::any_of(model.backends, is_cpu)),
            .is_for_npu = find(Kind::kModel, "aux") != nullptr,
            .has_embedder = find(Kind::kModel, kEmbedderRole) != nullptr,
            .has_per_layer_embedder = find(Kind::kModel, kPerLayerEmbedderRole) != nullptr,
            .names_its_caches = std::ranges::any_of(members_, names_caches)};
  }

  [[nodiscard]] std::vector<Finding> missing() const {
    Findings findings;
    const auto add = [&](const FindingKind& kind, std::string_view what, std::string_view in_zip,
                         std::string_view otherwise) {
      const Finding found = refusal(kind, place(), what, is_zip_ ? in_zip : otherwise);
      findings.add(kind, found.place, found.message);
    };
    constexpr std::string_view kNoMainInZip = "TF_LITE_PREFILL_DECODE model file not found";
    // A bundle inside another file has its own name, with a suffix, for a folder.
    if (!folder().empty() && folder().find('.') == std::string_view::npos && is_zip_)
      add(kInFolder, "its files are in a folder", kNoMainInZip, {});
    if (folder().empty() && is_zip_ && std::ranges::any_of(members_, is_deflated))
      add(kCompressed, "the zip is compressed", "Expected uncompressed zip archive", {});
    for (const Member* member : members_) {
      const std::string type = member->section ? member->section->model_type : "";
      if (type.empty() || member->kind == Kind::kFile || is_known_type(type)) continue;
      add(kModelType, concat("a section has the model_type ", Quoted{type}), {},
          "Unknown model type");
    }
    if (main() == nullptr) {
      add(kNoMain, "it has no model that prefills and decodes", kNoMainInZip,
          "tf_lite_prefill_decode not found");
    }
    if (find(Kind::kTokenizer) == nullptr) {
      add(is_zip_ ? kTokenizer.with_remedy("Add its SentencePiece model as TOKENIZER_MODEL.")
                  : kTokenizer,
          "it has no tokenizer", "No file with name: TOKENIZER_MODEL", "No tokenizer found");
    }
    const FindingKind of_metadata =
        is_zip_ ? kMetadata.with_remedy("Add LlmParameters with stop_tokens as METADATA.")
                : kMetadata;
    if (const Member* part = find(Kind::kLlmMetadata); part == nullptr) {
      add(of_metadata, "it has no LLM metadata", "No file with name: METADATA",
          "LlmMetadata not found");
    } else if (const LlmMetadata read = bundle_.read_llm_metadata(*part);
               !read.unreadable && !read.has_stop_token) {
      constexpr std::string_view kError = "Stop tokens are required";
      add(of_metadata, "its LLM metadata has no stop token, so the application must give one",
          kError, kError);
    }
    return std::move(findings).finish();
  }

  void add_damage(std::vector<Finding>& findings) const {
    if (const Member* part = find(Kind::kLlmMetadata)) {
      if (const auto why = bundle_.read_llm_metadata(*part).unreadable)
        findings.push_back(refusal(kMetadata, place(), *why, "Failed to parse LlmMetadata"));
    }
    if (const Member* part = find(Kind::kTokenizer)) {
      const Tokenizer read = bundle_.read_tokenizer(*part);
      if (!read.unreadable || read.is_too_large) return;
      findings.push_back({kTokenizer, {.text = place()}, *read.unreadable});
    }
  }

 private:
  static bool is_deflated(const Member* member) { return member->stored_bytes != member->bytes; }

  [[nodiscard]] std::string_view folder() const { return members_.front()->folder(); }
  [[nodiscard]] std::string place() const {
    return folder().empty() ? "bundle" : concat(Printable{folder()});
  }

  const Bundle& bundle_;
  bool is_zip_;
  std::vector<const Member*> members_;
};

}  // namespace

std::shared_ptr<const Packing> packing_of(const Bundle& bundle, const Member& model) {
  if (!model.role) return nullptr;
  const Parts parts(bundle, model);
  auto packing = std::make_shared<Packing>(parts.packing(model));
  if (parts.main() != nullptr && parts.main() != &model) return packing;
  packing->faults = parts.missing();
  parts.add_damage(packing->faults);
  if (!packing->is_for_cpu) {
    const std::string backend = model.backends.empty() ? "gpu" : model.backends.front();
    packing->faults.push_back({kBackend,
                               {},
                               concat("it needs the backend ", Quoted{backend},
                                      ", and the engine's default is the CPU")});
  }
  return packing;
}

std::vector<Finding> missing_parts(const Bundle& bundle) {
  std::vector<Finding> found;
  std::set<std::string_view> folders;
  for (const Member* model : bundle.models()) {
    if (!model->role || !folders.insert(model->folder()).second) continue;
    const Parts parts(bundle, *model);
    const Member* main = parts.find(Kind::kModel);
    if (main == nullptr && parts.find(Kind::kLlmMetadata) == nullptr) continue;
    for (Finding& each : parts.missing()) found.push_back(std::move(each));
    if (main == nullptr) continue;
    try {
      for (Finding& each : check_signatures(main->open()->stored, parts.packing(*main))) {
        each.place.text = concat(Printable{main->name}, ' ', each.place.text);
        found.push_back(std::move(each));
      }
    } catch (const MemberError&) {  // it is reported with the model
      continue;
    }
  }
  for (Finding& each : found) each.kind.severity = std::max(each.kind.severity, Severity::kWarning);
  return found;
}

}  // namespace tfa
