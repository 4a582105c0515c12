// Sinks that end in Python.
#include <algorithm>

#include "bindings/bindings.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tfa {
namespace {

// Page faults on fresh memory would otherwise cost as much as formatting the text.
void prefer_huge_pages([[maybe_unused]] char* start, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t skip = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (size >= skip + kHugePage) {
    madvise(start + skip, (size - skip) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

// Writes straight into a str, which for ASCII text is then the result, with no copy. Capacity
// that is never written is never paged in.
class StrSink final : public Sink {
 public:
  explicit StrSink(size_t capacity) { reserve(capacity); }

  void write(std::string_view text) override {
    if (text.size() > capacity_ - size_) {
      const py::gil_scoped_acquire gil;
      reserve(2 * (size_ + text.size()));
    }
    char* to = data_ + size_;
    std::memcpy(to, text.data(), text.size());
    size_ += text.size();
    char bits = 0;
    for (const char c : text) bits = static_cast<char>(bits | c);
    is_ascii_ = is_ascii_ && (bits & 0x80) == 0;
  }

  py::str finish() {
    if (!is_ascii_) return {data_, size_};
    resize(size_);
    return py::reinterpret_steal<py::str>(str_.release());
  }

 private:
  void resize(size_t size) {
    PyObject* str = str_.release().ptr();
    const int status = PyUnicode_Resize(&str, static_cast<Py_ssize_t>(size));
    str_ = py::reinterpret_steal<py::object>(str);
    if (status != 0) throw py::error_already_set();
  }

  // A new str, not a resized one: realloc would copy as well, since madvise splits the mapping.
  void reserve(size_t capacity) {
    auto larger =
        py::reinterpret_steal<py::object>(PyUnicode_New(static_cast<Py_ssize_t>(capacity), 127));
    if (!larger) throw py::error_already_set();
    char* data = static_cast<char*>(PyUnicode_DATA(larger.ptr()));
    prefer_huge_pages(data, capacity);
    std::copy_n(data_, size_, data);
    str_ = std::move(larger);
    data_ = data;
    capacity_ = capacity;
  }

  py::object str_;
  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool is_ascii_ = true;
};

class CallbackSink final : public Sink {
 public:
  explicit CallbackSink(const py::function& write_bytes) : write_bytes_(write_bytes) {}

  void write(std::string_view text) override {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    write_bytes_(py::bytes(text.data(), text.size()));
  }

 private:
  const py::function& write_bytes_;
};

void run(uint64_t input_size, Sink& sink, const Writer& write) {
  const py::gil_scoped_release no_gil;
  LimitedSink limited(sink, input_size);
  write(limited);
}

}  // namespace

py::str to_str(std::string_view text) {
  PyObject* str =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (str == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(str);
}

py::str collect(uint64_t input_size, size_t expected_length, const Writer& write) {
  StrSink sink(std::max<size_t>(expected_length, 256));
  run(input_size, sink, write);
  return sink.finish();
}

void stream(uint64_t input_size, const py::function& write_bytes, const Writer& write) {
  CallbackSink sink(write_bytes);
  run(input_size, sink, write);
}

py::object to_data(uint64_t input_size, const std::function<void(JsonWriter&)>& write) {
  const py::str text = collect(input_size, 0, [&](Sink& sink) {
    Text out(sink, size_t{1} << 14);
    JsonWriter json(out, JsonWriter::NonFinite::kBare);
    write(json);
    out.flush();
  });
  return py::module_::import("json").attr("loads")(text);
}

}  // namespace tfa
