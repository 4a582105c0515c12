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

py::tuple edit(const OpenModel& self, const Name& signature, const std::vector<std::string>& from,
               const std::vector<std::string>& to, bool channels_last, const Name& input_type,
               const Name& output_type, bool shrink, bool float16) {
  const EditOptions options{
      signature, {from, to}, channels_last, port_type(input_type), port_type(output_type),
      shrink,    float16};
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
            "input_type"_a, "output_type"_a, "shrink"_a, "float16"_a);
}

}  // namespace tfa
