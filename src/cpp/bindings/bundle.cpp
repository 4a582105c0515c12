#include "bindings/bundle.h"

#include <pybind11/stl.h>

#include "bindings/answer.h"
#include "report/json/bundle.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

py::module_ errors() { return py::module_::import("tflite_analyzer._base.errors"); }

std::optional<std::string> optional_text_from(py::handle text) {
  if (text.is_none()) return std::nullopt;
  return text_from(text);
}

std::vector<std::string> texts_from(py::handle texts) {
  std::vector<std::string> all;
  for (const py::handle text : texts) all.push_back(text_from(text));
  return all;
}

// Our own parsers make these, so they nest only a few levels deep.
PlainValue plain_value_of(py::handle value) {
  if (value.is_none()) return {};
  if (py::isinstance<py::bool_>(value)) return {value.cast<bool>()};
  if (py::isinstance<py::float_>(value)) return {value.cast<double>()};
  if (py::isinstance<py::str>(value)) return {text_from(value)};
  if (py::isinstance<py::int_>(value)) {
    if (value < py::int_(0)) return {value.cast<int64_t>()};
    return {value.cast<uint64_t>()};
  }
  if (py::isinstance<py::dict>(value)) {
    PlainValue::Fields fields;
    for (const auto [name, content] : value.cast<py::dict>())
      fields.push_back({text_from(name), plain_value_of(content)});
    return {std::move(fields)};
  }
  PlainValue::List list;
  for (const py::handle item : value) list.push_back(plain_value_of(item));
  return {std::move(list)};
}

UltralyticsExport ultralytics_of(const py::object& read) {
  const auto number = [&](const char* name) { return read.attr(name).cast<uint32_t>(); };
  return {.task = text_from(read.attr("task")),
          .height = number("height"),
          .width = number("width"),
          .class_names = texts_from(read.attr("class_names")),
          .keypoints = number("keypoints"),
          .values_per_keypoint = number("values_per_keypoint"),
          .is_end_to_end = read.attr("is_end_to_end").cast<bool>(),
          .is_transformer = read.attr("is_transformer").cast<bool>()};
}

PackedFiles packed_files_of(const py::tuple& read) {
  PackedFiles packed{{}, texts_from(read[1])};
  for (const py::handle item : read[0]) {
    const auto [name, size, lines, exported] =
        item.cast<std::tuple<py::str, uint64_t, py::object, py::object>>();
    PackedFile& file = packed.files.emplace_back(PackedFile{text_from(name), size});
    if (!exported.is_none()) file.ultralytics = ultralytics_of(exported);
    if (lines.is_none()) continue;
    file.label_count = py::len(lines);
    file.first_labels = texts_from(lines[py::slice(0, PackedFile::kFirstLabels, 1)]);
  }
  return packed;
}

// `call()` with the GIL, and with Python's ModelError turned into a MemberError. A ReadError
// is no fault of the member's, and ends the whole answer.
template <typename Call>
auto in_python(const Call& call) {
  const py::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const py::error_already_set& error) {
    if (!error.matches(errors().attr("ModelError")) || error.matches(errors().attr("ReadError")))
      throw;
    throw MemberError(text_from(py::str(error.value())));
  }
}

std::shared_ptr<const MemberModel> open_member(const std::shared_ptr<py::object>& source,
                                               size_t position) {
  const auto opened = held(source->attr("open")(position));
  const auto* model = opened->attr("core").cast<const OpenModel*>();  // `opened` owns it
  const auto packed_files = [source, opened] {
    return in_python([&] { return packed_files_of(source->attr("packed_files")(*opened)); });
  };
  return std::make_shared<MemberModel>(
      MemberModel{text_from(errors().attr("printable")(opened->attr("name"))), model->model(),
                  [model]() -> const ShapedModel& { return model->shaped(); }, packed_files});
}

Member::Kind kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kMemberKindNames, name);
  if (found == std::end(kMemberKindNames)) throw py::value_error("no such kind of member");
  return static_cast<Member::Kind>(found - std::begin(kMemberKindNames));
}

