#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> constant_rewrites() { return {}; }

}  // namespace tfa
