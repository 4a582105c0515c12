// Any bytes as a model.
#include "drive.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tfa::drive({data, size});
  return 0;
}
