// The changes that only the user can choose. Each takes a plan that is still a copy of its model,
// says what it did in the log, and refuses what it cannot do.
#pragma once

#include <string>
#include <vector>

#include "edit/plan.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

// All of its text is printable.
struct EditLog {
  struct Change {
    std::string_view option;
    std::string message;
  };

  template <typename... Parts>
  void change(std::string_view option, const Parts&... message) {
    changes.push_back({option, concat(message...)});
  }
  template <typename... Parts>
  void note(const Parts&... message) {
    notes.push_back(concat(message...));
  }

  std::vector<Change> changes;
  std::vector<std::string> notes;  // what was left alone, or lost
};

enum class End : uint8_t { kInput, kOutput };

// Tensors by their own name, their name in a signature, or `T#`.
struct Cut {
  [[nodiscard]] bool is_asked() const { return !from.empty() || !to.empty(); }

  std::vector<std::string> from;
  std::vector<std::string> to;
};

// These three may share a plan, in this order, since they keep the indices of tensors.
size_t find_signature(const Model& model, std::string_view key);
void cut_graph(const ShapedModel& model, size_t subgraph, const Cut& cut, Plan& plan, EditLog& log);
void keep_signature(size_t position, Plan& plan, EditLog& log);

// `type` is FLOAT32, INT8 or UINT8.
void retype_ports(const ShapedModel& model, End end, Type type, Plan& plan, EditLog& log);
// Returns the number of ports with four dimensions.
size_t put_channels_last(const ShapedModel& model, End end, Plan& plan, EditLog& log);

void shrink(Plan& plan, EditLog& log);
void halve_float_constants(Plan& plan, EditLog& log);

}  // namespace tfa
