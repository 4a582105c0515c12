// Tensor types, with the long quantized ones under aliases.
#pragma once

#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "model/model.h"

namespace tfa::mlir {

// Whether a !quant type can hold the tensor's parameters.
bool has_quantized_type(const Tensor& tensor);

class Types {
 public:
  explicit Types(const Model& model);

  [[nodiscard]] size_t alias_count() const { return aliased_.size(); }
  [[nodiscard]] size_t aliased_scales() const { return aliased_scales_; }
  void write_alias(Text& out, size_t alias) const;

  // `none` for an absent operand.
  void write(Text& out, const Tensor& tensor) const;
  // The type of a constant's stored values.
  static void write_storage(Text& out, const Tensor& tensor);

 private:
  void write_element(Text& out, const Tensor& tensor) const;

  std::vector<Tensor> aliased_;
  std::unordered_map<const fb::Tensor*, size_t> alias_of_;
  size_t aliased_scales_ = 0;
  bool is_always_ranked_ = false;
};

}  // namespace tfa::mlir
