// Runs everything that the core can do with a model.
#pragma once

#include "base/bytes.h"

namespace tfa {

// Only ModelError is caught: any other exception is a fault.
void drive(Bytes bytes);

}  // namespace tfa
