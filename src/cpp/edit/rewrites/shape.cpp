#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> shape_rewrites() { return {}; }

}  // namespace tfa
