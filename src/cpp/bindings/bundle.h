// The core's bundle, over an OpenedBundle of _model/opened.py.
#pragma once

#include "answers/bundle.h"
#include "bindings/bindings.h"

namespace tfa {

using BundleClass = py::class_<Bundle>;

BundleClass bind_bundle(py::module_& module);

}  // namespace tfa
