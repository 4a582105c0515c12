// The parts of verify(), one file each.
#pragma once

#include "base/finding.h"
#include "model/model.h"
#include "verify/verify.h"

namespace tfa {

inline constexpr std::string_view kExportAgain =
    "Export the model again. If a script edited it after conversion, fix that script.";
inline constexpr std::string_view kUpgrade =
    "Upgrade tflite-analyzer. If it is current, the file is damaged or from a forked runtime.";

inline constexpr FindingKind kTensorIndex{"tensor-index", Severity::kError, kExportAgain};
inline constexpr FindingKind kBufferIndex{"buffer-index", Severity::kError, kExportAgain};
inline constexpr FindingKind kExternalBuffer{"external-buffer", Severity::kError, kExportAgain};
inline constexpr FindingKind kBufferRange{
    "buffer-range", Severity::kError,
    "The file is probably cut short (truncated): download or copy it again."};

void check_model_tables(const Model& model, Findings& findings);
void check_external_files(const Model& model, Findings& findings);
void check_unfinished(const Model& model, Findings& findings);
void check_compression(const Model& model, ScaleCheck depth, Findings& findings);
void check_calls(const Model& model, Findings& findings);
void check_variables(const Model& model, Findings& findings);
void check_dataflow(const Subgraph& graph, Findings& findings);
void check_op(const Subgraph& graph, size_t index, Findings& findings);
void check_tensor(const Subgraph& graph, size_t index, ScaleCheck channels, Findings& findings);
void check_quantization(const Subgraph& graph, size_t index, ScaleCheck channels,
                        Findings& findings);

}  // namespace tfa
