// Keeps what the task metadata says of a port's values true. The writer follows positions.
#pragma once

#include <functional>

#include "edit/choices/ports.h"
#include "schema/nested.h"

namespace tfa {

// It changes a copy of the bytes in place, so all else in them survives.
class Descriptions {
 public:
  Descriptions(Plan& plan, EditLog& log);

  // Whether the task metadata has an entry for a port of the source.
  [[nodiscard]] bool has(const Subgraph& graph, End end, TensorId port) const;
  void convert_values(const Ports& ports, TensorId port,
                      const std::function<float(float)>& convert);
  void permute_axes(const Ports& ports, TensorId port, const Sizes& order);
  void finish();

 private:
  [[nodiscard]] std::vector<Record> of(const Subgraph& graph, End end, TensorId port) const;
  uint8_t* writable(const Field& vector);

  Plan& plan_;
  EditLog& log_;
  Nested nested_;
  std::vector<uint8_t> bytes_;
  std::map<const uint8_t*, size_t> uses_;  // of each vector that may be changed
  bool is_changed_ = false;
};

}  // namespace tfa
