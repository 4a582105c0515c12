// The one list of targets. The command line, its help, Python and the page all read it.
#include "targets/registry.h"

#include <algorithm>

#include "targets/ethos/ethos.h"
#include "targets/gpu/gpu.h"
#include "targets/litert/interpreter.h"
#include "targets/litert/litert.h"
#include "targets/litert_lm/litert_lm.h"
#include "targets/mediapipe/mediapipe.h"
#include "targets/micro/micro.h"
#include "targets/mldrift/mldrift.h"

namespace tfa {
namespace {

constexpr std::string_view kLitertRevision = "LiteRT f674577";
constexpr std::string_view kMicroRevision = "tflite-micro 90b983c";
constexpr std::string_view kVelaRevision = "Vela 5.2.0";
constexpr std::string_view kMediaPipeRevision = "MediaPipe 1.5.0";

constexpr Target::Traits kLitert{
    .takes_version = true, .takes_strict = true, .prepares_on_demand = true};
constexpr Target::Traits kXnnpack{
    .takes_strict = true, .delegates = true, .prepares_on_demand = true};
constexpr Target::Traits kLitertLm{.takes_bundle = true, .is_on_page = false, .is_in_all = false};
constexpr Target::Traits kMicroVariant{.is_on_page = false};
constexpr Target::Traits kEthos{.takes_strict = true, .delegates = true};
constexpr Target::Traits kEthosVariant{
    .takes_strict = true, .delegates = true, .is_on_page = false, .is_in_all = false};

constexpr Target::Traits kMediaPipe{.is_on_page = false, .is_in_all = false};

constexpr Target::Traits kClassicGpu{
    .takes_strict = true,
    .delegates = true,
    .about = "This is the classic GPU delegate. For CompiledModel's backend, see gpu:mldrift."};
constexpr Target::Traits kMlDrift{
    .takes_strict = true,
    .delegates = true,
    .about = "This is CompiledModel's GPU backend. For the classic GPU delegate, see gpu."};

// clang-format off
constexpr Target kTargets[] = {
    {"litert", "LiteRT", kLitertRevision, litert::check, Runtime::kLitert, kLitert},
    {"micro", "Micro", kMicroRevision, micro::check, Runtime::kMicro},
    {"micro:cmsis-nn", "Micro", kMicroRevision, micro::check_cmsis_nn, Runtime::kMicro, kMicroVariant},
    {"micro:cmsis-nn-mve", "Micro", kMicroRevision, micro::check_cmsis_nn_mve, Runtime::kMicro, kMicroVariant},
    {"xnnpack", "XNNPACK", kLitertRevision, litert::check_xnnpack, Runtime::kLitert, kXnnpack},
    {"gpu", "GPU", kLitertRevision, gpu::check, Runtime::kLitert, kClassicGpu},
    {"gpu:mldrift", "GPU (ML Drift)", kLitertRevision, mldrift::check, Runtime::kLitert, kMlDrift},
    {"litert-lm", "LiteRT-LM", "LiteRT-LM 0.20.1", litert_lm::check, Runtime::kLitert, kLitertLm},
    {"ethos-u55-32", "Ethos-U55", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthosVariant},
    {"ethos-u55-64", "Ethos-U55", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthosVariant},
    {"ethos-u55-128", "Ethos-U55", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthos},
    {"ethos-u55-256", "Ethos-U55", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthosVariant},
    {"ethos-u65-256", "Ethos-U65", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthosVariant},
    {"ethos-u65-512", "Ethos-U65", kVelaRevision, ethos::check_u55, Runtime::kVela, kEthosVariant},
    {"ethos-u85-128", "Ethos-U85", kVelaRevision, ethos::check_u85, Runtime::kVela, kEthosVariant},
    {"ethos-u85-256", "Ethos-U85", kVelaRevision, ethos::check_u85, Runtime::kVela, kEthosVariant},
    {"ethos-u85-512", "Ethos-U85", kVelaRevision, ethos::check_u85, Runtime::kVela, kEthosVariant},
    {"ethos-u85-1024", "Ethos-U85", kVelaRevision, ethos::check_u85, Runtime::kVela, kEthosVariant},
    {"ethos-u85-2048", "Ethos-U85", kVelaRevision, ethos::check_u85, Runtime::kVela, kEthosVariant},
    {"mediapipe:image-classifier", "MediaPipe", kMediaPipeRevision, mediapipe::check_image_classifier, Runtime::kLitert, kMediaPipe},
    {"mediapipe:object-detector", "MediaPipe", kMediaPipeRevision, mediapipe::check_object_detector, Runtime::kLitert, kMediaPipe},
    {"mediapipe:image-segmenter", "MediaPipe", kMediaPipeRevision, mediapipe::check_image_segmenter, Runtime::kLitert, kMediaPipe},
    {"mediapipe:image-embedder", "MediaPipe", kMediaPipeRevision, mediapipe::check_image_embedder, Runtime::kLitert, kMediaPipe},
    {"mediapipe:audio-classifier", "MediaPipe", kMediaPipeRevision, mediapipe::check_audio_classifier, Runtime::kLitert, kMediaPipe},
    {"mediapipe:text-classifier", "MediaPipe", kMediaPipeRevision, mediapipe::check_text_classifier, Runtime::kLitert, kMediaPipe},
};
// clang-format on

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target* find_target(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &Target::name);
  return found == std::end(kTargets) ? nullptr : found;
}

}  // namespace tfa
