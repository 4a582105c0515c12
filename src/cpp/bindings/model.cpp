// The model's parts, by index. Python wraps them in lazy objects.
#include <pybind11/stl.h>

#include <unordered_map>
#include <unordered_set>

#include "analysis/grouping/scopes.h"
#include "answers/op_table.h"
#include "base/limits.h"
#include "bindings/bindings.h"
#include "describe/json_values.h"
#include "model/scattered.h"

namespace tfa {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

Bytes bytes_of(const py::buffer_info& buffer) {
  if (buffer.ndim != 1 || buffer.itemsize != 1 || (buffer.size > 1 && buffer.strides[0] != 1)) {
    throw py::type_error("expected contiguous bytes");
  }
  return {static_cast<const uint8_t*>(buffer.ptr), static_cast<size_t>(buffer.size)};
}

OpenModel::OpenModel(const py::buffer& window, const py::object& find_file)
    : window_(window.request()) {
  const auto find = [&](std::string_view name) {
    const py::gil_scoped_acquire gil;
    if (find_file.is_none()) return ExternalFile{};
    const py::object found = find_file(py::bytes(name));
    const py::memoryview data(found.attr("data").attr("toreadonly")());  // ours alone to release
    const Bytes bytes = bytes_of(py::buffer(data).request());
    if (!bytes.empty()) external_views_.append(data);
    return ExternalFile{static_cast<ExternalFile::State>(found.attr("state").cast<uint8_t>()),
                        bytes, found.attr("reason").cast<std::string>()};
  };
  Bytes bytes = bytes_of(window_);
  const bool is_mapped =
      py::isinstance(py::getattr(window, "obj", window), py::module_::import("mmap").attr("mmap"));
  const py::gil_scoped_release no_gil;
  if (reinterpret_cast<uintptr_t>(bytes.data()) % Model::kAlignment != 0 &&
      Model::has_identifier(bytes)) {
    aligned_copy_.reset(new uint8_t[bytes.size()]);
    std::memcpy(aligned_copy_.get(), bytes.data(), bytes.size());
    bytes = {aligned_copy_.get(), bytes.size()};
  }
  if (is_mapped) prefetch_tables(bytes);
  model_ = std::make_shared<Model>(bytes, find);
  if (is_mapped || !model_->external_files().empty()) prefetch_buffer_heads(*model_);
  shown_ = model_.get();
  links_.resize(model_->subgraphs().size());
}

OpenModel::OpenModel(const OpenModel& base, InputShapes inputs)
    : external_views_(base.external_views_),
      model_(base.model_),
      links_(model_->subgraphs().size()) {
  const py::gil_scoped_release no_gil;
  std::call_once(is_inferred_,
                 [&] { shaped_ = std::make_unique<ShapedModel>(*model_, std::move(inputs)); });
  shown_ = &shaped_->inferred();
}

const ShapedModel& OpenModel::shaped() const {
  std::call_once(is_inferred_, [&] { shaped_ = std::make_unique<ShapedModel>(*model_); });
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

py::object OpenModel::external_view(Bytes part) const {
  for (const py::handle data : external_views_) {
    const Bytes file = bytes_of(py::reinterpret_borrow<py::buffer>(data).request());
    const uint64_t offset =
        reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(file.data());
    if (!fits(offset, part.size(), file.size())) continue;
    const auto start = static_cast<py::ssize_t>(offset);
    return data[py::slice(start, start + std::ssize(part), 1)];
  }
  return py::bytes();  // a tensor with no elements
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

// The buffer, start and end of each large constant in the file.
py::list weight_spans(const OpenModel& self) {
  constexpr size_t kLarge = 4096;
  py::list spans;
  std::unordered_set<uint64_t> seen;
  for (const Subgraph& graph : self.model().subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      const Bytes data = tensor.data_in_file();
      if (data.size() < kLarge || !seen.insert(tensor.buffer().owner).second) continue;
      const uint64_t start = self.model().offset_of(data);
      spans.append(py::make_tuple(tensor.buffer().owner, start, start + data.size()));
    }
  }
  return spans;
}

py::str op_scope(OpenModel& self, size_t subgraph, size_t index) {
  Scopes scopes;
  const Operator op = self.op(subgraph, index);
  return to_str(scopes.path(scopes.of(self.subgraph(subgraph), op, self.links(subgraph))));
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
  ModelClass model(module, "Model", py::buffer_protocol());
  model
      .def(py::init<const py::buffer&, const py::object&>(), "window"_a, "find_file"_a = py::none())
      .def_buffer([](const OpenModel& self) {
        const Bytes bytes = self.model().bytes();
        return py::buffer_info(bytes.data(), static_cast<py::ssize_t>(bytes.size()));
      })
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
      .def("weight_spans", weight_spans)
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
