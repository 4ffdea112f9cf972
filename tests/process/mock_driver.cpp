// Of CUDA's driver, only the habit that it does not start in the child of a process in which it has started.
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" int cuInit(unsigned /*flags*/) {
  constexpr int not_initialized = 3;
  static const pid_t first = getpid();
  return getpid() == first ? 0 : not_initialized;
}
