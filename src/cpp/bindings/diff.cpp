// `diff`, over the two sides that _model/comparison.py makes.
#include <pybind11/stl.h>

#include "answers/bundle_diff.h"
#include "bindings/answer.h"
#include "bindings/bundle.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

ComparedBundle::Fields fields_of(const py::dict& given) {
  ComparedBundle::Fields fields;
  for (const auto [name, texts] : given) {
    auto& field = fields.emplace_back(text_from(name), std::set<std::string>());
    for (const py::handle text : texts) field.second.insert(text_from(text));
  }
  return fields;
}

// `members` is a `ComparedMembers`, or None for a bundle of one model.
ComparedBundle compared(const Bundle& bundle, py::handle members) {
  if (members.is_none()) return {bundle};
  const auto fields = [members](size_t member) {
    const py::gil_scoped_acquire gil;
    return fields_of(members.attr("fields")(member));
  };
  const auto digest = [members](size_t member) {
    const py::gil_scoped_acquire gil;
    return members.attr("digest")(member).cast<std::optional<std::string>>();
  };
  return {bundle, fields_of(members.attr("container_fields")()), fields, digest};
}

Answer diff(const Bundle& old, const Bundle& fresh, py::handle old_members, py::handle new_members,
            bool with_weights, std::optional<double> max_growth) {
  const ComparedBundle before = compared(old, old_members);
  const ComparedBundle after = compared(fresh, new_members);
  const py::gil_scoped_release no_gil;
  const auto found = std::make_shared<BundleDiff>(
      before, after, DiffOptions{with_weights, max_growth, check_interrupt});
  uint64_t input_size = 0;
  for (const Bundle* bundle : {&old, &fresh}) {
    for (const Member& member : bundle->members)
      input_size = saturating_add(input_size, member.bytes);
  }
  Answer answer(input_size, found);
  answer.is_fine = found->outcome.is_fine();
  return answer;
}

}  // namespace

void bind_diff(py::module_& module) {
  module.def("diff", diff, "old"_a, "new"_a, "old_members"_a, "new_members"_a, "weights"_a,
             "max_growth"_a, py::keep_alive<0, 1>(), py::keep_alive<0, 2>());
}

}  // namespace tfa
