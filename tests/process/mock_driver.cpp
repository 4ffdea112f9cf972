// A mock of CUDA's driver, with only one of its behaviours: it refuses to initialise in the child of a
// process that has initialised it.
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" int cuInit(unsigned /*flags*/) {
  constexpr int not_initialized = 3;
  static const pid_t first = getpid();
  return getpid() == first ? 0 : not_initialized;
}
