// The budget of `diff`: how far each figure may grow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "answers/budget.h"

namespace tfa {

class Growth {
 public:
  struct Held {
    Budget budget;
    std::optional<uint64_t> before;
    std::optional<std::string> member = std::nullopt;
  };

  // 0.05 allows 5%.
  explicit Growth(double allowed) : allowed_(allowed) {}

  void hold(const Figure& before, const Figure& after, Place place = {});
  void add_new_model(std::string_view member);
  void add_member(const std::string& member, const Growth& own);

  [[nodiscard]] bool passes() const;
  [[nodiscard]] std::string_view verdict() const;

  std::vector<Held> budgets;
  std::vector<Finding> findings;

 private:
  double allowed_;
};

}  // namespace tfa
