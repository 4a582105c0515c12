// The calls that make a changed model.
#include <pybind11/stl.h>

#include "answers/fix_report.h"
#include "bindings/answer.h"
#include "bindings/bindings.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

// `function` takes a model's bytes and returns a list of bytes. It must outlive the result.
Evaluate evaluator(const py::object& function) {
  if (function.is_none()) return {};
  return [&function](Bytes model) {
    const py::gil_scoped_acquire gil;
    Evaluate::result_type outputs;
    for (const py::handle each : function(py::bytes(as_text(model)))) {
      const auto bytes = each.cast<std::string_view>();
      outputs.emplace_back(bytes.begin(), bytes.end());
    }
    return outputs;
  };
}

// One pass of a rewrite over every op, whether that helps or not, and the number of places that it
// changed. Without a name, the model is only written again. Tests hold these against the original.
std::pair<Region, size_t> rewritten(const OpenModel& self, const std::optional<std::string>& name,
                                    const py::object& evaluate) {
  const py::gil_scoped_release no_gil;
  require_writable(self.model());
  Plan plan(self.model());
  if (!name) return {write_model(plan), 0};
  const auto rewrite = std::ranges::find(all_rewrites(), *name, &Rewrite::name);
  if (rewrite == all_rewrites().end()) throw py::value_error("no such rewrite");
  const size_t places = apply_rewrite(*rewrite, self.shaped(), plan,
                                      {[](size_t, size_t) { return true; }, evaluator(evaluate)});
  drop_unused(plan);
  return {write_model(plan), places};
}

// Only the search, for tests.
py::tuple fix(const OpenModel& self, const py::list& targets, bool inexact,
              const py::object& evaluate) {
  const std::vector<TargetRequest> requests = requests_of(targets);
  const FixAnswer answer = [&] {
    const py::gil_scoped_release no_gil;
    return FixAnswer(self.shaped(), requests, {inexact, check_interrupt, evaluator(evaluate)});
  }();
  py::dict changes;
  for (const auto& [rewrite, places] : answer.changes) changes[to_str(rewrite->name)] = places;
  return py::make_tuple(answer.result->file.region(), changes);
}

std::pair<Region, Answer> fix_report(const OpenModel& self, const py::list& targets, bool inexact,
                                     const py::object& evaluate) {
  const std::vector<TargetRequest> requests = requests_of(targets);
  const FixOptions options{inexact, check_interrupt, evaluator(evaluate)};
  const py::gil_scoped_release no_gil;
  const auto report =
      std::make_shared<const FixReport>(FixReport::make(self.shaped(), requests, options));
  return {report->result,
          Answer(std::max(report->result.size, report->before.total_bytes), report)};
}

py::list rewrite_rows() {
  py::list rows;
  for (const Rewrite& row : all_rewrites()) {
    rows.append(
        py::make_tuple(row.name, row.removes, row.does, row.rounding == Rewrite::Rounding::kSame));
  }
  return rows;
}

}  // namespace

void bind_edits(ModelClass& model) {
  model.def("rewritten", rewritten, "name"_a = py::none(), "evaluate"_a = py::none())
      .def_static("rewrites", rewrite_rows)
      .def("fix_report", fix_report, "targets"_a, "inexact"_a, "evaluate"_a)
      .def("fix", fix, "targets"_a, "inexact"_a, "evaluate"_a = py::none());
}

}  // namespace tfa
