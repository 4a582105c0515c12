// What follows the last byte that a model refers to: mostly the zip of its packed files.
#pragma once

#include "edit/plan.h"
#include "edit/writer/pieces.h"

namespace tfa {

// Adds the trailer of the plan's source to the pieces of a new file. Refuses a zip that cannot be
// moved.
void append_trailer(const Plan& plan, std::vector<Piece>& pieces);

}  // namespace tfa
