#include "model/values/values.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/places.h"
#include "model/values/decode.h"
#include "model/values/lut.h"
#include "model/values/sparsity.h"

namespace tfa {
namespace {

std::string why_too_short(const Tensor& tensor, uint64_t count) {
  const uint64_t needed = packed_bytes(tensor.type(), count);
  if (needed <= tensor.data().size()) return {};
  if (needed == kSaturated) return "its size overflows 64 bits";
  return concat("its ", count, " values of ", type_name(tensor.type()), " need ", needed,
                " bytes, but ", buffer_label(tensor), " holds ", tensor.data().size());
}

}  // namespace

std::string why_no_values(const Tensor& tensor) {
  if (std::ranges::any_of(tensor.shape(), [](int32_t size) { return size < 0; })) {
    return concat("its shape ", Bracketed{tensor.shape()}, " has a negative dimension");
  }
  if (const Compression* compression = tensor.compression())
    return std::string(compression->problem);
  if (!tensor.data().empty() || tensor.elements() == 0) return {};
  if (tensor.is_external()) return "its data is in another file and was not read; `check` says why";
  if (tensor.buffer().storage == Buffer::Storage::kOutOfRange) {
    return "its data lies past the end of the file, which may be cut short";
  }
  // A sparse tensor whose values are all zero has an empty buffer.
  if (tensor.sparsity() != nullptr) return {};
  return "it is not a constant, so the file holds no data for it";
}

StoredValues::StoredValues(const Model& model, const Tensor& tensor)
    : tensor_(tensor), size_(tensor.elements()), bits_(type_facts(tensor.type()).bits) {
  problem_ = open(model);
  if (!problem_.empty()) size_ = 0;
}

std::string StoredValues::open(const Model& model) {
  if (std::string why = why_no_values(tensor_); !why.empty()) return why;
  if (type_facts(type()).bits == 0) {
    return concat("its type, ", type_name(type()), ", does not hold numbers that we can read");
  }
  if (tensor_.compression() != nullptr) return decompress();
  if (tensor_.sparsity() != nullptr) return densify(model);
  if (std::string why = why_too_short(tensor_, size_); !why.empty()) return why;
  in_file_ = tensor_.data().first(tensor_.dense_bytes());
  chunks_ = ChunkReader(in_file_);
  return {};
}

std::string StoredValues::decompress() {
  if (std::string why = why_past_table(*tensor_.compression(), size_); !why.empty()) return why;
  dense_.resize(tensor_.dense_bytes());
  look_up_values(tensor_, dense_);
  return {};
}

std::string StoredValues::densify(const Model& model) {
  if (const uint64_t limit = max_values_read(model.input_bytes()); size_ > limit) {
    return concat("it is sparse, and its dense shape ", Bracketed{tensor_.shape()},
                  " is past the limit of ", limit, " values for a file of this size");
  }
  const SparseLayout layout(tensor_);
  if (!layout.problem().empty()) return concat("it is sparse, but ", layout.problem());
  if (std::string why = why_too_short(tensor_, layout.stored_values()); !why.empty()) return why;

  dense_.resize(tensor_.dense_bytes());
  ChunkReader stored(tensor_.data());
  const Bytes data = stored.at(0, tensor_.data().size());
  const size_t bits = type_facts(type()).bits;
  layout.for_each([&](uint64_t from, uint64_t to) {
    uint8_t* target = &dense_[to * bits / 8];
    const uint8_t* source = &data[from * bits / 8];
    if (bits >= 8) {
      std::memcpy(target, source, bits / 8);
      return;
    }
    const unsigned mask = (1U << bits) - 1;
    const unsigned value = (*source >> (from * bits % 8)) & mask;
    const size_t shift = to * bits % 8;
    *target = static_cast<uint8_t>((*target & ~(mask << shift)) | (value << shift));
  });
  return {};
}

RealValues::RealValues(const Subgraph& graph, const Tensor& tensor)
    : stored_(graph.model(), tensor), problem_(stored_.problem()) {
  if (!problem_.empty()) return;
  if (type_facts(tensor.type()).kind == TypeKind::kComplex) {
    problem_ = "its values are complex";
  } else if (is_scaled(tensor) && size() > 0) {
    problem_ = scaling_.open(graph, tensor);
  }
}

void RealValues::read(uint64_t first, std::span<float> out) const {
  constexpr size_t kCached = 4096;  // decoded values are still in the cache when scaled
  for (size_t done = 0; done < out.size(); done += kCached) {
    const std::span<float> part = out.subspan(done, std::min(kCached, out.size() - done));
    const auto [bytes, start] = stored_.run(first + done, part.size());
    decode_floats(stored_.type(), bytes, start, part);
    scaling_.apply(first + done, part);
  }
}

}  // namespace tfa
