// The code that flatc writes from model.fbs. Include this rather than that.
#pragma once

#include <climits>

// An op has this name, and macOS defines it as a macro.
#undef ARG_MAX

#include "model_generated.h"
