// Ends a command at Ctrl-C or a like signal, whatever its threads are doing. See
// _base/interrupt.py.
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "bindings/bindings.h"

#ifndef _WIN32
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

}  // namespace

void bind_interrupt(py::module_& module) {
  module.def("exit_on_signal", exit_on_signal, "number"_a)
      .def(
          "hold_exit", [](int holds) { interrupt_state().holds += holds; }, "holds"_a)
      .def("remove_on_exit", remove_on_exit, "path"_a);
}

}  // namespace tfa
