// What the binders share.
#pragma once

#include <pybind11/pybind11.h>

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "model/links.h"
#include "model/model.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

namespace py = pybind11;

// A model together with its files.
class OpenModel {
 public:
  // `find_file` is None, or a function that returns an ExternalFile of _sources/external.py.
  OpenModel(const Region& region, const py::object& find_file);

  // The same file with other input shapes. `base` must outlive it.
  OpenModel(const OpenModel& base, InputShapes inputs);

  // As the file stores it.
  [[nodiscard]] const Model& model() const { return *model_; }
  // Inferred on first use. Call it without the GIL.
  [[nodiscard]] const ShapedModel& shaped() const;

  // These raise IndexError.
  [[nodiscard]] const Subgraph& subgraph(size_t index) const;
  [[nodiscard]] Operator op(size_t subgraph, size_t index) const;
  [[nodiscard]] Tensor tensor(size_t subgraph, size_t index) const;

  // Built on first use. Call it with the GIL held.
  const Links& links(size_t subgraph);

 private:
  std::list<File> files_;  // its own, then those of external weights; empty if it has a `base`
  std::shared_ptr<const Model> model_;
  const Model* shown_;  // what Python's tensors show: inferred shapes only if inputs were given
  mutable std::mutex shaped_mutex_;
  mutable std::unique_ptr<ShapedModel> shaped_;
  std::mutex links_mutex_;  // never held while waiting for the GIL
  std::vector<std::unique_ptr<Links>> links_;
};

using ModelClass = py::class_<OpenModel>;

Bytes bytes_of(const py::buffer_info& buffer);

// A reference that may be copied and dropped without the GIL.
std::shared_ptr<py::object> held(py::object object);

// Invalid UTF-8 becomes \xNN.
py::str to_str(std::string_view text);

template <typename Items>
py::tuple to_tuple(const Items& items) {
  py::tuple tuple(items.size());
  size_t i = 0;
  for (const auto item : items) tuple[i++] = item;
  return tuple;
}

// Each of these runs `write` without the GIL, and limits its output by `input_size`. Those that
// return the output run it a second time if it is far longer than expected.
using Writer = std::function<void(Sink&)>;
py::str collect(uint64_t input_size, size_t expected_length, const Writer& write);
void stream(uint64_t input_size, const py::function& write_bytes, const Writer& write);
using WriteJson = std::function<void(JsonWriter&)>;
py::object to_data(uint64_t input_size, const WriteJson& write);  // as Python's values
void stream_json(uint64_t input_size, const py::function& write_bytes,
                 const WriteJson& write);  // indented

struct TargetRequest;
// Each item is a `Target` of _model/targets.py, which has checked it.
std::vector<TargetRequest> requests_of(const py::list& items);

// Throws if Ctrl-C was pressed. Call it without the GIL.
void check_interrupt();

ModelClass bind_model(py::module_& module);
void bind_answers(py::module_& module, ModelClass& model);
void bind_choices(ModelClass& model);
void bind_containers(py::module_& module);
void bind_diff(py::module_& module);
void bind_edits(ModelClass& model);
void bind_extraction(py::module_& module, ModelClass& model);
void bind_interrupt(py::module_& module);
void bind_names(py::module_& module);
void bind_metadata(py::module_& module, ModelClass& model);
void bind_regions(py::module_& module);
void bind_reports(ModelClass& model);
void bind_targets(py::module_& module, ModelClass& model);
void bind_uses(ModelClass& model);
void bind_values(ModelClass& model);

}  // namespace tfa
