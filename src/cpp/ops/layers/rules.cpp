#include "ops/layers/layers.h"
#include "ops/rule_table.h"

namespace tfa {

ShapeRules layer_shape_rules() {
  return all_rows({layers::window_rules(), layers::matrix_rules(), layers::recurrent_rules(),
                   layers::lookup_rules(), layers::detection_rules(), layers::custom_rules()});
}

}  // namespace tfa
