// The text report. People grep it, so its Subgraph#, Op#, T#, Signature# and size lines keep the
// grammar of tf.lite.experimental.Analyzer; what we add comes at the end of a line.
#include "report/text/txt.h"

#include <cmath>

#include "base/inlining.h"
#include "base/parallel.h"
#include "describe/tensor_text.h"
#include "model/batches.h"
#include "model/places.h"
#include "model/slices.h"
#include "model/values/skim.h"
#include "model/values/sparsity.h"
#include "report/reports.h"
#include "verify/verify.h"

namespace tfa {
namespace {

constexpr size_t kPreviewLength = 5;
constexpr std::string_view kRule =
    "---------------------------------------------------------------\n";

void write_labels(Text& out, const Subgraph& graph, Ints tensors) {
  join(out, tensors, ", ", [&](int32_t i) { out << TensorLabel{graph.index(), i}; });
}

void write_heading(Text& out, const Subgraph& graph) {
  out << "Subgraph#" << graph.index();
  if (graph.raw().name() != nullptr) out << ' ' << Printable{graph.name()};
  out << '(';
  write_labels(out, graph, graph.inputs());
  out << ") -> [";
  write_labels(out, graph, graph.outputs());
  out << "]\n";
}

bool names_calls_among_inputs(Op op) {
  return op == Op::IF || op == Op::WHILE || op == Op::CALL_ONCE;
}

TFA_RARELY_CALLED void write_calls(Text& out, const Operator& op) {
  for (const Call& call : op.calls()) {
    if (op.builtin() != Op::CALL_ONCE) {
      out << ", " << static_cast<char>(call.role[0] - 'a' + 'A') << call.role.substr(1) << ": ";
    }
    out << "Subgraph#" << call.subgraph;
  }
}

void write_op(Text& out, const Subgraph& graph, size_t index) {
  const Operator op = graph.op(index);
  out << "  Op#" << index << ' ' << op.code().printable_name << '(';
  join(out, op.inputs(), ", ", [&](int32_t i) {
    out << TensorLabel{graph.index(), i};
    const Tensor input = graph.tensor(i);
    const Buffer::Storage storage = input.buffer().storage;
    if ((storage == Buffer::Storage::kInline || storage == Buffer::Storage::kOffset) &&
        input.type() == Type::INT32) {
      write_preview(out, input, kPreviewLength);
    }
  });
  const bool calls = op.code().calls_subgraphs;
  if (calls && names_calls_among_inputs(op.builtin())) write_calls(out, op);
  out << ") -> [";
  write_labels(out, graph, op.outputs());
  out << ']';
  if (calls && !names_calls_among_inputs(op.builtin())) {
    if (op.builtin() == Op::STABLEHLO_COMPOSITE) {
      out << ", Name: " << Printable{view(op.options<fb::StableHLOCompositeOptions>().name())};
    }
    write_calls(out, op);
  }
  out << '\n';
}

TFA_RARELY_CALLED void write_missing_data(Text& out, const Model& model, const Tensor& tensor) {
  if (tensor.buffer().storage == Buffer::Storage::kOutOfRange) {
    out << " RO, buffer: " << tensor.raw().buffer() << ", data past the end of the file";
    return;
  }
  const fb::ExternalBuffer& buffer =
      or_empty(model.external_buffer(tensor.raw().external_buffer()));
  out << " RO " << extent_of(buffer).size
      << " bytes, external buffer: " << tensor.raw().external_buffer();
  if (const auto file = model.file_of(buffer)) out << " in " << Quoted{*file};
}

void write_tensor(Text& out, const Subgraph& graph, size_t index) {
  const Tensor tensor = graph.tensor(index);
  out << "  " << TensorLabel{graph.index(), static_cast<int64_t>(index)} << '('
      << Printable{tensor.name()};
  if (const Ints signature = view(tensor.raw().shape_signature()); signature.present()) {
    out << ") shape_signature:" << Bracketed{signature};
  } else {
    out << ") shape:" << Bracketed{tensor.shape()};
  }
  out << ", type:" << tensor.type();
  if (!tensor.data_in_file().empty()) {
    out << " RO " << tensor.data_in_file().size() << " bytes, buffer: " << tensor.raw().buffer()
        << ", data:";
    write_preview(out, tensor, kPreviewLength);
  } else if (tensor.is_external() || tensor.buffer().storage == Buffer::Storage::kOutOfRange) {
    write_missing_data(out, graph.model(), tensor);
  }
  if (tensor.raw().quantization() != nullptr &&
      tensor.quantization().kind() != Quantization::Kind::kNone) {
    out << ", quantization: ";
    write_quantization(out, graph, tensor);
  }
  if (tensor.sparsity() != nullptr) {
    out << ", sparse: " << tensor.data_in_file().size() << " bytes stored, " << tensor.dense_bytes()
        << " dense";
    if (const auto block = sparse_block_shape(tensor); !block.empty()) {
      out << ", blocks of " << Bracketed{block};
    }
  }
  if (tensor.compression() != nullptr) out << ", compressed: " << compression_text(tensor);
  if (tensor.is_variable()) out << ", variable";
  out << '\n';
}

TFA_INLINE_CALLEES void write_slice(Text& out, const Slice& slice) {
  const Subgraph& graph = *slice.graph;
  if (slice.of == Slice::Of::kOps) {
    if (slice.is_first()) write_heading(out, graph);
    for (size_t i = slice.begin; i < slice.end; ++i) write_op(out, graph, i);
  } else {
    if (slice.is_first()) out << "\nTensors of Subgraph#" << graph.index() << '\n';
    for (size_t i = slice.begin; i < slice.end; ++i) write_tensor(out, graph, i);
    if (slice.is_last()) out << '\n';
  }
}

void write_remarked_ops(Text& out, const Slice& slice, const TxtRemarks& remarks) {
  const Subgraph& graph = *slice.graph;
  const auto write_remark = [&](size_t op) {
    const auto found = remarks.at_ops.find({graph.index(), op});
    if (found != remarks.at_ops.end()) out << found->second;
  };
  if (slice.is_first()) write_heading(out, graph);
  for (size_t i = slice.begin; i < slice.end; ++i) {
    write_op(out, graph, i);
    write_remark(i);
  }
  if (slice.is_last()) write_remark(slice.end);
}

void write_introduction(Text& out, const Model& model) {
  out << "This model has " << model.subgraphs().size()
      << " subgraph(s). Each lists its ops in execution order, as\n"
         "NAME(inputs) -> [outputs], and then its tensors. RO marks a constant, and the\n"
         "index -1 an optional input that is left out.\n\n";
}

void write_signatures(Text& out, const Model& model) {
  const auto signatures = model.signatures();
  if (signatures.empty()) return;
  out << kRule << "The model can be called through " << signatures.size() << " signature(s).\n\n";
  for (size_t i = 0; i < signatures.size(); ++i) {
    const fb::SignatureDef& signature = signatures[i];
    const auto write_maps = [&](Tables<fb::TensorMap> maps) {
      for (const fb::TensorMap& map : maps) {
        out << "    '" << Printable{view(map.name())}
            << "' : " << TensorLabel{signature.subgraph_index(), map.tensor_index()} << '\n';
      }
    };
    out << "Signature#" << i << " key: '" << Printable{view(signature.signature_key())} << "'\n"
        << "- Subgraph: Subgraph#" << signature.subgraph_index() << "\n- Inputs: \n";
    write_maps(tables(signature.inputs()));
    out << "- Outputs: \n";
    write_maps(tables(signature.outputs()));
    out << '\n';
  }
}

std::string right_aligned(std::string text, size_t width) {
  return text.insert(0, width - std::min(width, text.size()), ' ');
}

void write_size_line(Text& out, const std::string& label, uint64_t bytes, uint64_t whole,
                     std::string_view remark = {}) {
  out << right_aligned(label, 24) << ": " << right_aligned(std::to_string(bytes), 10) << " bytes";
  if (whole != 0) {
    const auto basis_points = static_cast<uint64_t>(
        std::llround(1e4 * static_cast<double>(bytes) / static_cast<double>(whole)));
    out << " (" << basis_points / 1000 << basis_points / 100 % 10 << '.' << basis_points / 10 % 10
        << basis_points % 10 << " %)";
  }
  out << remark << '\n';
}

void write_subgraph_sizes(Text& out, const Model& model) {
  std::vector<size_t> counted_in(model.file_buffers().size(), SIZE_MAX);
  for (const Subgraph& graph : model.subgraphs()) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      const Buffer& buffer = tensor.buffer();
      if (tensor.data_in_file().empty() || counted_in[buffer.owner] == graph.index()) continue;
      counted_in[buffer.owner] = graph.index();
      bytes += buffer.data.size();
    }
    std::string label = concat("- Subgraph#", graph.index());
    label.resize(std::max<size_t>(label.size(), 14), ' ');
    write_size_line(out, "          " + label, bytes, model.bytes().size());
  }
}

