// Writes a plan as a .tflite file: the tables, then the weights.
#pragma once

#include "edit/plan.h"

namespace tfa {

// Only the tables and small constants are made now. The weights are read from where they are as the
// result is read, so it needs neither the plan nor its model, and little memory. Refuses a plan
// with which the metadata or the packed files cannot be kept.
Region write_model(const Plan& plan);

}  // namespace tfa
