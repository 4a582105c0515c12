// What the CMSIS-NN kernels demand beyond the reference kernels.
#pragma once

#include "targets/micro/kernels/kernel.h"

namespace tfa::micro {

const KernelTable& cmsis_nn_kernels();
// What cores with MVE (Helium) demand on top of that.
const KernelTable& cmsis_nn_mve_kernels();
// The limits of reference kernels that CMSIS-NN replaces with ones that lack them.
const KernelTable& without_cmsis_nn();

}  // namespace tfa::micro