void write_sizes(Text& out, const Model& model) {
  const uint64_t size = model.bytes().size();
  uint64_t zeros = 0;
  uint64_t sampled = 0;
  Skimmer skimmer;
  std::vector<FileRange> distinct;
  for (size_t i = 0; i < model.file_buffers().size(); ++i) {
    const Buffer& buffer = model.buffer(i);
    if (buffer.owner == i && !buffer.data.empty()) distinct.push_back(buffer.data);
  }
  skimmer.look_ahead(distinct);
  for (const FileRange data : distinct) {
    const Match match = skimmer.is_zero(data);
    if (match != Match::kNo) zeros += data.size();
    if (match == Match::kBySamples) sampled += data.size();
  }
  const uint64_t external = model.external_bytes();

  out << kRule;
  write_size_line(out, "Model size", size, 0);
  write_size_line(out, "Non-data buffer size", size - model.data_bytes(), size);
  write_size_line(out, "Total data buffer size", model.data_bytes(), size);
  if (model.subgraphs().size() > 1) write_subgraph_sizes(out, model);
  write_size_line(out, "(Zero value buffers)", zeros, size,
                  sampled == 0 ? "" : concat(" at most: ", sampled, " of them were only sampled"));
  if (model.custom_options_bytes() != 0) {
    write_size_line(out, "(Custom op data)", model.custom_options_bytes(), size);
  }
  if (external != 0) write_size_line(out, "(Data in other files)", external, 0);
  out << "\nData buffers hold constants and metadata. The total counts a shared buffer once.\n"
         "The rest of the file is the graph, its names and its quantization parameters.\n";
  if (model.custom_options_bytes() != 0) {
    out << "It also holds the custom ops' data, which for an accelerator is the compiled "
           "program.\n";
  }
}

