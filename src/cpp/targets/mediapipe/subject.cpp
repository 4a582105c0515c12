#include "targets/mediapipe/subject.h"

namespace tfa::mediapipe {
namespace {

template <typename Table>
const Table& at_or_empty(Tables<Table> list, size_t position) {
  return position < list.size() ? list[position] : empty_table<Table>();
}

}  // namespace

Finding refusal(const FindingKind& kind, std::string_view why, std::string_view error) {
  return {kind, {}, concat(why, ". MediaPipe says: \"", Printable{error}, '"')};
}

Finding late_refusal(const FindingKind& kind, std::string_view why, std::string_view error) {
  return {kind, {}, concat(why, ". At the first call, MediaPipe says: \"", Printable{error}, '"')};
}

Finding crash(const FindingKind& kind, std::string_view why) {
  return {kind, {}, concat(why, ". MediaPipe crashes on that")};
}

Finding possible_crash(std::string_view why) {
  return {{kMetadata.code, Severity::kWarning, kMetadata.remedy},
          {},
          concat(why, ". MediaPipe does not check for that, and may crash")};
}

Finding misreading(FindingKind kind, std::string_view why) {
  kind.spoils_values = true;
  return {kind, {}, concat(why, ". MediaPipe reports no error")};
}

Subject::Subject(const Model& source)
    : model(source),
      graph(model.subgraphs().front()),
      nested(task_metadata(model)),
      root(nested.as<task::ModelMetadata>()),
      about(at_or_empty(tables(root.subgraph_metadata()), 0)),
      input_ports(about.input_tensor_metadata()),
      output_ports(about.output_tensor_metadata()),
      zip(nested.root().known() ? model.bytes() : FileRange()) {}

Tensor Subject::input(size_t position) const {
  return position < input_count() ? graph.tensor(graph.inputs()[position]) : Tensor();
}

Tensor Subject::output(size_t position) const {
  return position < output_count() ? graph.tensor(graph.outputs()[position]) : Tensor();
}

const Port& Subject::input_port(size_t position) const {
  return at_or_empty(input_ports, position);
}

const Port& Subject::output_port(size_t position) const {
  return at_or_empty(output_ports, position);
}

std::optional<std::string_view> Subject::file(std::string_view name) const {
  const auto found = zip.files.find(name);
  if (name.empty() || !zip.is_listed || found == zip.files.end()) return std::nullopt;
  return as_text(found->second.read());
}

Unmet Subject::require_file(const FindingKind& kind, std::string_view name) const {
  if (name.empty() || !zip.is_listed || zip.files.contains(name)) return {};
  return refusal(kind, concat("its metadata names ", Quoted{name}, ", which is not packed with it"),
                 "No associated file with name");
}

const task::ProcessUnit* unit_of(const Port& port, UnitType type) {
  for (const task::ProcessUnit& unit : tables(port.process_units())) {
    if (unit.options_type() == type) return &unit;
  }
  return nullptr;
}

Unmet at_most_one_unit(const Port& port, UnitType type) {
  size_t count = 0;
  for (const task::ProcessUnit& unit : tables(port.process_units()))
    count += unit.options_type() == type ? 1 : 0;
  if (count <= 1) return {};
  const std::string_view name = task::EnumNameProcessUnitOptions(type);
  return refusal(kMetadata,
                 concat("the metadata of ", Quoted{view(port.name())}, " has ", count, ' ', name,
                        ", and may have one"),
                 concat("Found multiple ProcessUnits with type=", name));
}

std::string_view file_name(const Port& port, FileType type, std::string_view locale) {
  for (const task::AssociatedFile& file : tables(port.associated_files())) {
    if (file.type() == type && file.name() != nullptr &&
        (locale.empty() || view(file.locale()) == locale))
      return view(file.name());
  }
  return {};
}

std::optional<size_t> position_of(Tables<Port> ports, std::string_view name) {
  for (size_t i = 0; i < ports.size(); ++i) {
    if (view(ports[i].name()) == name) return i;
  }
  return std::nullopt;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

}  // namespace tfa::mediapipe
