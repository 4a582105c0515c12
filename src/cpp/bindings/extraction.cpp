// The constants that `extract` writes, and their lines in its index.
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "report/json/extract_index.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

Extraction extraction(const OpenModel& self, bool dequantize) {
  const py::gil_scoped_release no_gil;
  return {self.model(), dequantize};
}

py::list constants(const Extraction& self) {
  py::list list;
  for (const auto& [subgraph, index, first] : self.constants) {
    list.append(py::make_tuple(subgraph, index, first));
  }
  return list;
}

using Outcome = std::array<std::optional<std::string>, 3>;

void write_index(const Extraction& self, const std::vector<Outcome>& given,
                 const py::function& write) {
  if (given.size() != self.constants.size()) throw py::value_error("not one for each constant");
  std::vector<Extracted> outcomes;
  outcomes.reserve(given.size());
  for (const auto& [file, dtype, error] : given) {
    outcomes.push_back({.file = file, .dtype = dtype, .error = error});
  }
  stream(self.model.bytes().size(), write,
         [&](Sink& sink) { write_index_lines(self, outcomes, sink); });
}

}  // namespace

void bind_extraction(py::module_& module, ModelClass& model) {
  py::class_<Extraction>(module, "Extraction")
      .def("constants", constants)
      .def("value_count", &Extraction::value_count, "most_expanded"_a)
      .def("write_index", write_index, "outcomes"_a, "write"_a);
  model.def("extraction", extraction, "dequantize"_a, py::keep_alive<0, 1>());
}

}  // namespace tfa