void write_findings(Text& out, const std::vector<Finding>& findings) {
  if (findings.empty()) return;
  out << kRule << "Verification has " << findings.size()
      << " finding(s). `tflite-analyzer check` gives the remedies.\n\n";
  for (const Finding& finding : findings) out << finding << '\n';
  out << '\n';
}

}  // namespace

void write_txt(const Model& model, Sink& sink) { write_remarked_txt(model, {}, sink); }

void write_remarked_txt(const Model& model, const TxtRemarks& remarks, Sink& sink) {
  const std::vector<Slice> slices = slices_of(model);
  Verification verification(model, slices, ScaleCheck::kFirst);
  Text out(sink, size_t{1} << 14);
  write_introduction(out, model);
  out.flush();
  const std::vector<Batch> batches = batches_of(slices);
  const auto write_part = [&](size_t i, Text& part) {
    const bool is_remarked = slices[i].of == Slice::Of::kOps && !remarks.at_ops.empty();
    if (is_remarked) return write_remarked_ops(part, slices[i], remarks);
    write_slice(part, slices[i]);
  };
  // The closing sums take a pass of their own, which one thread makes while the others print.
  std::string sizes;
  const auto sum_sizes = [&] { sizes = render([&](Text& text) { write_sizes(text, model); }); };
  const auto write_batch = [&](size_t batch, Text& part) {
    for (size_t i = batches[batch].begin; i < batches[batch].end; ++i) write_part(i, part);
  };
  const auto afterwards = [&](size_t batch) {
    for (size_t i = batches[batch].begin; i < batches[batch].end; ++i) verification.probe(i);
    if (batch == batches.size() / 2) sum_sizes();
  };
  write_in_order(sink, batches.size(), threads_for(model.item_count()), write_batch, afterwards);
  if (slices.empty()) sum_sizes();
  out << remarks.closing;
  write_signatures(out, model);
  write_findings(out, verification.finish());
  out << sizes;
  out.flush();
}

}  // namespace tfa
