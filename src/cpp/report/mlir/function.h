// One subgraph as a func.func. The value %t7 is tensor 7.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "report/mlir/context.h"

namespace tfa::mlir {

// The name of the op that stands for an op code.
std::string op_name(const OpCode& code);

class Function {
 public:
  Function(const Context& context, const Subgraph& graph, const std::vector<std::string>& op_names);

  void write_opening(Text& out, std::span<const fb::SignatureDef* const> signatures,
                     bool is_public) const;
  // Nothing for a tensor that an op writes, an argument, or one with no data and no reader.
  void write_tensor(Text& out, size_t index) const;
  void write_op(Text& out, size_t index) const;
  void write_closing(Text& out) const;

 private:
  // What defines a tensor's value: an op's index, or one of these.
  static constexpr int32_t kUnused = -1;
  static constexpr int32_t kConstant = -2;
  static constexpr int32_t kArgument = -3;

  void write_value(Text& out, int32_t tensor) const;
  void write_types(Text& out, const Subgraph& graph, Ints tensors) const;
  void write_results(Text& out, size_t index, Ints outputs) const;
  void write_region(Text& out, const Operator& op, const Call& call) const;
  void write_ends(Text& out, Ints tensors, const fb::SignatureDef* signature,
                  bool are_inputs) const;

  const Context& context_;
  const Subgraph& graph_;
  const std::vector<std::string>& op_names_;
  std::vector<int32_t> definers_;
  bool uses_none_ = false;
};

}  // namespace tfa::mlir
