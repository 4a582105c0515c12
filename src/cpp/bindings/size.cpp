#include "report/size.h"

#include "bindings/bindings.h"

namespace tfa {

void bind_size(ModelClass& model) {
  model.def("size", [](const OpenModel& self) {
    return to_data(self.model().bytes().size(),
                   [&](JsonWriter& json) { write_size(json, self.model()); });
  });
}

}  // namespace tfa
