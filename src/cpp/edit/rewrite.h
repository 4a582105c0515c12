// The changes that `fix` can try. Each is one function and one row, in a file of edit/rewrites.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "edit/site.h"

namespace tfa {

// Runs a model without inputs, and returns the bytes of each output; or nothing, if it cannot.
using Evaluate = std::function<std::vector<std::vector<uint8_t>>(Bytes model)>;

struct Guide {
  std::function<bool(size_t subgraph, size_t op)> is_wanted;  // a target has something against it
  Evaluate evaluate = {};                                     // empty without LiteRT
};

struct Rewrite {
  enum class Rounding : uint8_t { kSame, kChanged };

  std::string_view name;     // promised to users, as the codes of findings are
  std::string_view removes;  // the obstacle
  std::string_view does;
  // It has one of these. The first is offered each op that a target has something against.
  bool (*at_op)(OpSite& site) = nullptr;
  // The second changes the model as a whole, and returns the number of places.
  size_t (*on_model)(const ShapedModel& model, Plan& plan) = nullptr;
  // The third is like the second, and chooses its places itself.
  size_t (*across_ops)(const ShapedModel& model, Plan& plan, const Guide& guide) = nullptr;
  Rounding rounding = Rounding::kSame;  // kChanged needs --inexact
};

// In the order in which they are tried.
std::span<const Rewrite> all_rewrites();

// Returns the number of places that it changed. `plan` is of `model`, and as yet unchanged.
size_t apply_rewrite(const Rewrite& rewrite, const ShapedModel& model, Plan& plan,
                     const Guide& guide);

// The families, for `all_rewrites`.
std::span<const Rewrite> broadcast_rewrites();
std::span<const Rewrite> constant_rewrites();
std::span<const Rewrite> equivalent_rewrites();
std::span<const Rewrite> layer_form_rewrites();
std::span<const Rewrite> matmul_rewrites();
std::span<const Rewrite> movement_rewrites();
std::span<const Rewrite> rank_rewrites();
std::span<const Rewrite> quantization_rewrites();
std::span<const Rewrite> shape_rewrites();
std::span<const Rewrite> spelled_out_rewrites();
std::span<const Rewrite> storage_rewrites();

}  // namespace tfa
