// Python's `Answer`.
#pragma once

#include <memory>

#include "bindings/bindings.h"
#include "report/json/answers.h"

namespace tfa {

// Any answer, computed once. It looks into its models, which the binding keeps alive.
struct Answer {
  template <typename T>
  Answer(uint64_t model_bytes, const std::shared_ptr<T>& answer)
      : input_size(model_bytes),
        write([answer](JsonWriter& json) { write_answer(json, *answer); }) {}

  uint64_t input_size;
  WriteJson write;
  bool is_fine = true;
};

}  // namespace tfa
