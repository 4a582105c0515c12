// The model's parts, by index. Python wraps them in lazy objects.
#include <pybind11/stl.h>

#include <unordered_map>

#include "analysis/grouping/scopes.h"
#include "answers/op_table.h"
#include "base/limits.h"
#include "bindings/bindings.h"
#include "describe/json_values.h"

namespace tfa {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

Bytes bytes_of(const py::buffer_info& buffer) {
  if (buffer.ndim != 1 || buffer.itemsize != 1 || (buffer.size > 1 && buffer.strides[0] != 1)) {
    throw py::type_error("expected contiguous bytes");
  }
  return {static_cast<const uint8_t*>(buffer.ptr), static_cast<size_t>(buffer.size)};
}

std::shared_ptr<py::object> held(py::object object) {
  return {new py::object(std::move(object)), [](const py::object* last) {
            const py::gil_scoped_acquire gil;
            delete last;
          }};
}

OpenModel::OpenModel(const Region& region, const py::object& find_file) {
  const auto find = [&](std::string_view name) {
    const py::gil_scoped_acquire gil;
    if (find_file.is_none()) return ExternalFile{};
    const py::object found = find_file(py::bytes(name));
    ExternalFile file{
        .state = static_cast<ExternalFile::State>(found.attr("state").cast<uint8_t>()),
        .reason = found.attr("reason").cast<std::string>()};
    if (found.attr("data").is_none()) return file;
    const auto other = found.attr("data").cast<Region>();
    const auto known = std::find_if(std::next(files_.begin()), files_.end(),
                                    [&](const File& each) { return each.region() == other; });
    file.data = (known == files_.end() ? files_.emplace_back(other) : *known).all();
    return file;
  };
  const py::gil_scoped_release no_gil;
  model_ = std::make_shared<Model>(files_.emplace_back(region, Model::kAlignment), find);
  shown_ = model_.get();
  links_.resize(model_->subgraphs().size());
}

OpenModel::OpenModel(const OpenModel& base, InputShapes inputs)
    : model_(base.model_), links_(model_->subgraphs().size()) {
  const py::gil_scoped_release no_gil;
  shaped_ = std::make_unique<ShapedModel>(*model_, std::move(inputs));
  shown_ = &shaped_->inferred();
}

const ShapedModel& OpenModel::shaped() const {
  const std::scoped_lock lock(shaped_mutex_);
  if (!shaped_) shaped_ = std::make_unique<ShapedModel>(*model_);
  return *shaped_;
}

const Subgraph& OpenModel::subgraph(size_t index) const { return shown_->subgraphs().at(index); }

Operator OpenModel::op(size_t subgraph, size_t index) const {
  if (index >= this->subgraph(subgraph).op_count()) throw py::index_error("no such operator");
  return this->subgraph(subgraph).op(index);
}

Tensor OpenModel::tensor(size_t subgraph, size_t index) const {
  if (!this->subgraph(subgraph).has_tensor(index)) throw py::index_error("no such tensor");
  return this->subgraph(subgraph).tensor(index);
}

const Links& OpenModel::links(size_t subgraph) {
  if (const std::scoped_lock lock(links_mutex_); links_.at(subgraph)) return *links_[subgraph];
  const py::gil_scoped_release no_gil;
  auto built = std::make_unique<Links>(this->subgraph(subgraph));
  const std::scoped_lock lock(links_mutex_);
  if (!links_[subgraph]) links_[subgraph] = std::move(built);  // another thread may have won
  return *links_[subgraph];
}

namespace {

py::dict describe_model(const OpenModel& self) {
  const Model& model = self.model();
  return py::dict("version"_a = model.raw().version(),
                  "description"_a = to_str(view(model.raw().description())),
                  "subgraphs"_a = model.subgraphs().size(), "input_bytes"_a = model.input_bytes(),
                  "signatures"_a = model.signatures().size());
}

py::dict describe_subgraph(const OpenModel& self, size_t index) {
  const Subgraph& graph = self.subgraph(index);
  return py::dict("name"_a = to_str(graph.name()), "inputs"_a = to_tuple(graph.inputs()),
                  "outputs"_a = to_tuple(graph.outputs()), "tensors"_a = graph.tensor_count(),
                  "operators"_a = graph.op_count());
}

py::dict describe_op(const OpenModel& self, size_t subgraph, size_t index) {
  const Operator op = self.op(subgraph, index);
  return py::dict("name"_a = to_str(op.code().name), "version"_a = op.code().version,
                  "is_custom"_a = op.code().is_custom(), "inputs"_a = to_tuple(op.inputs()),
                  "outputs"_a = to_tuple(op.outputs()));
}

py::dict describe_tensor(const OpenModel& self, size_t subgraph, size_t index) {
  const Tensor tensor = self.tensor(subgraph, index);
  return py::dict(
      "name"_a = to_str(tensor.name()), "type"_a = static_cast<int>(tensor.type()),
      "shape"_a = to_tuple(tensor.shape()), "shape_signature"_a = to_tuple(tensor.dynamic_shape()),
      "has_rank"_a = tensor.raw().has_rank() || tensor.rank() > 0,
      "is_constant"_a = tensor.is_constant(), "is_variable"_a = tensor.is_variable(),
      "is_sparse"_a = tensor.sparsity() != nullptr,
      "is_compressed"_a = tensor.compression() != nullptr,
      "nbytes"_a = value_bytes(self.model(), tensor), "buffer_owner"_a = tensor.buffer().owner);
}

// One fact of every tensor or op of a subgraph. A call for each would take most of a walk's time.
template <typename Fact>
py::list column(size_t count, const Fact& fact) {
  py::list list(count);
  for (size_t i = 0; i < count; ++i) list[i] = fact(i);
  return list;
}

py::list tensor_names(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  return column(graph.tensor_count(), [&](size_t i) { return to_str(graph.tensor(i).name()); });
}

py::list tensor_shapes(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  return column(graph.tensor_count(), [&](size_t i) { return to_tuple(graph.tensor(i).shape()); });
}

py::list names_of_ops(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  std::unordered_map<const void*, py::str> names;  // ops of one code share a string
  return column(graph.op_count(), [&](size_t i) {
    const auto& code = graph.op(i).code();
    const auto [name, is_new] = names.try_emplace(&code);
    if (is_new) name->second = to_str(code.name);
    return name->second;
  });
}

py::list op_inputs(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  return column(graph.op_count(), [&](size_t i) { return to_tuple(graph.op(i).inputs()); });
}

py::list op_outputs(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  return column(graph.op_count(), [&](size_t i) { return to_tuple(graph.op(i).outputs()); });
}

py::str op_scope(OpenModel& self, size_t subgraph, size_t index) {
  Scopes scopes;
  const Operator op = self.op(subgraph, index);
  return to_str(scopes.path(scopes.of(self.subgraph(subgraph), op, self.links(subgraph))));
}

std::vector<int32_t> stateful_outputs(const OpenModel& self, size_t subgraph) {
  const Subgraph& graph = self.subgraph(subgraph);
  const py::gil_scoped_release unlocked;
  return outputs_of_variables(graph);
}

py::object describe_quantization(const OpenModel& self, size_t subgraph, size_t index) {
  const Quantization q = self.tensor(subgraph, index).quantization();
  if (q.kind() == Quantization::Kind::kNone) return py::none();
  const Quantization::Blocks blocks = q.blocks();
  return py::dict("kind"_a = q.kind_name(), "scale"_a = to_tuple(q.scales()),
                  "zero_point"_a = to_tuple(q.zero_points()), "quantized_dimension"_a = q.axis(),
                  "min"_a = to_tuple(q.min()), "max"_a = to_tuple(q.max()),
                  "block_size"_a = blocks.size, "block_shape"_a = to_tuple(blocks.shape),
                  "quantized_dimensions"_a = to_tuple(blocks.axes),
                  "scale_tensor"_a = blocks.scales, "zero_point_tensor"_a = blocks.zero_points);
}

py::object describe_signature(const OpenModel& self, size_t index) {
  const Model& model = self.model();
  if (index >= model.signatures().size()) throw py::index_error("no such signature");
  return to_data(model.bytes().size(), [&](JsonWriter& json) {
    write_record(json, Record(&model_schema().table("SignatureDef"), &model.signatures()[index]));
  });
}

py::object options(const OpenModel& self, size_t subgraph, size_t index) {
  const Operator op = self.op(subgraph, index);
  return to_data(self.model().bytes().size(), [&](JsonWriter& json) {
    const Bytes custom = self.model().custom_options(op);
    if (op.code().is_custom() && !custom.empty()) return write_flexbuffer(json, custom);
    json.object([&] { write_fields(json, op.shown_options()); });
  });
}

std::unique_ptr<OpenModel> with_input_shapes(const OpenModel& self, InputShapes inputs) {
  for (const auto& [place, shape] : inputs) {
    if (self.tensor(place.first, place.second).is_constant() || shape.size() > kMaxRank ||
        std::ranges::any_of(shape, [](int32_t size) { return size < 0; })) {
      throw py::value_error("not a shape that an input can have");
    }
  }
  return std::make_unique<OpenModel>(self, std::move(inputs));
}

// By subgraph, then tensor; an unknown shape is None. Tests hold these against the runtime's.
py::object inferred_tensors(const OpenModel& self) {
  return to_data(self.model().bytes().size(), [&](JsonWriter& json) {
    json.array(self.model().subgraphs(), [&](const Subgraph& graph) {
      json.array([&] {
        for (int32_t i = 0; graph.has_tensor(i); ++i) {
          const TensorState& state = self.shaped().inference().state(graph.index(), i);
          json.object([&] {
            json.field("shape", only_if(state.is_known, state.shape));
            json.field("type", type_name(state.type));
            json.field("is_dynamic", state.is_dynamic);
          });
        }
      });
    });
  });
}

}  // namespace

ModelClass bind_model(py::module_& module) {
  ModelClass model(module, "Model");
  model.def(py::init<const Region&, const py::object&>(), "region"_a, "find_file"_a = py::none())
      .def("region", [](const OpenModel& self) { return self.model().bytes().file()->region(); })
      .def("with_input_shapes", with_input_shapes, "inputs"_a, py::keep_alive<0, 1>())
      .def("inferred_tensors", inferred_tensors)
      .def("describe", describe_model)
      .def("subgraph", describe_subgraph, "index"_a)
      .def("signature", describe_signature, "index"_a)
      .def("operator", describe_op, "subgraph"_a, "index"_a)
      .def("options", options, "subgraph"_a, "index"_a)
      .def("tensor", describe_tensor, "subgraph"_a, "index"_a)
      .def("tensor_names", tensor_names, "subgraph"_a)
      .def("tensor_shapes", tensor_shapes, "subgraph"_a)
      .def("op_names", names_of_ops, "subgraph"_a)
      .def("op_inputs", op_inputs, "subgraph"_a)
      .def("op_outputs", op_outputs, "subgraph"_a)
      .def("outputs_of_variables", stateful_outputs, "subgraph"_a)
      .def("scope", op_scope, "subgraph"_a, "index"_a)
      .def("quantization", describe_quantization, "subgraph"_a, "index"_a)
      .def(
          "producer",
          [](OpenModel& self, size_t graph, int64_t i) { return self.links(graph).producer(i); },
          "subgraph"_a, "index"_a)
      .def(
          "consumers",
          [](OpenModel& self, size_t graph, int64_t i) {
            return to_tuple(self.links(graph).consumers(i));
          },
          "subgraph"_a, "index"_a);
  return model;
}

}  // namespace tfa
