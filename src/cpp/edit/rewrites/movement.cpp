#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> movement_rewrites() { return {}; }

}  // namespace tfa
