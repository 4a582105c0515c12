// The call behind `edit`.
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "report/json/edit.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)
using Name = std::optional<std::string>;

std::optional<Type> port_type(const Name& name) {
  if (!name) return std::nullopt;
  if (*name == "float32") return Type::FLOAT32;
  if (*name == "int8") return Type::INT8;
  if (*name == "uint8") return Type::UINT8;
  throw py::value_error("the type must be float32, int8 or uint8");
}

// `given` has the count, each packed file's name and lines, and a function that makes the new zip.
// It must outlive the result.
std::optional<Labels> labels_of(const std::optional<py::tuple>& given) {
  if (!given) return std::nullopt;
  const py::tuple& parts = *given;
  const auto pack = [&parts](const std::string& name, const std::vector<std::string>& dropped) {
    const py::gil_scoped_acquire gil;
    py::list names;
    for (const std::string& each : dropped) names.append(to_str(each));
    const auto zip = parts[2](to_str(name), names).cast<std::string>();
    return std::vector<uint8_t>(zip.begin(), zip.end());
  };
  return Labels{parts[0].cast<size_t>(), parts[1].cast<std::map<std::string, size_t>>(), pack};
}

py::tuple edit(const OpenModel& self, const Name& signature, const std::vector<std::string>& from,
               const std::vector<std::string>& to, bool channels_last, const Name& input_type,
               const Name& output_type, const std::optional<py::tuple>& labels,
               const std::vector<float>& mean, const std::vector<float>& deviation, bool shrink,
               bool float16) {
  const EditOptions options{signature,
                            {from, to},
                            channels_last,
                            port_type(input_type),
                            port_type(output_type),
                            labels_of(labels),
                            {mean, deviation},
                            shrink,
                            float16};
  const EditAnswer answer = [&] {
    const py::gil_scoped_release no_gil;
    return EditAnswer(self.shaped(), options);
  }();
  const auto write = [&](JsonWriter& json) { write_answer(json, answer); };
  return py::make_tuple(answer.result->file.region(), to_data(answer.old_bytes, write));
}

}  // namespace

void bind_choices(ModelClass& model) {
  model.def("edit", edit, "signature"_a, "cut_from"_a, "cut_to"_a, "channels_last"_a,
            "input_type"_a, "output_type"_a, "labels"_a, "mean"_a, "std"_a, "shrink"_a,
            "float16"_a);
}

}  // namespace tfa
