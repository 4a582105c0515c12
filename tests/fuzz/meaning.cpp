// A mutator for model.cpp that keeps the FlatBuffer valid and corrupts its meaning: indices,
// shapes, offsets, types, options and small constants. Byte flips rarely pass the verifier.
#include <random>
#include <vector>

#include "base/limits.h"
#include "drive.h"
#include "model/model.h"
#include "schema/walk.h"

namespace tfa {
namespace {

// Bytes that may take any value of their kind.
struct Spot {
  enum class Kind : uint8_t { kInteger, kReal, kLength };
  const uint8_t* at;
  size_t width;
  Kind kind;
};

void collect(const Record& record, std::mt19937& random, std::vector<Spot>& spots) {
  constexpr size_t kMostPerVector = 4;
  walk_fields(record, [&](const Field& field) {
    const FieldInfo& info = field.info();
    if (field.size() == 0) return;
    const uint8_t* data = field.bytes().data();
    if (info.is_vector) spots.push_back({data - sizeof(uint32_t), 4, Spot::Kind::kLength});
    if (info.is_string()) {
      const Bytes text = as_bytes(field.string());
      if (!text.empty()) spots.push_back({&text[random() % text.size()], 1, Spot::Kind::kInteger});
    } else if (info.holds_numbers()) {
      // A buffer's words may be axes, shapes or the offsets of strings.
      const size_t width = info.is_blob() && field.size() >= 4 ? 4 : info.element_size();
      const size_t count = field.bytes().size() / width;
      for (size_t i = 0; i < std::min(count, kMostPerVector); ++i) {
        spots.push_back({data + (width * (random() % count)), width,
                         info.is_real() ? Spot::Kind::kReal : Spot::Kind::kInteger});
      }
    }
  });
}

uint64_t pick(const Spot& spot, uint64_t old, size_t file_size, std::mt19937& random) {
  constexpr uint64_t kReals[] = {0, 0x80000000, 1, 0xBF800000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};
  constexpr int64_t kEdges[] = {-1,      -2,        0,         127,       255,      1 << 16,
                                1 << 30, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  if (spot.kind == Spot::Kind::kLength) return random() % (old + 1);
  if (spot.kind == Spot::Kind::kReal) return kReals[random() % std::size(kReals)];
  switch (random() % 6) {
    case 0: return static_cast<uint64_t>(kEdges[random() % std::size(kEdges)]);
    case 1: return old + (random() % 5) - 2;
    case 2: return random() % (kOpCodeCount + 4);
    case 3: return file_size - (random() % 64);
    default: return random() % 24;
  }
}

void corrupt(uint8_t* data, size_t size, std::mt19937& random) {
  std::vector<Spot> spots;
  try {
    const File file(region_of({data, size}), Model::kAlignment);
    if (file.origin() != data) return;  // a copy, which is not the one to change
    const Model model(file);
    collect(Record(&model_schema().table("Model"), &model.raw()), random, spots);
  } catch (const ModelError&) {
    return;
  }
  for (size_t edits = 1 + (random() % 3); edits > 0 && !spots.empty(); --edits) {
    const Spot& spot = spots[random() % spots.size()];
    uint64_t value = 0;
    std::memcpy(&value, spot.at, spot.width);
    value = pick(spot, value, size, random);
    std::memcpy(data + (spot.at - data), &value, spot.width);
  }
}

}  // namespace
}  // namespace tfa

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*max_size*/,
                                          unsigned seed) {
  std::mt19937 random(seed);
  tfa::corrupt(data, size, random);
  return size;
}
