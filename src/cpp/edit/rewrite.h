// The changes that `fix` can try. Each is one function and one row, in a file of edit/rewrites.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "edit/site.h"

namespace tfa {

struct Rewrite {
  enum class Rounding : uint8_t { kSame, kChanged };

  std::string_view name;     // promised to users, as the codes of findings are
  std::string_view removes;  // the obstacle
  std::string_view does;
  // It has one of these. The first is offered each op that a target has something against.
  bool (*at_op)(OpSite& site) = nullptr;
  // The second changes the model as a whole, and returns the number of places.
  size_t (*on_model)(const ShapedModel& model, Plan& plan) = nullptr;
  Rounding rounding = Rounding::kSame;  // kChanged needs --inexact
};

// In the order in which they are tried.
std::span<const Rewrite> all_rewrites();

// Returns the number of places that it changed. `plan` is of `model`, and as yet unchanged.
size_t apply_rewrite(const Rewrite& rewrite, const ShapedModel& model, Plan& plan,
                     const std::function<bool(size_t subgraph, size_t op)>& is_wanted);

// The families, for `all_rewrites`.
std::span<const Rewrite> broadcast_rewrites();
std::span<const Rewrite> constant_rewrites();
std::span<const Rewrite> equivalent_rewrites();
std::span<const Rewrite> movement_rewrites();
std::span<const Rewrite> quantization_rewrites();
std::span<const Rewrite> shape_rewrites();

}  // namespace tfa
