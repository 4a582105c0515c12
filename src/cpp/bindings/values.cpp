// A constant's values, as the name of a numpy type and something to make the array from.
#include "model/values/values.h"

#include <string>

#include "base/text.h"
#include "bindings/bindings.h"
#include "model/places.h"
#include "model/values/decode.h"
#include "model/values/elements.h"

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

void require_no(const std::string& problem) {
  if (!problem.empty()) throw py::value_error(problem);
}

template <typename Reader, typename Owner>
Reader open_reader(const Owner& owner, const Tensor& tensor) {
  const py::gil_scoped_release released;
  Reader reader(owner, tensor);
  require_no(reader.problem());
  return reader;
}

// New bytes, which `fill` writes without the GIL.
template <typename T, typename Fill>
py::object filled(uint64_t count, const Fill& fill) {
  auto bytes = py::reinterpret_steal<py::object>(
      PyBytes_FromStringAndSize(nullptr, static_cast<py::ssize_t>(count * sizeof(T))));
  if (!bytes) throw py::error_already_set();
  const std::span<T> out(reinterpret_cast<T*>(PyBytes_AsString(bytes.ptr())), count);
  {
    const py::gil_scoped_release released;
    fill(out);
  }
  return bytes;
}

py::list strings_of(const Tensor& tensor) {
  require_no(why_no_values(tensor));
  const uint64_t count = tensor.elements();
  py::list list;
  if (count == 0) return list;
  if (tensor.sparsity() != nullptr) throw py::value_error("strings cannot be sparse");
  const auto strings = Strings::open(tensor.data().read());
  if (!strings) throw py::value_error("its table of strings runs past its buffer");
  if (strings->size() < count) {
    throw py::value_error(concat("its shape needs ", count, " strings, but ", buffer_label(tensor),
                                 " holds ", strings->size()));
  }
  for (size_t i = 0; i < count; ++i) {
    if (!strings->is_valid(i))
      throw py::value_error(concat("string ", i, " is outside its buffer"));
    list.append(py::bytes((*strings)[i]));
  }
  return list;
}

// The values come as a list of strings, as new bytes, or as the Region that holds them.
py::tuple values(const OpenModel& self, size_t subgraph, size_t index, bool dequantize) {
  const Tensor tensor = self.tensor(subgraph, index);
  const Type type = tensor.type();
  if (dequantize && tensor.compression_state() == Compression::State::kEncoded) {
    const int32_t decoded = self.model().compressions().tensors[subgraph][index].decoded;
    throw py::value_error(concat("it holds the compressed form of ", TensorLabel{subgraph, decoded},
                                 ": read that tensor"));
  }
  if (type == Type::STRING) return py::make_tuple("OBJECT", strings_of(tensor));
  if (dequantize && (is_scaled(tensor) || type == Type::FLOAT16)) {
    const auto real = open_reader<RealValues>(self.subgraph(subgraph), tensor);
    return py::make_tuple("FLOAT32",
                          filled<float>(real.size(), [&](auto out) { real.read(0, out); }));
  }

  const auto stored = open_reader<StoredValues>(self.model(), tensor);
  const auto all = [&] { return stored.run(0, stored.size()).bytes; };
  const TypeFacts& facts = type_facts(type);
  if (type == Type::BFLOAT16 || (is_float(type) && facts.bits == 8)) {
    const auto decode = [&](auto out) { decode_floats(type, all(), 0, out); };
    return py::make_tuple("FLOAT32", filled<float>(stored.size(), decode));
  }
  if (facts.bits < 8) {
    const auto unpack = [&](auto out) { unpack_integers(type, all(), 0, out); };
    return py::make_tuple(facts.kind == TypeKind::kSigned ? "INT8" : "UINT8",
                          filled<int8_t>(stored.size(), unpack));
  }
  if (!tensor.is_plain() || tensor.data().empty()) {
    const Bytes data = stored.bytes();
    const auto copy = [&](auto out) { std::ranges::copy(data, out.begin()); };
    return py::make_tuple(facts.name, filled<uint8_t>(data.size(), copy));
  }
  const FileRange data = tensor.data();
  return py::make_tuple(
      facts.name, data.file()->region().part(data.offset(), data.offset() + tensor.dense_bytes()));
}

}  // namespace

void bind_values(ModelClass& model) {
  model.def("values", values, "subgraph"_a, "index"_a, "dequantize"_a);
}

}  // namespace tfa
