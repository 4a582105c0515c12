// The readers that Python can hand to the core: of a buffer, of a file, or of its own making.
#include <pybind11/stl.h>

#include "base/limits.h"
#include "base/parallel.h"
#include "bindings/bindings.h"

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#endif

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

class BufferReader final : public MemoryReader {
 public:
  BufferReader(const py::memoryview& view, bool is_fixed)
      : MemoryReader(bytes_of(py::buffer(view).request()), is_fixed, {}), view_(held(view)) {}

  [[nodiscard]] const py::object& view() const { return *view_; }

 private:
  std::shared_ptr<py::object> view_;
};

// One that may need the GIL as it reads, so a thread that waits for it must not hold that.
class CallingReader : public Reader {
 public:
  CallingReader(Habits preferred, const py::function& call)
      : Reader(preferred), call_(held(call)) {}

  void wait_for(std::mutex& mutex) const override {
    const py::gil_scoped_acquire gil;  // releasing it is an error unless it is held
    const py::gil_scoped_release no_gil;
    mutex.lock();
  }

 protected:
  std::shared_ptr<py::object> call_;
};

class RangeReader final : public CallingReader {
 public:
  using CallingReader::CallingReader;

  [[nodiscard]] const py::object& fetch() const { return *call_; }

  void read(std::span<const Request> requests) const override {
    const py::gil_scoped_acquire gil;
    py::list ranges;
    for (const auto& [offset, into] : requests)
      ranges.append(py::make_tuple(offset, offset + into.size()));
    const py::list parts = (*call_)(ranges);
    for (size_t i = 0; i < requests.size(); ++i) {
      const py::buffer_info part = parts[i].cast<py::buffer>().request();
      const Bytes bytes = bytes_of(part);
      if (bytes.size() != requests[i].into.size())
        throw py::value_error("a range has the wrong length");
      std::ranges::copy(bytes, requests[i].into.begin());
    }
  }
};

#ifndef _WIN32
// A mapping would end the process if the file shrank, and could change after it was verified.
class FileReader final : public CallingReader {
 public:
  FileReader(int descriptor, const py::function& check)
      : CallingReader({}, check), descriptor_(descriptor) {}

  void read(std::span<const Request> requests) const override {
    std::vector<Request> pieces;
    uint64_t total = 0;
    for (const auto& [offset, into] : requests) {
      if (requests.size() > 1) read_ahead(descriptor_, offset, into.size());
      // Each fills a huge page, so that no two threads wait for the same one.
      for (size_t at = 0; at < into.size(); at += pieces.back().into.size()) {
        const size_t to_page = kHugePage - (reinterpret_cast<uintptr_t>(&into[at]) % kHugePage);
        pieces.push_back({offset + at, into.subspan(at, std::min(to_page, into.size() - at))});
      }
      total += into.size();
    }
    std::atomic<bool> is_short = false;
    try {
      parallel_for(pieces.size(), total > kHugePage ? core_count() : 1, [&](size_t i) {
        if (!fill(pieces[i])) is_short = true;
      });
    } catch (const std::system_error& error) {  // raised here, since this thread may hold the GIL
      raise_errno(error.code().value());
    }
    // A writer sets the times before it changes any byte.
    const uint64_t stamp = stamp_now();
    if (!is_short && stamp == accepted_) return;
    const py::gil_scoped_acquire gil;
    (*call_)(is_short.load());
    if (is_short) throw py::value_error("the file is shorter than its size");
    accepted_ = stamp;
  }

 private:
  [[noreturn]] static void raise_errno(int number) {
    const py::gil_scoped_acquire gil;
    errno = number;
    PyErr_SetFromErrno(PyExc_OSError);
    throw py::error_already_set();
  }

  [[nodiscard]] bool fill(Request request) const {
    while (!request.into.empty()) {
      const ssize_t count = pread(descriptor_, request.into.data(), request.into.size(),
                                  static_cast<off_t>(request.offset));
      if (count == 0) return false;
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw std::system_error(errno, std::generic_category());
      request = {request.offset + static_cast<size_t>(count),
                 request.into.subspan(static_cast<size_t>(count))};
    }
    return true;
  }

