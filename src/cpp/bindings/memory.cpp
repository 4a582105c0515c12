#include "report/memory.h"

#include "bindings/bindings.h"

namespace tfa {

void bind_memory(ModelClass& model) {
  model.def("memory", [](const OpenModel& self) {
    return to_data(self.model().bytes().size(),
                   [&](JsonWriter& json) { write_memory(json, self.model()); });
  });
}

}  // namespace tfa
