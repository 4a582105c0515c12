// TFLite Micro and Vela go by stored shapes, and one that is decided at run time is a placeholder.
#pragma once

#include "targets/kit/node.h"

namespace tfa::micro {

// For an obstacle about the op's shapes: names the cause, if an input is sized at run time.
Obstacle traced_to_run_time_size(const Node& n, Obstacle obstacle);

}  // namespace tfa::micro
