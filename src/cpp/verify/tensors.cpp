// A tensor's type, shape and data.
#include "model/places.h"
#include "model/values/elements.h"
#include "model/values/sparsity.h"
#include "verify/checks.h"

namespace tfa {
namespace {

constexpr FindingKind kUnknownTypeRule{"unknown-type", Severity::kWarning, kUpgrade};
constexpr FindingKind kShape{"tensor-shape", Severity::kError, kExportAgain};
constexpr FindingKind kShapeSignature{"shape-signature", Severity::kWarning, kExportAgain};
constexpr FindingKind kBufferTooSmall{"buffer-size", Severity::kError, kExportAgain};
constexpr FindingKind kBufferTooLarge{
    "buffer-size", Severity::kWarning,
    "Runtimes ignore the extra bytes. Check the shape and the type."};
constexpr FindingKind kSparsity{"sparsity", Severity::kError, kExportAgain};
constexpr FindingKind kVariableData{"variable-with-data", Severity::kError,
                                    "Give the variable an empty buffer, and set it at run time."};

void check_shape(const Subgraph& graph, size_t index, const Tensor& tensor, Findings& findings) {
  const Ints shape = tensor.shape();
  if (std::ranges::any_of(shape, [](int32_t size) { return size < 0; })) {
    findings.add(kShape, tensor_place(graph, index), "shape ", Bracketed{shape},
                 " is negative; a dynamic dimension belongs in shape_signature");
  } else if (tensor.dense_bytes() == kSaturated) {
    findings.add(kShape, tensor_place(graph, index), "the size of shape ", Bracketed{shape},
                 " overflows 64 bits");
  }
  const Ints signature = view(tensor.raw().shape_signature());
  if (signature.empty()) return;
  bool agrees = signature.size() == shape.size();
  for (size_t i = 0; agrees && i < shape.size(); ++i) {
    agrees = signature[i] == -1 || signature[i] == shape[i];
  }
  if (!agrees) {
    findings.add(kShapeSignature, tensor_place(graph, index), "shape ", Bracketed{shape},
                 " does not fit shape_signature ", Bracketed{signature});
  }
}

// Only the ends of the offset table: a shared vocabulary would otherwise be walked per tensor.
void check_strings(const Subgraph& graph, size_t index, const Tensor& tensor, Findings& findings) {
  const auto strings = Strings::open(tensor.data().read());
  if (!strings ||
      (strings->size() > 0 && !(strings->is_valid(0) && strings->is_valid(strings->size() - 1)))) {
    findings.add(kBufferTooSmall, tensor_place(graph, index), "its table of strings runs past the ",
                 tensor.data().size(), " bytes of ", buffer_label(tensor));
  } else if (strings->size() != tensor.elements()) {
    findings.add(strings->size() < tensor.elements() ? kBufferTooSmall : kBufferTooLarge,
                 tensor_place(graph, index), "shape ", Bracketed{tensor.shape()}, " needs ",
                 tensor.elements(), " strings, but ", buffer_label(tensor), " holds ",
                 strings->size());
  }
}

void check_data(const Subgraph& graph, size_t index, const Tensor& tensor, Findings& findings) {
  if (tensor.is_variable()) {
    findings.add(kVariableData, tensor_place(graph, index), "it is a variable, but has data");
  }
  if (tensor.compression() != nullptr) return;
  if (tensor.type() == Type::STRING) return check_strings(graph, index, tensor, findings);
  if (type_facts(tensor.type()).bits == 0) return;

  uint64_t needed = tensor.dense_bytes();
  if (tensor.sparsity() != nullptr) {
    const SparseLayout layout(tensor);
    if (!layout.problem().empty()) {
      return findings.add(kSparsity, tensor_place(graph, index), layout.problem());
    }
    needed = packed_bytes(tensor.type(), layout.stored_values());
  }
  const uint64_t held = tensor.data().size();
  if (held == needed) return;
  findings.add(held < needed ? kBufferTooSmall : kBufferTooLarge, tensor_place(graph, index),
               std::string_view(tensor.sparsity() != nullptr ? "sparse shape " : "shape "),
               Bracketed{tensor.shape()}, " of ", tensor.type(), " needs ", needed, " bytes, but ",
               buffer_label(tensor), " holds ", held);
}

}  // namespace

TFA_INLINE_CALLEES void check_tensor(const Subgraph& graph, size_t index, ScaleCheck channels,
                                     Findings& findings) {
  const Model& model = graph.model();
  const Tensor tensor = graph.tensor(index);
  if (!is_known(tensor.type())) {
    findings.add(kUnknownTypeRule, tensor_place(graph, index), "its type, ", tensor.type(),
                 ", is newer than our schema");
  }
  check_shape(graph, index, tensor, findings);

  if (const uint32_t buffer = tensor.raw().buffer();
      buffer != 0 && buffer >= model.file_buffers().size()) {
    findings.add(kBufferIndex, tensor_place(graph, index), "it names buffer ", buffer,
                 ", but there are ", model.file_buffers().size());
  }
  if (!tensor.data().empty()) check_data(graph, index, tensor, findings);
  if (tensor.is_external()) {
    const auto* external = model.external_buffer(tensor.raw().external_buffer());
    if (external == nullptr) {
      findings.add(kExternalBuffer, tensor_place(graph, index), "no external buffer has its id, ",
                   tensor.raw().external_buffer());
    } else if (!tensor.data_in_file().empty()) {
      findings.add(kExternalBuffer, tensor_place(graph, index),
                   "it has data both here and in another file");
    } else if (const uint64_t held = extent_of(*external).size;
               tensor.data().empty() && held < tensor.dense_bytes() &&
               tensor.sparsity() == nullptr && is_unpacked(*external)) {
      findings.add(kBufferTooSmall, tensor_place(graph, index), "it needs ", tensor.dense_bytes(),
                   " bytes, but its external buffer holds ", held);
    }
  }
  // The compressor leaves a tensor's scales on its indices, where nothing reads them.
  if (tensor.raw().quantization() != nullptr && !tensor.is_decode_input()) {
    check_quantization(graph, index, channels, findings);
  }
}

}  // namespace tfa