  // A hash of the size and the times, which is never 0.
  [[nodiscard]] uint64_t stamp_now() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) raise_errno(errno);
#ifdef __APPLE__
    const timespec written = status.st_mtimespec, changed = status.st_ctimespec;
#else
    const timespec written = status.st_mtim, changed = status.st_ctim;
#endif
    const int64_t parts[] = {status.st_size, written.tv_sec, written.tv_nsec, changed.tv_sec,
                             changed.tv_nsec};
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(parts), sizeof parts}) | 1;
  }

  int descriptor_;
  mutable std::atomic<uint64_t> accepted_ = 0;
};
#endif

// In one batch. What lies past the end is left out.
std::vector<py::bytes> read_ranges(const Region& whole,
                                   const std::vector<std::pair<uint64_t, uint64_t>>& ranges) {
  std::vector<py::bytes> parts;
  std::vector<Reader::Request> requests;
  for (const auto& [start, end] : ranges) {
    const Region part = whole.part(start, end);
    PyObject* bytes = PyBytes_FromStringAndSize(nullptr, static_cast<py::ssize_t>(part.size));
    if (bytes == nullptr) throw py::error_already_set();
    parts.push_back(py::reinterpret_steal<py::bytes>(bytes));
    if (part.size == 0) continue;
    requests.push_back(
        {part.offset, {reinterpret_cast<uint8_t*>(PyBytes_AsString(bytes)), part.size}});
  }
  if (!requests.empty()) {
    const py::gil_scoped_release no_gil;
    whole.reader->read(requests);
  }
  return parts;
}

py::bytes read_part(const Region& whole, uint64_t start, std::optional<uint64_t> end) {
  return read_ranges(whole, {{start, end.value_or(whole.size)}}).front();
}

py::object view_of(const Region& region) {
  const auto* buffer = dynamic_cast<const BufferReader*>(region.reader.get());
  if (buffer == nullptr || buffer->in_memory() == nullptr)
    return py::memoryview(read_part(region, 0, std::nullopt));
  const auto start = static_cast<py::ssize_t>(region.offset);
  return buffer->view()[py::slice(start, start + static_cast<py::ssize_t>(region.size), 1)];
}

py::object fetched_by(const Region& region) {
  const auto* reader = dynamic_cast<const RangeReader*>(region.reader.get());
  if (reader == nullptr) return py::none();
  return py::make_tuple(reader->fetch(), region.offset);
}

}  // namespace

void bind_regions(py::module_& module) {
  py::class_<Region> region(module, "Region");
  region
      .def_static(
          "of_buffer",
          [](const py::buffer& buffer, bool is_fixed) {
            // A view of our own, which nobody else can release.
            const py::memoryview view(py::memoryview(buffer).attr("toreadonly")());
            return Region{std::make_shared<BufferReader>(view, is_fixed), 0, py::len(view)};
          },
          "buffer"_a, "is_fixed"_a)
      .def_static(
          "of_ranges",
          [](uint64_t size, const py::function& fetch, uint64_t block, uint64_t gap,
             uint64_t chunk) {
            if (block < 8 || !std::has_single_bit(block) || chunk == 0)
              throw py::value_error("no such block or chunk");
            return Region{std::make_shared<RangeReader>(Reader::Habits{block, gap, chunk}, fetch),
                          0, size};
          },
          "size"_a, "fetch"_a, "block"_a = Reader::Habits().block, "gap"_a = 0,
          "chunk"_a = Reader::Habits().chunk)
      .def("__len__", [](const Region& self) { return self.size; })
      .def(
          "part",
          [](const Region& self, uint64_t start, std::optional<uint64_t> end) {
            return self.part(start, end.value_or(self.size));
          },
          "start"_a, "end"_a = py::none())
      .def("read", read_part, "start"_a = 0, "end"_a = py::none())
      .def("read_ranges", read_ranges, "ranges"_a)
      .def("fetched_by", fetched_by)
      .def("view", view_of);
#ifndef _WIN32
  region.def_static(
      "of_file",
      [](int descriptor, uint64_t size, const py::function& check) {
        return Region{std::make_shared<FileReader>(descriptor, check), 0, size};
      },
      "descriptor"_a, "size"_a, "check"_a);
#endif
}

}  // namespace tfa
