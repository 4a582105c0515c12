// What the demands on layers share.
#pragma once

#include <cstdint>

#include "targets/kit/operands.h"
#include "targets/kit/scaling.h"

namespace tfa::litert::layers {

DemandRows window_demands();
DemandRows matrix_demands();
DemandRows recurrent_demands();
DemandRows lookup_demands();

// The weights have one scale, or one for each output channel.
Obstacle scales_fit_channels(const Slot& weights, size_t axis);
Obstacle scales_run_along_rows(const Slot& matrix);
// For a kernel that uses one multiplier for all channels.
Obstacle scales_multiply(const Node& n);
// INT16 layers have no zero points, and may state the type of their bias.
Obstacle suits_int16(const Node& n, Type stated_bias);

}  // namespace tfa::litert::layers
