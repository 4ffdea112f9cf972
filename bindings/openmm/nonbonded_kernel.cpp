#include "bindings/openmm/nonbonded_kernel.hpp"

#include <openmm/OpenMMException.h>
#include <openmm/System.h>
#include <openmm/common/ContextSelector.h>
#include <openmm/cuda/CudaKernelFactory.h>
#include <openmm/internal/NonbondedForceImpl.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace hyfft::openmm {
namespace {

using OpenMM::NonbondedForce;

void say_once_that_openmm_keeps_it(const std::string& reason) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.insert(reason).second)
    std::fprintf(stderr, "hyfft: OpenMM computes the reciprocal part itself, because %s\n", reason.c_str());
}

/// The same as OpenMM chooses.
PmeParameters choose_parameters(OpenMM::CudaContext& cuda, const OpenMM::System& system,
                                const NonbondedForce& force, Interaction interaction) {
  double alpha = 0;
  int nx = 0;
  int ny = 0;
  int nz = 0;
  OpenMM::NonbondedForceImpl::calcPMEParameters(system, force, alpha, nx, ny, nz,
                                                interaction == Interaction::dispersion);
  return {alpha,
          {cuda.findLegalFFTDimension(nx), cuda.findLegalFFTDimension(ny), cuda.findLegalFFTDimension(nz)}};
}

int count_nonbonded_forces(const OpenMM::System& system) {
  int count = 0;
  for (int index = 0; index < system.getNumForces(); ++index) {
    if (dynamic_cast<const NonbondedForce*>(&system.getForce(index)) != nullptr) ++count;
  }
  return count;
}

}  // namespace

NonbondedKernel::NonbondedKernel(const OpenMM::Platform& cuda_platform, OpenMM::ContextImpl& context)
    : CalcNonbondedForceKernel(Name(), cuda_platform),
      cuda_(*static_cast<OpenMM::CudaPlatform::PlatformData*>(context.getPlatformData())->contexts.front()),
      stock_(OpenMM::CudaKernelFactory().createKernelImpl(Name(), cuda_platform, context)) {}

void NonbondedKernel::initialize(const OpenMM::System& system, const NonbondedForce& force) {
  if (force.getNonbondedMethod() == NonbondedForce::Ewald)
    say_once_that_openmm_keeps_it("the nonbonded method is Ewald, which has no grid");
  if (has_reciprocal_part(force, Interaction::coulomb) || has_reciprocal_part(force, Interaction::dispersion))
    take_reciprocal_part(system, force);

  if (reciprocal_) {
    initialize_direct_part(system, force);
  } else {
    stock_.getAs<CalcNonbondedForceKernel>().initialize(system, force);
  }
}

void NonbondedKernel::take_reciprocal_part(const OpenMM::System& system, const NonbondedForce& force) {
  if (cuda_.getNumContexts() > 1) {
    say_once_that_openmm_keeps_it("DeviceIndex names several GPUs");
    return;
  }
  if (cuda_.getPlatformData().useCpuPme) {
    say_once_that_openmm_keeps_it("UseCpuPme is true");
    return;
  }
  for (const Interaction interaction : {Interaction::coulomb, Interaction::dispersion})
    parameters_[interaction] = choose_parameters(cuda_, system, force, interaction);
  try {
    const OpenMM::ContextSelector selector(cuda_);
    reciprocal_.emplace(cuda_, force, parameters_);
  } catch (const Error& error) {
    say_once_that_openmm_keeps_it(error.what());
  }
}

// OpenMM's kernel cannot know that it will never be asked for the reciprocal part. It would hold two whole
// grids, clear one in each step, and fork and join a stream. So it gets no stream, and a copy of the force
// with the least grids. It names a force's variables by the force's place in the System, which a copy lacks,
// so copies of several forces would clash.
void NonbondedKernel::initialize_direct_part(const OpenMM::System& system, const NonbondedForce& force) {
  if (count_nonbonded_forces(system) == 1) {
    constexpr int least = 6;
    NonbondedForce& copy = direct_force_.emplace(force);
    copy.setPMEParameters(parameters_.at(Interaction::coulomb).alpha, least, least, least);
    copy.setLJPMEParameters(parameters_.at(Interaction::dispersion).alpha, least, least, least);
  }
  bool& has_no_stream = cuda_.getPlatformData().disablePmeStream;
  const bool users_choice = std::exchange(has_no_stream, true);
  stock_.getAs<CalcNonbondedForceKernel>().initialize(system, direct_force_ ? *direct_force_ : force);
  has_no_stream = users_choice;
}

double NonbondedKernel::execute(OpenMM::ContextImpl& context, bool with_forces, bool with_energy,
                                bool with_direct, bool with_reciprocal) {
  if (reciprocal_ && with_reciprocal) {
    try {
      const OpenMM::ContextSelector selector(cuda_);
      reciprocal_->enqueue(with_forces, with_energy);
    } catch (const Error& error) {
      throw OpenMM::OpenMMException(std::string("hyfft: ") + error.what());
    }
  }
  return stock_.getAs<CalcNonbondedForceKernel>().execute(context, with_forces, with_energy, with_direct,
                                                          with_reciprocal && !reciprocal_);
}

void NonbondedKernel::copyParametersToContext(OpenMM::ContextImpl& context, const NonbondedForce& force,
                                              int first_particle, int last_particle, int first_exception,
                                              int last_exception) {
  if (direct_force_) *direct_force_ = force;  // OpenMM looks there to see which molecules it may still swap
  stock_.getAs<CalcNonbondedForceKernel>().copyParametersToContext(
      context, force, first_particle, last_particle, first_exception, last_exception);
  if (reciprocal_) reciprocal_->read_charges(force);
}

void NonbondedKernel::getPMEParameters(double& alpha, int& nx, int& ny, int& nz) const {
  stock_.getAs<CalcNonbondedForceKernel>().getPMEParameters(alpha, nx, ny, nz);
  get_size(Interaction::coulomb, nx, ny, nz);
}

void NonbondedKernel::getLJPMEParameters(double& alpha, int& nx, int& ny, int& nz) const {
  stock_.getAs<CalcNonbondedForceKernel>().getLJPMEParameters(alpha, nx, ny, nz);
  get_size(Interaction::dispersion, nx, ny, nz);
}

void NonbondedKernel::get_size(Interaction interaction, int& nx, int& ny, int& nz) const {
  if (!reciprocal_) return;
  const Index3& size = parameters_.at(interaction).size;
  nx = static_cast<int>(size[0]);
  ny = static_cast<int>(size[1]);
  nz = static_cast<int>(size[2]);
}

}  // namespace hyfft::openmm
