#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> quantization_rewrites() { return {}; }

}  // namespace tfa
