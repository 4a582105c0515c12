// The answers that Python turns into dicts or prints as JSON.
#include "report/json/answers.h"

#include <pybind11/stl.h>

#include "analysis/diff/match.h"
#include "answers/cost.h"
#include "answers/memory.h"
#include "answers/metadata.h"
#include "answers/op_facts.h"
#include "answers/op_table.h"
#include "answers/weights.h"
#include "bindings/answer.h"
#include "targets/registry.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

template <typename T, typename... More>
Answer ask(const OpenModel& self, const More&... more) {
  const py::gil_scoped_release no_gil;
  return {self.model().bytes().size(), std::make_shared<T>(self.model(), more...)};
}

// The same for an answer that rests on inferred shapes.
template <typename T>
Answer ask_shaped(const OpenModel& self) {
  const py::gil_scoped_release no_gil;
  return {self.model().bytes().size(), std::make_shared<T>(self.shaped())};
}

py::object data_of(const Answer& answer) { return to_data(answer.input_size, answer.write); }

Progress reporting_to(const py::object& progress) {
  return [&](uint64_t done, uint64_t total) {
    const py::gil_scoped_acquire gil;
    check_interrupt();
    if (!progress.is_none()) progress(done, total);
  };
}

Answer weights(const OpenModel& self, const py::object& progress, size_t kernels) {
  return ask<WeightsAnswer>(self, available_kernels().at(kernels), reporting_to(progress));
}

py::object weights_in_brief(const OpenModel& self, const py::object& progress, bool lists_all) {
  const WeightsAnswer answer = [&] {
    const py::gil_scoped_release no_gil;
    return WeightsAnswer(self.model(), available_kernels().front(), reporting_to(progress));
  }();
  return to_data(self.model().bytes().size(),
                 [&](JsonWriter& json) { write_in_brief(json, answer, lists_all); });
}

// `signature` is a position among the model's signatures.
const fb::SignatureDef* signature_at(const Model& model, std::optional<size_t> signature) {
  if (!signature) return nullptr;
  if (*signature >= model.signatures().size() ||
      !model.has_subgraph(model.signatures()[*signature].subgraph_index()))
    throw py::value_error("no such signature");
  return &model.signatures()[*signature];
}

Answer cost(const OpenModel& self, std::optional<size_t> signature) {
  const fb::SignatureDef* only = signature_at(self.model(), signature);
  const py::gil_scoped_release no_gil;
  return {self.model().bytes().size(), std::make_shared<CostAnswer>(self.shaped(), only)};
}

py::object cost_in_brief(const OpenModel& self, std::optional<size_t> signature) {
  const fb::SignatureDef* only = signature_at(self.model(), signature);
  const CostAnswer answer = [&] {
    const py::gil_scoped_release no_gil;
    return CostAnswer(self.shaped(), only);
  }();
  return to_data(self.model().bytes().size(),
                 [&](JsonWriter& json) { write_in_brief(json, answer); });
}

Answer memory(const OpenModel& self, std::string_view name, std::optional<size_t> signature) {
  const Target* target = find_target(name);
  if (target == nullptr || (target->runtime != Runtime::kMicro && name != "litert")) {
    throw py::value_error("no such target");
  }
  const fb::SignatureDef* only = signature_at(self.model(), signature);
  const py::gil_scoped_release no_gil;
  return {self.model().bytes().size(),
          std::make_shared<MemoryAnswer>(self.shaped(), *target, only)};
}

// What `diff` pairs with a subgraph of `other`: a subgraph here, then its inputs and its ops.
using Counterparts = std::tuple<int32_t, std::vector<int32_t>, std::vector<int32_t>>;
std::optional<Counterparts> counterparts(const OpenModel& self, const OpenModel& other,
                                         int32_t subgraph) {
  const py::gil_scoped_release no_gil;
  const ModelMatch match(self.model(), other.model());
  for (size_t i = 0; i < match.graphs.size(); ++i) {
    const auto [ours, theirs] = match.subgraphs.pairs[i];
    const GraphMatch& graph = match.graphs[i];
    if (theirs == subgraph) return Counterparts(ours, graph.inputs.to_old, graph.ops.to_old);
  }
  return std::nullopt;
}

py::object label_file_names(const OpenModel& self) {
  return to_data(self.model().bytes().size(),
                 [&](JsonWriter& json) { json.value(label_files(self.model())); });
}

py::list kernel_names() {
  py::list names;
  for (const WeightKernels& kernels : available_kernels()) names.append(to_str(kernels.name));
  return names;
}

}  // namespace

void check_interrupt() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void bind_answers(py::module_& module, ModelClass& model) {
  py::class_<Answer>(module, "Answer")
      .def("data", data_of)
      .def(
          "write_json",
          [](const Answer& self, const py::function& write) {
            stream_json(self.input_size, write, self.write);
          },
          "write"_a)
      .def("is_fine", [](const Answer& self) { return self.is_fine; });
  const py::keep_alive<0, 1> keeps_model;
  model.def("cost", cost, "signature"_a = py::none(), keeps_model)
      .def("cost_in_brief", cost_in_brief, "signature"_a = py::none())
      .def("memory", memory, "target"_a, "signature"_a = py::none(), keeps_model)
      // `kernels` is a position in `weight_kernels()`, so that tests can compare them.
      .def("weights", weights, "progress"_a, "kernels"_a = 0, keeps_model)
      .def("weights_in_brief", weights_in_brief, "progress"_a, "lists_all"_a)
      .def("match", counterparts, "other"_a, "subgraph"_a)
      .def("op_table", ask_shaped<OpTableAnswer>, keeps_model)
      .def("label_files", label_file_names)
      .def("op_facts",
           [](const OpenModel& self) { return data_of(ask_shaped<OpFactsAnswer>(self)); })
      .def(
          "scope_groups",
          [](const OpenModel& self, const std::vector<uint64_t>& amounts) {
            return data_of(ask<ScopeGroupsAnswer>(self, amounts));
          },
          "amounts"_a);
  module.def("weight_kernels", kernel_names);
}

}  // namespace tfa
