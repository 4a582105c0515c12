// Keeps what the task metadata says of a port's values true. The writer follows positions.
#pragma once

#include <functional>

#include "edit/choices/ports.h"
#include "edit/writer/task_metadata.h"

namespace tfa {

class Descriptions {
 public:
  Descriptions(Plan& plan, EditLog& log)
      : plan_(plan), log_(log), root_(draft_task_metadata(*plan.source)) {}

  // Whether the task metadata has an entry for a port of the source.
  [[nodiscard]] bool has(const Subgraph& graph, End end, TensorId port) const {
    return !positions(graph, end, port).empty();
  }
  void convert_values(const Ports& ports, TensorId port,
                      const std::function<float(float)>& convert);
  void permute_axes(const Ports& ports, TensorId port, const Sizes& order);
  void finish();

 private:
  [[nodiscard]] std::vector<size_t> positions(const Subgraph& graph, End end, TensorId port) const;
  Draft& entry_at(const Ports& ports, size_t position);

  Plan& plan_;
  EditLog& log_;
  Draft root_;
  bool is_changed_ = false;
};

}  // namespace tfa
