// Converts C++ exceptions to the C interface's status codes.
#pragma once

#include <hyfft/hyfft.h>

namespace hyfft::c {

/// Both set this thread's last error. The first tells of the exception that is being handled.
hyfft_status report_exception(const char* function) noexcept;
hyfft_status report_null_handle(const char* function) noexcept;

/// The body of every C function. Its name goes into the error.
template <class Work>
hyfft_status guard(const Work& work, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    work();
    return HYFFT_SUCCESS;
  } catch (...) {
    return report_exception(function);
  }
}

/// The same for one that needs `handle`.
template <class Work>
hyfft_status guard(const void* handle, const Work& work,
                   const char* function = __builtin_FUNCTION()) noexcept {
  return handle == nullptr ? report_null_handle(function) : guard(work, function);
}

}  // namespace hyfft::c