std::optional<Member::Section> section_of(py::handle section) {
  if (section.is_none()) return std::nullopt;
  return Member::Section{text_from(section.attr("kind")), text_from(section.attr("model_type"))};
}

std::unique_ptr<Bundle> bundle_of(const py::object& opened) {
  const auto source = held(opened);
  auto bundle = std::make_unique<Bundle>();
  bundle->file_bytes = opened.attr("size").cast<uint64_t>();
  bundle->is_archive = opened.attr("is_archive").cast<bool>();
  for (const py::handle item : opened.attr("facts")) {
    const auto facts = item.cast<py::tuple>();
    bundle->members.push_back({.name = text_from(facts[0]),
                               .kind = kind_named(text_from(facts[1])),
                               .role = optional_text_from(facts[2]),
                               .bytes = facts[3].cast<uint64_t>(),
                               .stored_bytes = facts[4].cast<std::optional<uint64_t>>(),
                               .backends = texts_from(facts[5]),
                               .attributes = plain_value_of(facts[6]),
                               .problem = optional_text_from(facts[7]),
                               .section = section_of(facts[8]),
                               .open = [source, position = bundle->members.size()] {
                                 return in_python([&] { return open_member(source, position); });
                               }});
  }
  bundle->read_container = [source] {
    return in_python([&] { return plain_value_of(source->attr("container")()); });
  };
  bundle->read_llm_metadata = [source, self = bundle.get()](const Member& member) {
    return in_python([&] {
      const py::object facts = source->attr("llm_metadata")(self->position_of(member));
      return LlmMetadata{plain_value_of(facts.attr("fields")),
                         optional_text_from(facts.attr("unreadable")),
                         facts.attr("start_ids").cast<std::vector<int64_t>>(),
                         facts.attr("stop_ids").cast<std::vector<int64_t>>(),
                         facts.attr("max_tokens").cast<std::optional<int64_t>>(),
                         facts.attr("has_stop_token").cast<bool>()};
    });
  };
  bundle->read_tokenizer = [source, self = bundle.get()](const Member& member) {
    return in_python([&] {
      const py::object facts = source->attr("tokenizer")(self->position_of(member));
      return Tokenizer{
          plain_value_of(facts.attr("fields")), optional_text_from(facts.attr("unreadable")),
          facts.attr("is_too_large").cast<bool>(), facts.attr("tokens").cast<uint64_t>(),
          facts.attr("ordinary_tokens").cast<uint64_t>()};
    });
  };
  return bundle;
}

std::optional<size_t> position_of(const Bundle& bundle, const Member* member) {
  if (member == nullptr) return std::nullopt;
  return bundle.position_of(*member);
}

template <typename T>
Answer ask_bundle(const Bundle& self) {
  const py::gil_scoped_release no_gil;
  uint64_t inflated = 0;
  for (const Member* model : self.models()) inflated = saturating_add(inflated, model->bytes);
  return {std::max(self.file_bytes, inflated), std::make_shared<T>(self)};
}

}  // namespace

BundleClass bind_bundle(py::module_& module) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const MemberError& error) {
      py::set_error(errors().attr("ModelError"), to_str(error.what()));
    }
  });
  BundleClass bundle(module, "Bundle");
  bundle.def(py::init(&bundle_of), "source"_a)
      .def("summary", ask_bundle<BundleSummary>, py::keep_alive<0, 1>())
      .def("size", ask_bundle<BundleSize>, py::keep_alive<0, 1>())
      .def("metadata", ask_bundle<BundleMetadata>, py::keep_alive<0, 1>())
      .def("main", [](const Bundle& self) { return position_of(self, self.main()); })
      .def("is_more_than_a_model", &Bundle::is_more_than_a_model)
      .def(
          "part",
          [](const Bundle& self, std::string_view kind) {
            return position_of(self, self.part(kind_named(kind)));
          },
          "kind"_a);
  return bundle;
}

}  // namespace tfa
