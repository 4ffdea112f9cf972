// From the statuses of C to hyfft.Error.
#pragma once

#include <hyfft/hyfft.h>

#include <stdexcept>
#include <string>

#include "bindings/python/finalization.hpp"

namespace hyfft::python {

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(hyfft_status status) {
  if (status == HYFFT_SUCCESS) return;
  // It begins with the name of a C function, which means nothing to a caller in Python.
  const std::string text = hyfft_last_error();
  throw Failure(text.substr(text.find(' ') + 1));
}

template <class Function, class... Arguments>
hyfft_status without_gil(const Function& function, Arguments... arguments) {
  const LibraryCall released;
  return function(arguments...);
}

}  // namespace hyfft::python
