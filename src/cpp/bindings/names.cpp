// How screens shorten and fold names.
#include "analysis/grouping/names.h"

#include <pybind11/stl.h>

#include "analysis/grouping/scope_rows.h"
#include "bindings/bindings.h"

namespace tfa {
namespace {

py::list folded_scopes(const std::vector<std::pair<std::string, uint64_t>>& given) {
  std::vector<ScopeRow> rows;
  rows.reserve(given.size());
  for (const auto& [name, amount] : given) rows.push_back({.name = name, .amount = amount});
  py::list folded;
  for (const ScopeRow& row : fold_scopes(rows)) {
    folded.append(py::make_tuple(to_str(row.name), row.amount, row.scopes));
  }
  return folded;
}

}  // namespace

void bind_names(py::module_& module) {
  module.attr("MOST_UNFOLDED_PORTS") = kMostUnfoldedPorts;
  module.def("short_name", short_name, py::arg("name"), py::arg("width"));
  module.def("fold_scopes", folded_scopes, py::arg("rows"));
  module.def(
      "fold_alike",
      [](const std::vector<std::string_view>& names, const std::vector<std::string>& traits) {
        if (names.size() != traits.size()) throw py::value_error("each name needs its traits");
        return fold_alike(names, traits);
      },
      py::arg("names"), py::arg("traits"));
  module.def(
      "common_name", [](const std::vector<std::string_view>& names) { return common_name(names); },
      py::arg("names"));
}

}  // namespace tfa
