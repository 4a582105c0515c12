// The values of a constant in row-major order, however they are stored.
//
//   const RealValues values(graph, tensor);
//   if (values.problem().empty()) values.read(first, buffer);
//
// A problem is a clause about the tensor, such as "it has no data". Readers borrow the model's
// file, and each is for one thread.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/model.h"
#include "model/values/scaling.h"

namespace tfa {

// Before dequantizing, for any type of fixed width. A compressed tensor is copied, and so is a
// sparse one, with a stored 0 in the gaps, as DENSIFY does.
class StoredValues {
 public:
  StoredValues(const Model& model, const Tensor& tensor);

  // Why there are no values; empty if there are.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] Type type() const { return tensor_.type(); }
  [[nodiscard]] uint64_t size() const { return size_; }
  // Exactly the values, packed as their type is. The file keeps them, so prefer `run`.
  [[nodiscard]] Bytes bytes() const { return tensor_.is_plain() ? in_file_.read() : dense_; }

  // Value `first` is element `start` of `bytes`, which last until the next call.
  struct Run {
    Bytes bytes;
    size_t start;
  };
  [[nodiscard]] Run run(uint64_t first, uint64_t count) const {
    if (!tensor_.is_plain()) return {dense_, first};
    const uint64_t bit = first * bits_;
    return {chunks_.at(bit / 8, ((bit % 8) + (count * bits_) + 7) / 8),
            bits_ < 8 ? bit % 8 / bits_ : 0};
  }

 private:
  std::string open(const Model& model);
  std::string densify(const Model& model);
  std::string decompress();

  Tensor tensor_;
  uint64_t size_ = 0;
  uint64_t bits_;
  FileRange in_file_;
  mutable ChunkReader chunks_;
  std::vector<uint8_t> dense_;
  std::string problem_;
};

// After dequantizing, for integer and float types and BOOL. Wider values are rounded to floats.
class RealValues {
 public:
  RealValues(const Subgraph& graph, const Tensor& tensor);

  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] uint64_t size() const { return stored_.size(); }
  [[nodiscard]] const StoredValues& stored() const { return stored_; }

  // Fills `out` from value `first` on. There must be no problem, and the range must lie within
  // size(). A few thousand values at a time stay in the cache.
  void read(uint64_t first, std::span<float> out) const;

 private:
  StoredValues stored_;
  Scaling scaling_;
  std::string problem_;
};

// Why a tensor of any type has no values in this file; empty if it may have.
std::string why_no_values(const Tensor& tensor);

}  // namespace tfa
