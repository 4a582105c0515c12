#include "edit/rewrite.h"

namespace tfa {

std::span<const Rewrite> spelled_out_rewrites() { return {}; }

}  // namespace tfa
