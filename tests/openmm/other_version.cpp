// Preloaded, it makes OpenMM pose as another release.
#include <openmm/Platform.h>

#include <string>

const std::string& OpenMM::Platform::getOpenMMVersion() {
  static const std::string version = "7.7";
  return version;
}
