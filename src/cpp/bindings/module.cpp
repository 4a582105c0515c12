#include "base/limits.h"
#include "bindings/bindings.h"
#include "bindings/bundle.h"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  module.doc() = "The C++ core of tflite-analyzer. Private: use tflite_analyzer.";
  pybind11::register_exception<tfa::ModelError>(module, "Unreadable", PyExc_ValueError);
  tfa::bind_regions(module);
  tfa::bind_containers(module);
  tfa::bind_interrupt(module);
  tfa::bind_names(module);
  tfa::ModelClass model = tfa::bind_model(module);
  tfa::bind_reports(model);
  tfa::bind_answers(module, model);
  tfa::bind_bundle(module);
  tfa::bind_diff(module);
  tfa::bind_edits(model);
  tfa::bind_choices(model);
  tfa::bind_values(model);
  tfa::bind_uses(model);
  tfa::bind_extraction(module, model);
  tfa::bind_targets(module, model);
  tfa::bind_metadata(module, model);
}
