#include "verify/packaging.h"

#include <algorithm>

namespace tfa {
namespace {

constexpr std::string_view kWriteArray =
    "Declare it `alignas(16) const`. `tflite-analyzer edit MODEL out.cc` writes such a file.";

// Only warnings: a linker may happen to align an array, and an app may copy an asset out.
constexpr std::pair<FindingKind, std::string_view> kFaults[] = {
    {{"array-alignment", Severity::kWarning, kWriteArray},
     "the C array is not declared aligned, so it may start at an odd address, where reading the "
     "model can fault"},
    {{"array-not-const", Severity::kWarning, kWriteArray},
     "the C array is not const, so firmware keeps the whole model in RAM as well as in flash"},
    {{"apk-compressed", Severity::kWarning,
      "Add \"tflite\", or the file's own suffix, to noCompress under androidResources in "
      "build.gradle."},
     "the APK stores the model compressed, so the app cannot map it: openFd fails with \"This file "
     "can not be opened as a file descriptor; it is probably compressed\""},
};

}  // namespace

std::vector<Finding> packaging_findings(const std::vector<std::string>& codes) {
  std::vector<Finding> findings;
  for (const auto& [kind, message] : kFaults) {
    if (std::ranges::count(codes, kind.code) > 0)
      findings.push_back({kind, {}, std::string(message)});
  }
  return findings;
}

}  // namespace tfa
