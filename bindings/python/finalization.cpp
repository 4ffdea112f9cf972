#include "bindings/python/finalization.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "framework/c/for_bindings.hpp"

namespace hyfft::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

std::atomic<int> running_calls = 0;
std::thread::id finalizing_thread;
std::terminate_handler other_terminate_handler = nullptr;

// nanobind and PyTorch ask for the GIL in `noexcept` functions too, where `call_python` comes too late.
void sleep_or_terminate() {
  if (Py_IsInitialized() == 0 && !std::current_exception() && std::this_thread::get_id() != finalizing_thread)
    sleep_for_ever();
  other_terminate_handler();
}

void begin_finalization() {
  finalizing_thread = std::this_thread::get_id();
  other_terminate_handler = std::set_terminate(sleep_or_terminate);
}

void skip_static_destructors(int status, void* /*unused*/) {
  if (running_calls == 0) return;
  std::fflush(nullptr);
  std::_Exit(status);
}

bool do_calls_end_soon() {
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (running_calls > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
  return running_calls == 0;
}

// No call can begin any more. One that is long, or waits for another rank, must not hold up the process.
void await_running_calls(void* /*unused*/) noexcept {
  if (do_calls_end_soon()) return;
  c::stop_waiting_for_ranks();
  if (!do_calls_end_soon()) on_exit(skip_static_destructors, nullptr);
}

}  // namespace

void sleep_for_ever() {
  for (;;) pause();
}

LibraryCall::LibraryCall() {
  ++running_calls;
  thread_ = PyEval_SaveThread();
}

LibraryCall::~LibraryCall() {
  --running_calls;
  call_python([this] { PyEval_RestoreThread(thread_); });
}

void prepare_for_finalization() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(begin_finalization));
  // The interpreter's dictionary is cleared when no other thread can have the GIL, and before mpi4py ends
  // MPI.
  nb::handle(PyInterpreterState_GetDict(PyInterpreterState_Get()))["hyfft"] =
      nb::capsule(&running_calls, await_running_calls);
  pthread_atfork(nullptr, nullptr, [] { running_calls = 0; });
}

}  // namespace hyfft::python
