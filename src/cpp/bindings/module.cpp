#include "base/limits.h"
#include "bindings/bindings.h"

namespace tfa {
void bind_answers(ModelClass& model);
void bind_values(ModelClass& model);
void bind_targets(ModelClass& model);
void bind_profile(ModelClass& model);
void bind_diff(ModelClass& model);
void bind_metadata(py::module_& module, ModelClass& model);
void bind_containers(py::module_& module);
void bind_weights(py::module_& module, ModelClass& model);
}  // namespace tfa

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of tflite-analyzer. Private: use tflite_analyzer.";
  pybind11::register_exception<tfa::ModelError>(module, "Unreadable", PyExc_ValueError);
  tfa::bind_containers(module);
  tfa::ModelClass model = tfa::bind_model(module);
  tfa::bind_reports(model);
  tfa::bind_answers(model);
  tfa::bind_values(model);
  tfa::bind_targets(model);
  tfa::bind_profile(model);
  tfa::bind_weights(module, model);
  tfa::bind_diff(model);
  tfa::bind_metadata(module, model);
}
