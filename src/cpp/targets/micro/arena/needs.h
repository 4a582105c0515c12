// What each of TFLite Micro's kernels takes from the arena.
#pragma once

#include <string_view>

#include "targets/micro/arena/ledger.h"

namespace tfa::micro::arena {

// What most kernels borrow in Prepare, and the common exceptions.
inline void all_operands(const Node& node) {
  node.borrow_inputs();
  node.borrow_outputs();
}
inline void inputs_only(const Node& node) { node.borrow_inputs(); }
inline void first_input_only(const Node& node) { node.borrow({node.input()}); }
inline void first_input_and_outputs(const Node& node) {
  node.borrow({node.input()});
  node.borrow_outputs();
}
inline void no_operands(const Node& /*node*/) {}

// In the order in which the kernel takes them.
struct Needs {
  using Step = void (*)(const Node&);

  Size options = {};              // the op's parsed options, such as TfLiteAddParams
  Size op_data = {};              // the kernel's OpData, which Init keeps
  uint16_t cmsis_op_data = 0;     // the bytes that CMSIS-NN's kernel adds to `op_data`
  Step init = nullptr;            // what else Init takes
  Step borrows = all_operands;    // the tensors that Prepare looks at
  Step prepare = nullptr;         // what else Prepare takes
  bool reads_compressed = false;  // unpacks each compressed input into a scratch buffer
};

// Null if Micro has no such kernel.
const Needs* builtin_needs(Op op);
const Needs* custom_needs(std::string_view name);

// The steps of the ops that CMSIS-NN has buffers for, in layers.cpp.
void prepare_conv(const Node& node);
void prepare_depthwise_conv(const Node& node);
void prepare_transpose_conv(const Node& node);
void prepare_fully_connected(const Node& node);
void prepare_batch_matmul(const Node& node);
void prepare_average_pool(const Node& node);
void prepare_svdf(const Node& node);
void prepare_lstm(const Node& node);

// For a kernel that writes its output's shape.
inline void copy_output_shape(const Node& node) { node.keep(int_array(node.output().rank())); }

inline bool is_int8_or_int16(const Tensor& tensor) {
  return tensor.type() == Type::INT8 || tensor.type() == Type::INT16;
}

}  // namespace tfa::micro::arena
