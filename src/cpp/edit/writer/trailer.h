// What follows the last byte that a model refers to: mostly the zip of its packed files.
#pragma once

#include "edit/writer/pieces.h"
#include "model/model.h"

namespace tfa {

// Adds the trailer of `source` to the pieces of a new file. Refuses a zip that cannot be moved.
void append_trailer(const Model& source, std::vector<Piece>& pieces);

}  // namespace tfa
