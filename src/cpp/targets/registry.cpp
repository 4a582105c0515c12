// The one list of targets. The command line, its help, Python and the page all read it.
#include "targets/registry.h"

#include <algorithm>

#include "targets/ethos/ethos.h"
#include "targets/gpu/gpu.h"
#include "targets/litert/interpreter.h"
#include "targets/litert/litert.h"
#include "targets/micro/micro.h"
#include "targets/mldrift/mldrift.h"

namespace tfa {
namespace {

constexpr std::string_view kLitertRevision = "LiteRT f674577";
constexpr std::string_view kMicroRevision = "tflite-micro 90b983c";
constexpr std::string_view kVelaRevision = "Vela 5.2.0";

constexpr Target::Traits kLitert{
    .takes_version = true, .takes_strict = true, .prepares_on_demand = true};
constexpr Target::Traits kXnnpack{
    .takes_strict = true, .delegates = true, .prepares_on_demand = true};
constexpr Target::Traits kMicro{.takes_arena = true, .uses_litert_loader = false};
constexpr Target::Traits kMicroVariant{
    .takes_arena = true, .uses_litert_loader = false, .is_on_page = false};
constexpr Target::Traits kEthos{
    .takes_strict = true, .delegates = true, .uses_litert_loader = false};
constexpr Target::Traits kEthosVariant{.takes_strict = true,
                                       .delegates = true,
                                       .uses_litert_loader = false,
                                       .is_on_page = false,
                                       .is_in_all = false};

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
    {"litert", "LiteRT", kLitertRevision, litert::check, kLitert},
    {"micro", "Micro", kMicroRevision, micro::check, kMicro},
    {"micro:cmsis-nn", "Micro", kMicroRevision, micro::check_cmsis_nn, kMicroVariant},
    {"micro:cmsis-nn-mve", "Micro", kMicroRevision, micro::check_cmsis_nn_mve, kMicroVariant},
    {"xnnpack", "XNNPACK", kLitertRevision, litert::check_xnnpack, kXnnpack},
    {"gpu", "GPU", kLitertRevision, gpu::check, kClassicGpu},
    {"gpu:mldrift", "GPU (ML Drift)", kLitertRevision, mldrift::check, kMlDrift},
    {"ethos-u55-32", "Ethos-U55", kVelaRevision, ethos::check_u55, kEthosVariant},
    {"ethos-u55-64", "Ethos-U55", kVelaRevision, ethos::check_u55, kEthosVariant},
    {"ethos-u55-128", "Ethos-U55", kVelaRevision, ethos::check_u55, kEthos},
    {"ethos-u55-256", "Ethos-U55", kVelaRevision, ethos::check_u55, kEthosVariant},
    {"ethos-u65-256", "Ethos-U65", kVelaRevision, ethos::check_u55, kEthosVariant},
    {"ethos-u65-512", "Ethos-U65", kVelaRevision, ethos::check_u55, kEthosVariant},
    {"ethos-u85-128", "Ethos-U85", kVelaRevision, ethos::check_u85, kEthosVariant},
    {"ethos-u85-256", "Ethos-U85", kVelaRevision, ethos::check_u85, kEthosVariant},
    {"ethos-u85-512", "Ethos-U85", kVelaRevision, ethos::check_u85, kEthosVariant},
    {"ethos-u85-1024", "Ethos-U85", kVelaRevision, ethos::check_u85, kEthosVariant},
    {"ethos-u85-2048", "Ethos-U85", kVelaRevision, ethos::check_u85, kEthosVariant},
};
// clang-format on

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target* find_target(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &Target::name);
  return found == std::end(kTargets) ? nullptr : found;
}

}  // namespace tfa
