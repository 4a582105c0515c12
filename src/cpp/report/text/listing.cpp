// The plain view: per subgraph, its inputs and outputs, its operators and the map from tensors to
// buffers.
#include "base/escape.h"
#include "report/reports.h"

namespace tfa {
namespace {

struct Column {
  size_t number;
};

Text& operator<<(Text& out, Column column) {
  for (size_t bound = 1000; bound > 1 && column.number < bound; bound /= 10) out << ' ';
  return out << column.number;
}

void write_indices(Text& out, Ints indices) {
  out << '[';
  join(out, indices, " ", [&](int32_t index) { out << index; });
  out << "]\n";
}

void write_operator(Text& out, const Operator& op, size_t index) {
  out << "Operator " << index << ": ";
  if (op.code().is_custom()) {
    out << "CUSTOM(" << op.code().printable_name << ')';
  } else {
    out << op.code().printable_name;
  }
  out << "\n    Input Tensors";
  write_indices(out, op.inputs());
  out << "    Output Tensors";
  write_indices(out, op.outputs());
}

void write_tensor(Text& out, const Tensor& tensor, size_t index) {
  out << "Tensor " << Column{index} << " : buffer " << Column{tensor.raw().buffer()}
      << std::string_view(tensor.is_constant() ? " | Filled | " : " | Empty  | ");
  if (tensor.shape().empty()) {
    out << std::string_view(tensor.stores_rank() ? "Scalar" : "No shape");
  } else {
    out << "Shape " << Bracketed{tensor.shape()};
  }
  out << " | " << Printable{tensor.name()} << '\n';
}

}  // namespace

void write_listing(const Model& model, Sink& sink) {
  Text out(sink);
  if (model.subgraphs().empty()) out << "The model has no subgraphs.\n";
  for (const Subgraph& graph : model.subgraphs()) {
    const std::string title = graph.index() == 0 ? "Main model" : concat("Model #", graph.index());
    if (graph.index() != 0) out << '\n';
    out << title << " input tensors: ";
    write_indices(out, graph.inputs());
    out << title << " output tensors: ";
    write_indices(out, graph.outputs());
    out << '\n' << title << " operators:\n";
    for (size_t i = 0; i < graph.op_count(); ++i) write_operator(out, graph.op(i), i);
    out << '\n' << title << " tensors and their buffers:\n";
    for (size_t i = 0; i < graph.tensor_count(); ++i) write_tensor(out, graph.tensor(i), i);
  }
  out.flush();
}

}  // namespace tfa
