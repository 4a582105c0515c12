#include <pybind11/stl.h>

#include "answers/bundle.h"
#include "answers/check.h"
#include "answers/packing.h"
#include "bindings/bindings.h"
#include "report/json/answers.h"
#include "report/reports.h"
#include "targets/micro/arena/total.h"
#include "targets/micro/micro.h"
#include "targets/registry.h"
#include "verify/packaging.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

struct Check {
  CheckAnswer answer;
  uint64_t input_size;
};

py::list describe_targets() {
  py::list rows;
  for (const Target& target : all_targets()) {
    const Target::Traits& traits = target.traits;
    rows.append(py::dict(
        "name"_a = target.name, "title"_a = target.title, "takes_version"_a = traits.takes_version,
        "takes_arena"_a = target.runtime == Runtime::kMicro, "takes_strict"_a = traits.takes_strict,
        "delegates"_a = traits.delegates, "takes_bundle"_a = traits.takes_bundle,
        "is_in_all"_a = traits.is_in_all, "about"_a = traits.about));
  }
  return rows;
}

using GivenLimits =
    std::tuple<std::optional<uint64_t>, std::optional<uint64_t>, std::optional<std::string>>;

Limits limits_of(const GivenLimits& given) {
  const auto& [size, macs, quantization] = given;
  return {size, macs, quantization};
}

Check check(const OpenModel& self, const py::list& items, std::optional<size_t> signature,
            const GivenLimits& limits) {
  const std::vector<TargetRequest> requests = requests_of(items);
  const py::gil_scoped_release no_gil;
  return {CheckAnswer(self.shaped(), requests, signature, limits_of(limits)),
          self.model().bytes().size()};
}

Check check_with_cures(const OpenModel& self, const py::list& items,
                       std::optional<size_t> signature, const GivenLimits& limits) {
  Check checked = check(self, items, signature, limits);
  const py::gil_scoped_release no_gil;
  for (TargetAnswer& each : checked.answer.targets) {
    if (each.request.target->traits.takes_bundle) continue;
    const auto effort = each.request.is_implied ? Cures::kInPassing : Cures::kForNamedTarget;
    each.cures = Cures(self.shaped(), each, effort);
  }
  return checked;
}

std::optional<Check> check_bundle(const Bundle& bundle, const py::list& items,
                                  const GivenLimits& limits) {
  const std::vector<TargetRequest> requests = requests_of(items);
  const py::gil_scoped_release no_gil;
  std::optional<CheckAnswer> answer = CheckAnswer::of_bundle(bundle, requests, limits_of(limits));
  if (!answer) return std::nullopt;
  return Check{std::move(*answer), bundle.file_bytes};
}

Check check_unreadable(const std::string& name, std::string_view why) {
  Member member;
  member.name = name;
  Check check{{}, 0};
  check.answer.findings.push_back(member.damaged(why));
  return check;
}

void add_packaging_faults(Check& self, const std::vector<std::string>& codes) {
  self.answer.findings = errors_first({self.answer.findings, packaging_findings(codes)});
}

py::object check_data(const Check& self) {
  return to_data(self.input_size, [&](JsonWriter& json) { write_answer(json, self.answer); });
}

py::object check_in_brief(const Check& self) {
  return to_data(self.input_size, [&](JsonWriter& json) { write_in_brief(json, self.answer); });
}

// Each item is a `Row` of _model/check.py. Also gives the size of all their inputs.
std::pair<std::vector<CheckedFile>, uint64_t> checked_files(const py::list& items) {
  using Optional = std::optional<std::string>;
  std::vector<CheckedFile> files;
  uint64_t input_size = 0;
  for (const py::handle item : items) {
    auto [file, member, checked, unreadable, resolver] =
        item.cast<std::tuple<std::string, Optional, const Check*, Optional, Optional>>();
    if (checked != nullptr) input_size += checked->input_size;
    files.push_back(
        {file, member, checked == nullptr ? nullptr : &checked->answer, unreadable, resolver});
  }
  return {std::move(files), input_size};
}

void write_checks(const py::list& items, const py::function& write) {
  const auto all = checked_files(items);
  stream_json(all.second, write, [&](JsonWriter& json) { write_checked_files(json, all.first); });
}

