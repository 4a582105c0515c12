// The words in which a target's rules say why an op is not taken.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace tfa {

struct Obstacle {
  // What a CPU kernel does about it. A delegate just leaves the op.
  enum class Effect : uint8_t { kRefused, kAborts, kFailsOnInvoke, kWrongValues };

  // A printable clause about the op that names no index, so that like causes fold into one:
  // "its INT64 input is not supported". Empty if nothing is in the way.
  std::string reason;
  std::string_view remedy = {};  // a sentence with static storage; empty for the usual advice
  Effect effect = Effect::kRefused;
  bool blames_output = false;
  bool is_consequence = false;               // the op would be taken if others were
  bool is_conditional = false;               // it may run rightly, so it is only a warning
  const char* condition = "on some inputs";  // if so
  std::string_view gist = {};  // static; the reason without its shapes, if it gives any

  explicit operator bool() const { return !reason.empty(); }
  // The same for ops that differ only in their shapes.
  [[nodiscard]] std::string_view cause() const { return gist.empty() ? reason : gist; }
  [[nodiscard]] bool stops() const {
    return !reason.empty() && effect != Effect::kWrongValues && !is_conditional;
  }

  Obstacle cured_by(std::string_view advice) && {
    remedy = advice;
    return std::move(*this);
  }
  Obstacle aborts() && { return std::move(*this).with(Effect::kAborts); }
  Obstacle on_invoke() && { return std::move(*this).with(Effect::kFailsOnInvoke); }
  Obstacle wrong_values() && { return std::move(*this).with(Effect::kWrongValues); }
  Obstacle for_some_inputs() && {
    is_conditional = true;
    return std::move(*this);
  }
  Obstacle only(const char* when) && {
    condition = when;
    return std::move(*this).for_some_inputs();
  }
  Obstacle with(Effect consequence) && {
    effect = consequence;
    return std::move(*this);
  }
};

inline Obstacle unless(bool is_fine, std::string_view reason, std::string_view remedy = {}) {
  return is_fine ? Obstacle{} : Obstacle{std::string(reason), remedy};
}

// The first that stops the op, or else the first that all inputs meet, or else the first.
inline Obstacle first_of(std::initializer_list<Obstacle> obstacles) {
  const Obstacle* spoiler = nullptr;
  for (const Obstacle& obstacle : obstacles) {
    if (obstacle.stops()) return obstacle;
    const bool is_graver =
        spoiler == nullptr || (spoiler->is_conditional && !obstacle.is_conditional);
    if (obstacle && is_graver) spoiler = &obstacle;
  }
  return spoiler == nullptr ? Obstacle{} : *spoiler;
}

}  // namespace tfa
