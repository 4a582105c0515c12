// What a model needs of the runtime that its op versions do not tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/metadata.h"

namespace tfa::litert {

struct Feature {
  std::string_view name;
  std::optional<RuntimeVersion> since;  // empty if no numbered release is known to have it
  std::string_view before = {};         // what older runtimes do, if they do not just refuse it
};

struct FeatureUse {
  const Feature* feature;
  size_t subgraph;
  size_t index;  // of an op or a tensor
  bool is_op;
};

// Each op whose quantization or rank is newer than the op, and the first tensor of each newer type.
std::vector<FeatureUse> feature_uses(const Model& model);

inline constexpr Feature kUnknownType{"a tensor type newer than our schema", std::nullopt};
inline constexpr Feature kWideOpCodes{"op codes only in builtin_code", RuntimeVersion{{2, 4, 0}}};

// The op that a runtime without kWideOpCodes reads, if that is another one.
std::optional<Op> misread_as(const Model& model, size_t op_code);

}  // namespace tfa::litert
