// Lets Python end while its daemon threads are in hyfft.
//
// Once it is finalizing, Python before 3.14 calls `pthread_exit` on any other thread that asks for the GIL.
// That unwinds the stack, which aborts the process at a `noexcept` function and runs destructors without the
// GIL. Such a thread sleeps for ever instead, as it does in later versions.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>

namespace hyfft::python {

[[noreturn]] void sleep_for_ever();

/// For work that runs Python code, or otherwise asks for the GIL.
template <class Work>
auto call_python(const Work& work) {
  try {
    return work();
  } catch (...) {
    if (!std::current_exception()) sleep_for_ever();  // `pthread_exit` throws no exception of C++
    throw;
  }
}

/// Releases the GIL for a call into the library, whose static objects are not destroyed meanwhile.
class LibraryCall {
 public:
  LibraryCall();
  LibraryCall(const LibraryCall&) = delete;
  LibraryCall& operator=(const LibraryCall&) = delete;
  ~LibraryCall();

 private:
  PyThreadState* thread_;
};

/// Call it once, when the module is imported.
void prepare_for_finalization();

}  // namespace hyfft::python
