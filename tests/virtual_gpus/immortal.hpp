// The state of the virtual GPUs is never destroyed, since other libraries' destructors call CUDA.
#pragma once

namespace virtual_gpus {

template <class T>
T& make_immortal() noexcept {
  return *new T;  // NOLINT(bugprone-unhandled-exception-at-new)
}

}  // namespace virtual_gpus
