// What the kernel of each builtin op takes.
#include <algorithm>

#include "targets/kit/positions.h"
#include "targets/micro/arena/needs.h"

namespace tfa::micro::arena {
namespace {

Tensor reduced_axes(const Node& node) { return node.input(at::kAxes); }
Tensor assigned_value(const Node& node) { return node.input(1); }

// Prepare and the helpers that it calls each borrow for themselves, so tensors repeat.
void borrow_for_sum(const Node& node) {
  first_input_and_outputs(node);
  node.borrow({reduced_axes(node), node.input(), reduced_axes(node)});
}

void borrow_for_reduce(const Node& node) {
  node.borrow({node.input(), reduced_axes(node), node.input()});
  node.borrow_outputs();
  node.borrow({reduced_axes(node)});
}

void borrow_for_tanh(const Node& node) {
  node.borrow({node.input()});
  first_input_and_outputs(node);
}

void borrow_for_concatenation(const Node& node) {
  first_input_and_outputs(node);
  node.borrow_inputs();
}

void borrow_for_conv(const Node& node) {
  node.borrow_outputs();
  node.borrow({node.input(), node.weights()});
  all_operands(node);
}

void borrow_for_transpose_conv(const Node& node) {
  node.borrow_outputs();
  node.borrow({node.input(), node.weights()});
}

void borrow_for_split_v(const Node& node) {
  const Tensor axis = node.input(2);
  node.borrow({axis});
}

void borrow_for_assign_variable(const Node& node) { node.borrow({assigned_value(node)}); }

void prepare_cumsum(const Node& node) {
  constexpr Size kCumSumOpData{36};
  if (node.takes(Type::INT8)) node.keep(kCumSumOpData);
}

void prepare_log_softmax(const Node& node) {
  if (node.takes(Type::INT8)) node.keep(kLogSoftmaxOpData);
}

void prepare_add_n(const Node& node) {
  constexpr Size kAddNOpData{40};
  if (node.takes(Type::INT8)) node.keep(kAddNOpData);
  node.request_scratch(node.size(kPointer) * node.op.inputs().size());
}

// A variable's buffer is kept by the first op that assigns to it.
void prepare_assign_variable(const Node& node) {
  Ledger& ledger = node.ledger;
  const auto handle = ledger.handles.find({node.graph.index(), node.op.input(size_t{0})});
  if (handle == ledger.handles.end() || ledger.is_variable_allocated[handle->second]) return;
  ledger.is_variable_allocated[handle->second] = true;
  node.keep(unpacked_bytes(assigned_value(node)));
}

void prepare_embedding_lookup(const Node& node) {
  copy_output_shape(node);
  node.keep(kEmbeddingLookupOpData);
}

void prepare_mirror_pad(const Node& node) {
  const Amount strides = Amount(node.input().rank()) * kInt32;
  node.request_scratch(strides);  // of the output
  node.request_scratch(strides);  // of the input
}

void prepare_reduce(const Node& node) {
  if (node.takes(Type::INT8)) node.borrow_outputs();
  node.request_scratch(Amount(node.input().rank()) * kInt32);
  node.request_scratch(Amount(reduced_axes(node).elements()) * kInt32);
}

void prepare_sum(const Node& node) {
  if (is_int8_or_int16(node.input()))
    node.request_scratch(Amount(node.output().elements()) * kInt32);
  prepare_reduce(node);
}

void prepare_reshape(const Node& node) {
  const Ints stored = view(node.output().raw().shape());
  if (std::ranges::find(stored, -1) != stored.end()) copy_output_shape(node);
}

void prepare_softmax(const Node& node) {
  constexpr uint64_t kTableBytes = 513 * sizeof(int16_t);
  // One table for exp(x), and one for 1 / (1 + x).
  if (node.takes(Type::INT16)) node.keep_each(2, kTableBytes);
}

struct BuiltinRow {
  std::initializer_list<Op> ops;
  Needs needs;
};

using enum Op;

// NOLINTNEXTLINE(cert-err58-cpp): nothing here throws
const BuiltinRow kBuiltinRows[] = {
    // These borrow their operands, and take nothing else.
    {{CEIL, COS, EXP, FLOOR_DIV, FLOOR_MOD, LOG, LOGICAL_NOT, ROUND, SIN, SQRT, SQUARE}, {}},
    {{BROADCAST_ARGS, BROADCAST_TO, EXPAND_DIMS, FILL, ZEROS_LIKE}, {}},
    {{DYNAMIC_UPDATE_SLICE, REVERSE_V2, SLICE, TRANSPOSE}, {}},

    {{FLOOR, LOGICAL_AND, LOGICAL_OR, MAXIMUM, MINIMUM, NEG}, {.borrows = no_operands}},
    {{ABS, RSQRT}, {.op_data = {28}}},
    {{ADD}, {.options = {8}, .op_data = {60}}},
    {{ADD_N}, {.prepare = prepare_add_n}},
    {{ARG_MAX, ARG_MIN, SHAPE}, {.options = {4}, .borrows = no_operands}},
    {{CAST}, {.options = {8}}},
    {{CUMSUM}, {.options = {2}, .prepare = prepare_cumsum}},
    {{DEQUANTIZE, QUANTIZE}, {.op_data = {32}}},
    {{DIV}, {.options = {4}, .op_data = {28}}},
    {{ELU}, {.op_data = {256}}},
    {{EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, NOT_EQUAL},
     {.op_data = {32}, .borrows = inputs_only}},
    {{HARD_SWISH}, {.op_data = {20}}},
    {{L2_NORMALIZATION}, {.options = {4}, .op_data = {4}}},
    {{LEAKY_RELU}, {.options = {4}, .op_data = {24}}},
    {{LOGISTIC}, {.op_data = {16}}},
    {{LOG_SOFTMAX}, {.prepare = prepare_log_softmax}},
    {{MEAN, SUM},
     {.options = {1}, .op_data = {44}, .borrows = borrow_for_sum, .prepare = prepare_sum}},
    {{MUL}, {.options = {4}, .op_data = {36}}},
    {{PRELU, RELU}, {.op_data = {28}}},
    {{REDUCE_ALL, REDUCE_MAX, REDUCE_MIN},
     {.options = {1}, .op_data = {44}, .borrows = borrow_for_reduce, .prepare = prepare_reduce}},
    {{RELU6}, {.op_data = {8}, .borrows = first_input_only}},
    {{SELECT_V2}, {.op_data = {1}}},
    {{SOFTMAX},
     {.options = {4}, .op_data = kSoftmaxOpData, .cmsis_op_data = 8, .prepare = prepare_softmax}},
    {{SQUARED_DIFFERENCE}, {.op_data = {112}}},
    {{SUB}, {.options = {8}, .op_data = {52}}},
    {{TANH}, {.op_data = {16}, .borrows = borrow_for_tanh}},

    {{BATCH_TO_SPACE_ND}, {.borrows = first_input_and_outputs}},
    {{CONCATENATION},
     {.options = {8},
      .op_data = kConcatenationOpData,
      .borrows = borrow_for_concatenation,
      .reads_compressed = true}},
    {{DEPTH_TO_SPACE, SPACE_TO_DEPTH}, {.options = {4}, .prepare = copy_output_shape}},
    {{EMBEDDING_LOOKUP}, {.prepare = prepare_embedding_lookup}},
    {{GATHER}, {.options = {8}, .prepare = copy_output_shape}},
    {{GATHER_ND}, {.prepare = copy_output_shape}},
    {{MIRROR_PAD}, {.options = {4}, .op_data = {20}, .prepare = prepare_mirror_pad}},
    {{PACK, UNPACK}, {.options = {8}, .borrows = no_operands}},
    {{PAD, PADV2}, {.op_data = {56}}},
    {{RESHAPE}, {.options = {36}, .borrows = first_input_and_outputs, .prepare = prepare_reshape}},
    {{RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR}, {.options = {2}}},
    {{SPACE_TO_BATCH_ND}, {.op_data = {4}, .borrows = first_input_and_outputs}},
    {{SPLIT}, {.options = {4}, .borrows = first_input_only}},
    {{SPLIT_V}, {.options = {4}, .borrows = borrow_for_split_v}},
    {{SQUEEZE}, {.options = {36}}},
    {{STRIDED_SLICE}, {.options = {24}, .op_data = {84}}},

    {{AVERAGE_POOL_2D},
     {.options = {40}, .op_data = {32}, .cmsis_op_data = 4, .prepare = prepare_average_pool}},
    {{BATCH_MATMUL},
     {.options = {3},
      .op_data = kBatchMatMulOpData,
      .cmsis_op_data = 20,
      .prepare = prepare_batch_matmul}},
    {{CONV_2D},
     {.options = {28},
      .op_data = kConvOpData,
      .cmsis_op_data = 4,
      .borrows = borrow_for_conv,
      .prepare = prepare_conv,
      .reads_compressed = true}},
    {{DEPTHWISE_CONV_2D},
     {.options = {28},
      .op_data = kConvOpData,
      .cmsis_op_data = 4,
      .borrows = borrow_for_conv,
      .prepare = prepare_depthwise_conv,
      .reads_compressed = true}},
    {{FULLY_CONNECTED},
     {.options = kFullyConnectedParams,
      .op_data = kFullyConnectedOpData,
      .cmsis_op_data = 24,
      .prepare = prepare_fully_connected,
      .reads_compressed = true}},
    {{L2_POOL_2D}, {.options = {40}, .prepare = copy_output_shape}},
    {{MAX_POOL_2D}, {.options = {40}, .op_data = {32}, .cmsis_op_data = 4}},
    {{SVDF}, {.options = {12}, .op_data = {36}, .cmsis_op_data = 4, .prepare = prepare_svdf}},
    {{TRANSPOSE_CONV},
     {.options = {20},
      .op_data = kTransposeConvOpData,
      .cmsis_op_data = 4,
      .borrows = borrow_for_transpose_conv,
      .prepare = prepare_transpose_conv,
      .reads_compressed = true}},
    {{UNIDIRECTIONAL_SEQUENCE_LSTM},
     {.options = {16}, .op_data = {688}, .cmsis_op_data = 224, .prepare = prepare_lstm}},

    {{ASSIGN_VARIABLE},
     {.op_data = kAssignVariableOpData,
      .borrows = borrow_for_assign_variable,
      .prepare = prepare_assign_variable,
      .reads_compressed = true}},
    {{CALL_ONCE}, {.options = {4}, .op_data = {8}, .borrows = no_operands}},
    {{IF}, {.options = {8}, .op_data = {8}, .borrows = first_input_only}},
    {{READ_VARIABLE}, {.borrows = first_input_only}},
    {{VAR_HANDLE}, {.options = kVarHandleParams, .op_data = {4}, .borrows = no_operands}},
    {{WHILE}, {.options = {8}, .op_data = {8}, .borrows = no_operands}},
};

}  // namespace

const Needs* builtin_needs(Op op) {
  for (const BuiltinRow& row : kBuiltinRows) {
    if (std::ranges::find(row.ops, op) != row.ops.end()) return &row.needs;
  }
  return nullptr;
}

}  // namespace tfa::micro::arena
