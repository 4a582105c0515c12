// Ends a command at Ctrl-C or a like signal, whatever its threads are doing. See
// _base/interrupt.py.
#include <pybind11/stl/filesystem.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "bindings/bindings.h"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace tfa {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)

struct InterruptState {
  std::atomic<PyOS_sighandler_t> pythons_handler{nullptr};
  std::atomic<int> holds{0};
  std::atomic<bool> has_partial_file{false};
  std::array<char, 4096> partial_file{};
};

InterruptState& interrupt_state() {
  static constinit InterruptState state;
  return state;
}

#ifdef _WIN32
// An open file cannot be removed there, so Python has to unwind.
void exit_on_signal(int /*number*/) {}
#else
void on_interrupt(int number) {
  const InterruptState& state = interrupt_state();
  if (state.holds > 0) return state.pythons_handler.load()(number);
  if (state.has_partial_file) unlink(state.partial_file.data());
  std::_Exit(128 + number);
}

// Takes the place of a handler set from Python, which has one C function for all signals.
void exit_on_signal(int number) {
  interrupt_state().pythons_handler = PyOS_getsig(number);
  PyOS_setsig(number, on_interrupt);
}
#endif

// A command writes one such file at a time.
void remove_on_exit(const py::bytes& file) {
  const std::string_view path = file;
  InterruptState& state = interrupt_state();
  state.has_partial_file = false;
  if (path.size() >= state.partial_file.size()) return;  // no file has so long a path
  state.partial_file.at(path.copy(state.partial_file.data(), path.size())) = 0;
  state.has_partial_file = true;
}

// A thread of Python's would wait for the GIL, which LiteRT holds through its longest steps.
void end_with_parent(int lifeline, const std::filesystem::path& folder) {
  std::thread([=] {
    // The parent writes nothing, so this returns once it is gone.
    for (char byte = 0; read(lifeline, &byte, 1) < 0 && errno == EINTR;) {
    }
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    std::_Exit(1);
  }).detach();
}

}  // namespace

void bind_interrupt(py::module_& module) {
  module.def("exit_on_signal", exit_on_signal, "number"_a)
      .def(
          "hold_exit", [](int holds) { interrupt_state().holds += holds; }, "holds"_a)
      .def("end_with_parent", end_with_parent, "lifeline"_a, "folder"_a)
      .def("remove_on_exit", remove_on_exit, "path"_a);
}

}  // namespace tfa