py::object checks_data(const py::list& items) {
  const auto all = checked_files(items);
  return to_data(all.second, [&](JsonWriter& json) { write_checked_files(json, all.first); });
}

void write_target_report(const OpenModel& self, const py::list& items, const py::function& write) {
  const Check checked = check(self, items, std::nullopt, {});
  stream(checked.input_size, write,
         [&](Sink& sink) { write_txt_for_targets(self.model(), checked.answer, sink); });
}

py::str micro_resolver(const OpenModel& self) {
  return collect(self.model().bytes().size(), 4096,
                 [&](Sink& sink) { sink.write(micro::resolver_code(self.model())); });
}

// `kernels` counts through micro::Kernels.
py::dict total_arena(const OpenModel& self, uint8_t kernels, size_t pointer_bytes) {
  const micro::TotalArena arena = [&] {
    const py::gil_scoped_release no_gil;
    return micro::total_arena(self.shaped().for_micro(), micro::Kernels{kernels}, pointer_bytes);
  }();
  return py::dict("total"_a = arena.total_bytes, "activations"_a = arena.activation_bytes,
                  "scratch"_a = arena.scratch_bytes, "persistent"_a = arena.persistent_bytes,
                  "planning"_a = arena.planning_bytes, "uncounted_ops"_a = arena.uncounted_ops,
                  "resource_variables"_a = arena.resource_variables);
}

std::vector<uint32_t> rounds(const OpenModel& self, size_t subgraph,
                             const std::vector<bool>& is_delegated) {
  const Subgraph& graph = self.subgraph(subgraph);
  if (is_delegated.size() != graph.op_count()) throw py::value_error("expected one for each op");
  const py::gil_scoped_release no_gil;
  return partition_rounds(graph, is_delegated);
}

// What a bundle means for one of its models. It outlives the bundle.
struct Packing {
  std::shared_ptr<const litert_lm::Packing> held = nullptr;
};

Packing packing_at(const Bundle& bundle, size_t position) {
  const py::gil_scoped_release no_gil;
  return {packing_of(bundle, bundle.members.at(position))};
}

}  // namespace

std::vector<TargetRequest> requests_of(const py::list& items) {
  std::vector<TargetRequest> requests;
  for (const py::handle item : items) {
    const Target* target = find_target(item.attr("target").cast<std::string>());
    if (target == nullptr) throw py::value_error("no such target");
    TargetRequest request{target, item.attr("name").cast<std::string>()};
    if (const py::object version = item.attr("version"); !version.is_none()) {
      request.version = RuntimeVersion{version.cast<std::array<uint32_t, 3>>()};
    }
    request.arena_bytes = item.attr("arena").cast<std::optional<uint64_t>>();
    request.min_delegated = item.attr("min_delegated").cast<std::optional<double>>();
    request.is_strict = item.attr("strict").cast<bool>();
    request.is_implied = item.attr("implied").cast<bool>();
    request.packing = item.attr("packing").cast<std::optional<Packing>>().value_or(Packing{}).held;
    requests.push_back(std::move(request));
  }
  return requests;
}

void bind_targets(py::module_& module, ModelClass& model) {
  py::class_<Packing>(module, "Packing").def(py::init(&packing_at), "bundle"_a, "position"_a);
  py::class_<Check>(module, "Check")
      .def("add_packaging_faults", add_packaging_faults, "codes"_a)
      .def("data", check_data)
      .def("has_errors", [](const Check& self) { return self.answer.has_errors(); })
      .def("in_brief", check_in_brief);
  module.def("targets", describe_targets)
      .def("write_checks", write_checks, "files"_a, "write"_a)
      .def("checks_data", checks_data, "files"_a)
      .def("check_bundle", check_bundle, "bundle"_a, "targets"_a, "limits"_a)
      .def("check_unreadable", check_unreadable, "member"_a, "why"_a);
  model
      .def("check", check_with_cures, "targets"_a, "signature"_a = py::none(),
           "limits"_a = GivenLimits())
      .def("write_target_report", write_target_report, "targets"_a, "write"_a)
      .def("micro_resolver", micro_resolver)
      .def("total_arena", total_arena, "kernels"_a, "pointer_bytes"_a)
      .def("partition_rounds", rounds, "subgraph"_a, "is_delegated"_a);
}

}  // namespace tfa
