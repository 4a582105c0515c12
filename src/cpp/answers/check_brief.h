// Which findings the screen of `check` shows, and how many causes its heading counts.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "answers/check.h"

namespace tfa {

struct CheckBrief {
  struct SharedFindings {
    std::vector<std::string_view> targets;
    std::vector<Finding> findings;
  };

  explicit CheckBrief(const CheckAnswer& check);

  std::vector<Finding> of_no_target;
  // Beside the table of "all": what sets the status, and the warnings of targets that run it.
  std::vector<SharedFindings> beside_table;
  std::map<Severity, size_t> causes;  // each once, however many ops or tensors have it

 private:
  void put_beside_table(const TargetAnswer& answer);
  void count(const std::vector<Finding>& findings);
};

}  // namespace tfa
