// A kernel for NonbondedForce that leaves the direct part to OpenMM's own kernel, and gives hyfft the
// reciprocal part. OpenMM counts the exceptions, the corrections for excluded pairs and the dispersion
// correction as direct.
#pragma once

#include <openmm/Kernel.h>
#include <openmm/NonbondedForce.h>
#include <openmm/cuda/CudaContext.h>
#include <openmm/kernels.h>

#include <hyfft/pme.hpp>
#include <map>
#include <optional>

#include "bindings/openmm/reciprocal_part.hpp"

namespace hyfft::openmm {

class NonbondedKernel : public OpenMM::CalcNonbondedForceKernel {
 public:
  NonbondedKernel(const OpenMM::Platform& cuda_platform, OpenMM::ContextImpl& context);

  void initialize(const OpenMM::System& system, const OpenMM::NonbondedForce& force) override;
  double execute(OpenMM::ContextImpl& context, bool with_forces, bool with_energy, bool with_direct,
                 bool with_reciprocal) override;
  void copyParametersToContext(OpenMM::ContextImpl& context, const OpenMM::NonbondedForce& force,
                               int first_particle, int last_particle, int first_exception,
                               int last_exception) override;
  void getPMEParameters(double& alpha, int& nx, int& ny, int& nz) const override;
  void getLJPMEParameters(double& alpha, int& nx, int& ny, int& nz) const override;

 private:
  void take_reciprocal_part(const OpenMM::System& system, const OpenMM::NonbondedForce& force);
  void initialize_direct_part(const OpenMM::System& system, const OpenMM::NonbondedForce& force);
  void get_size(Interaction interaction, int& nx, int& ny, int& nz) const;

  OpenMM::CudaContext& cuda_;
  std::map<Interaction, PmeParameters> parameters_;
  std::optional<OpenMM::NonbondedForce> direct_force_;  // OpenMM keeps a reference to it
  OpenMM::Kernel stock_;
  std::optional<ReciprocalPart> reciprocal_;  // empty if OpenMM does everything
};

}  // namespace hyfft::openmm
