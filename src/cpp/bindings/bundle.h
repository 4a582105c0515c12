// The core's bundle, over an OpenedBundle of _model/opened.py.
#pragma once

#include "answers/bundle.h"
#include "bindings/bindings.h"

namespace tfa {

using BundleClass = py::class_<Bundle>;

// UTF-8, with a lone surrogate escaped.
inline std::string text_from(py::handle text) {
  return text.attr("encode")("utf-8", "backslashreplace").cast<std::string>();
}

BundleClass bind_bundle(py::module_& module);

}  // namespace tfa
