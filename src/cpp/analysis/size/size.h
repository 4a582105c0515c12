// Gives every byte of the file one label. docs/size.md says what each label covers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/model.h"

namespace tfa {

struct Size {
  static constexpr uint64_t kLongName = 32;  // bytes

  // What the bytes of a part belong to. Of the names, only the tensors' own have a holder.
  enum class Holder : uint8_t { kNone, kTensor, kOp, kBuffer };

  struct Part {
    std::string label;
    uint64_t bytes;
    std::optional<Type> weights_of = std::nullopt;  // set if it is the weights of one type
    Holder holder = Holder::kNone;
    // By subgraph, then holder, without the zeros at the end. Buffers count as subgraph 0's.
    std::vector<std::vector<uint64_t>> held = {};
  };

  // A range of data, under the first tensor that an op reads it through.
  struct Constant {
    uint32_t subgraph;
    uint32_t tensor;
    uint64_t bytes;
    bool is_weight;  // whether it counts in a part with `weights_of`
    Type type;       // of that part
  };

  struct Saving {
    uint64_t bytes = 0;
    uint64_t count = 0;

    void add(uint64_t more) {
      bytes += more;
      count += more != 0 ? 1 : 0;
    }
  };

  // No byte is in two of them.
  struct Savings {
    Saving float_constants;
    Saving unused_buffers;
    Saving duplicate_buffers;
    Saving all_zero_buffers;
    Saving zero_points;
    Saving long_names;
  };

  // Finding duplicate and all-zero buffers reads weights. Without it, those savings stay 0.
  enum class Weights : uint8_t { kUnread, kCompared };

  explicit Size(const Model& model, Weights weights = Weights::kUnread);

  std::vector<Part> parts;  // largest first, none empty; they add up to the file's size
  // By subgraph and op: the bytes of its constants and compiled code. What several ops share
  // counts at its first reader.
  std::vector<std::vector<uint64_t>> op_bytes;
  std::vector<Constant> constants;
  uint64_t external_tensors = 0;  // whose data is in another file, or past the end of this one
  Savings savings;
  uint64_t sampled_bytes = 0;  // taken for zeros or copies without being read whole
};

}  // namespace tfa
