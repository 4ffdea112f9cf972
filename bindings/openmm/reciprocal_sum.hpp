// The reciprocal sum of one interaction, by a `Pme` that works on OpenMM's own positions and forces.
#pragma once

#include <openmm/NonbondedForce.h>
#include <openmm/cuda/CudaContext.h>

#include <hyfft/pme.hpp>
#include <variant>

#include "bindings/openmm/charges.hpp"

namespace hyfft::openmm {

/// OpenMM's CUDA context must be current in the constructor and in all calls.
class ReciprocalSum {
 public:
  ReciprocalSum(OpenMM::CudaContext& cuda, const OpenMM::NonbondedForce& force, Interaction interaction,
                const PmeParameters& parameters);

  /// Takes the force's present parameters, which the next `upload_charges` sends to the GPU.
  void read_charges(const OpenMM::NonbondedForce& force);

  /// Sends the charges that have changed, on OpenMM's main stream.
  void upload_charges();

  void enqueue(bool with_forces, bool with_energy, Stream stream);

  /// The whole energy of the last `enqueue`, which must have asked for it and have ended.
  [[nodiscard]] double download_energy() const;

 private:
  using AnyPme = std::variant<Pme<float>, Pme<double>>;

  template <class Real>
  void upload(Charges::Range range);
  template <class Real>
  void compute(Pme<Real>& pme, bool with_forces, bool with_energy, Stream stream);

  OpenMM::CudaContext& cuda_;
  Interaction interaction_;
  Ewald ewald_;
  Charges charges_;
  /// OpenMM reorders the atoms, but swaps only molecules whose parameters are the same. So these stay in the
  /// order of the System, as its own parameters do.
  OpenMM::CudaArray device_charges_;
  OpenMM::CudaArray device_sums_;
  AnyPme pme_;
  bool has_warned_ = false;
};

}  // namespace hyfft::openmm
