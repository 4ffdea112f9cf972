// What OpenMM calls when it loads the plugin.
#include <openmm/KernelFactory.h>
#include <openmm/OpenMMException.h>
#include <openmm/Platform.h>
#include <openmm/PluginInitializer.h>

#include <string>

#include "bindings/openmm/nonbonded_kernel.hpp"

namespace hyfft::openmm {
namespace {

class Factory : public OpenMM::KernelFactory {
 public:
  OpenMM::KernelImpl* createKernelImpl(std::string /*name*/, const OpenMM::Platform& platform,
                                       OpenMM::ContextImpl& context) const override {
    return new NonbondedKernel(platform, context);
  }
};

// The layout of OpenMM's classes changes between its releases, and the name of its library does not.
void check_version() {
  const std::string& version = OpenMM::Platform::getOpenMMVersion();
  if (version != HYFFT_OPENMM_VERSION) {
    throw OpenMM::OpenMMException("hyfft's plugin was built for OpenMM " HYFFT_OPENMM_VERSION
                                  ", but this is OpenMM " +
                                  version + "; install that version, or build the plugin again");
  }
}

}  // namespace
}  // namespace hyfft::openmm

// OpenMM would otherwise find the function of this name in its CUDA library, on which the plugin depends, and
// register that platform a second time.
void registerPlatforms() {}

void registerKernelFactories() {
  hyfft::openmm::check_version();
  OpenMM::Platform::getPlatformByName("CUDA").registerKernelFactory(OpenMM::CalcNonbondedForceKernel::Name(),
                                                                    new hyfft::openmm::Factory);
}
