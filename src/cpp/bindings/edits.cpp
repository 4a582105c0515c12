// The calls that make a changed model.
#include <pybind11/stl.h>

#include "answers/fix.h"
#include "bindings/bindings.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

// One pass of a rewrite over every op, whether that helps or not, and the number of places that it
// changed. Without a name, the model is only written again. Tests hold these against the original.
std::pair<Region, size_t> rewritten(const OpenModel& self, const std::optional<std::string>& name) {
  const py::gil_scoped_release no_gil;
  require_writable(self.model());
  Plan plan(self.model());
  if (!name) return {write_model(plan), 0};
  const auto rewrite = std::ranges::find(all_rewrites(), *name, &Rewrite::name);
  if (rewrite == all_rewrites().end()) throw py::value_error("no such rewrite");
  const size_t places =
      apply_rewrite(*rewrite, self.shaped(), plan, [](size_t, size_t) { return true; });
  drop_unused(plan);
  return {write_model(plan), places};
}

py::tuple fix(const OpenModel& self, const py::list& targets, bool inexact) {
  const std::vector<TargetRequest> requests = requests_of(targets);
  const FixAnswer answer = [&] {
    const py::gil_scoped_release no_gil;
    return FixAnswer(self.shaped(), requests, {inexact, check_interrupt});
  }();
  py::dict changes;
  for (const auto& [rewrite, places] : answer.changes) changes[to_str(rewrite->name)] = places;
  return py::make_tuple(answer.result->file.region(), changes);
}

}  // namespace

void bind_edits(ModelClass& model) {
  model.def("rewritten", rewritten, "name"_a = py::none())
      .def("fix", fix, "targets"_a, "inexact"_a);
}

}  // namespace tfa
