// The rewrites of equivalent.cpp's and quantization.cpp's tables that have files of their own.
#pragma once

#include <algorithm>

#include "edit/site.h"

namespace tfa {

bool inline_composite(OpSite& s);
bool tile_as_resize(OpSite& s);
size_t unsigned_to_signed(const ShapedModel& model, Plan& plan);

// Gives an integer layer symmetric INT8 weights, with one scale or one for each output channel, and
// a bias to match. `inputs` are its planned ones. False if its constants do not allow that.
bool requantize_layer(OpSite& s, bool by_channel, std::vector<TensorId>& inputs);

// New weights are held in memory, and as floats they must still fit in a FlatBuffer.
inline bool has_room_for_new_weights(const OpSite& s) {
  constexpr uint64_t kMostBytes = uint64_t{200} << 20;
  const Model& model = s.pass.model.stored();
  return model.data_bytes() + model.external_bytes() <= kMostBytes;
}

// Whether the same bytes mean the same values in both.
inline bool is_coded_alike(const PlannedTensor& a, const PlannedTensor& b) {
  const Quantization first(a.quantization);
  const Quantization second(b.quantization);
  return a.type == b.type && !a.new_scales && !b.new_scales && !first.has_blocks() &&
         !second.has_blocks() && std::ranges::equal(first.scales(), second.scales()) &&
         (first.scales().empty() ||
          (std::ranges::equal(first.zero_points(), second.zero_points()) &&
           (first.scales().size() == 1 || first.axis() == second.axis())));
}

}  // namespace tfa
