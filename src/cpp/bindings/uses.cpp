// What a tensor is for, so that Python can make values that suit it.
#include "analysis/uses/uses.h"

#include <pybind11/stl.h>

#include "bindings/bindings.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

std::vector<int32_t> masks(const OpenModel& self, size_t subgraph, bool only_added) {
  const py::gil_scoped_release no_gil;
  return before_softmax(self.subgraph(subgraph), only_added);
}

std::pair<std::optional<int32_t>, bool> as_index(OpenModel& self, size_t subgraph, int32_t index) {
  const Links& links = self.links(subgraph);
  const py::gil_scoped_release no_gil;
  const IndexUse use = index_use(self.subgraph(subgraph), links, index);
  return {use.rows, use.is_only_index};
}

}  // namespace

void bind_uses(ModelClass& model) {
  model.def("before_softmax", masks, "subgraph"_a, "only_added"_a)
      .def("index_use", as_index, "subgraph"_a, "index"_a);
}

}  // namespace tfa
