#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> equivalent_rewrites() { return {}; }

}  // namespace tfa
