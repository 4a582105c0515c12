// All that the command `fix` shows. It does not refer to the model.
#pragma once

#include "answers/figure.h"
#include "answers/fix.h"

namespace tfa {

struct FixReport {
  struct Side {
    Side(const ShapedModel& model, CheckAnswer answer);

    uint64_t total_bytes;  // with its weights files
    size_t ops;
    size_t subgraphs;
    std::optional<Figure> litert_arena;  // if a target runs on LiteRT
    CheckAnswer check;
  };

  static FixReport make(const ShapedModel& model, std::span<const TargetRequest> requests,
                        const FixOptions& options);

  Region result;
  std::vector<FixAnswer::Change> changes;
  std::map<std::string_view, std::string> declined;
  Side before;  // as it is stored, whatever input shapes were given
  Side after;
  // Each was tried on the result, and left fewer errors or refused ops.
  bool inexact_helps = false;
  bool input_shape_helps = false;
};

}  // namespace tfa
