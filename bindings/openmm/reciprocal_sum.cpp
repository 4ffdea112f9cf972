#include "bindings/openmm/reciprocal_sum.hpp"

#include <openmm/reference/SimTKOpenMMRealType.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

namespace hyfft::openmm {
namespace {

constexpr int spline_order = 5;  // OpenMM has no other

template <class T>
T* data_of(OpenMM::CudaArray& array) {
  return std::bit_cast<T*>(array.getDevicePointer());
}

template <class Real>
Pme<Real> make_pme(const OpenMM::CudaContext& cuda, Interaction interaction, const Index3& size) {
  return {
      Context({Device::cuda(cuda.getDeviceIndex())}),
      {.size = size, .most_atoms = cuda.getNumAtoms(), .order = spline_order, .interaction = interaction}};
}

std::array<std::array<double, 3>, 3> cell_of(const OpenMM::CudaContext& cuda) {
  OpenMM::Vec3 a;
  OpenMM::Vec3 b;
  OpenMM::Vec3 c;
  cuda.getPeriodicBoxVectors(a, b, c);
  return {{{a[0], a[1], a[2]}, {b[0], b[1], b[2]}, {c[0], c[1], c[2]}}};
}

}  // namespace

// OpenMM's mixed precision computes forces in single precision.
ReciprocalSum::ReciprocalSum(OpenMM::CudaContext& cuda, const OpenMM::NonbondedForce& force,
                             Interaction interaction, const PmeParameters& parameters)
    : cuda_(cuda),
      interaction_(interaction),
      ewald_{.alpha = parameters.alpha, .coulomb = ONE_4PI_EPS0},
      charges_(force, interaction),
      device_charges_(cuda, cuda.getNumAtoms(), cuda.getPosq().getElementSize() / 4, "hyfftCharges"),
      device_sums_(cuda, 1, sizeof(PmeSums), "hyfftSums"),
      pme_(cuda.getUseDoublePrecision() ? AnyPme(make_pme<double>(cuda, interaction, parameters.size))
                                        : AnyPme(make_pme<float>(cuda, interaction, parameters.size))) {}

void ReciprocalSum::read_charges(const OpenMM::NonbondedForce& force) { charges_ = {force, interaction_}; }

void ReciprocalSum::upload_charges() {
  const Charges::Range range = charges_.update(cuda_.getContextImpl()->getParameters());
  if (range.first == range.end) return;
  std::visit([&]<class Real>(const Pme<Real>&) { upload<Real>(range); }, pme_);
}

template <class Real>
void ReciprocalSum::upload(Charges::Range range) {
  const auto all = charges_.values().begin();
  const std::vector<Real> values(all + range.first, all + range.end);
  device_charges_.uploadSubArray(values.data(), range.first, range.end - range.first);
}

void ReciprocalSum::enqueue(bool with_forces, bool with_energy, Stream stream) {
  ewald_.cell = cell_of(cuda_);
  const auto attempt = [&] {
    std::visit([&](auto& pme) { compute(pme, with_forces, with_energy, stream); }, pme_);
  };
  try {
    attempt();
  } catch (const Error& error) {
    // A `Pme` reports a position that was not finite in the call after. OpenMM has its own report of that,
    // and its users go on from a checkpoint, so it must not fail this call. Any other error comes again.
    attempt();
    if (!std::exchange(has_warned_, true))
      std::fprintf(stderr, "hyfft: an earlier step's reciprocal forces were spoilt: %s\n", error.what());
  }
}

template <class Real>
void ReciprocalSum::compute(Pme<Real>& pme, bool with_forces, bool with_energy, Stream stream) {
  const Atoms<Real> atoms{
      cuda_.getNumAtoms(), {data_of<Real>(cuda_.getPosq()), 4}, {data_of<Real>(device_charges_)}};
  Forces<Real> forces{.adds = true};
  if (with_forces)
    forces.fixed_point = {data_of<std::int64_t>(cuda_.getLongForceBuffer()), 1, cuda_.getPaddedNumAtoms()};

  pme.set_ewald(ewald_, stream);
  if (with_energy) {
    pme.compute_and_share(atoms, forces, data_of<PmeSums>(device_sums_), stream);
  } else {
    pme.compute(atoms, forces, stream);
  }
}

double ReciprocalSum::download_energy() const {
  PmeSums sums;
  device_sums_.download(&sums);
  return sums.energy + charges_.constant_energy(ewald_);
}

}  // namespace hyfft::openmm
