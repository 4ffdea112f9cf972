// Runs the reciprocal sums of a NonbondedForce beside the rest of OpenMM's evaluation of the forces.
//
//   main stream:  clear forces, upload charges | neighbour list, bonded and direct forces | integrate
//   PME stream:                                | Coulomb's sum, dispersion's sum          |
//                                            fork                                        join
#pragma once

#include <openmm/NonbondedForce.h>
#include <openmm/cuda/CudaContext.h>

#include <hyfft/pme.hpp>
#include <list>
#include <map>

#include "bindings/openmm/reciprocal_sum.hpp"

namespace hyfft::openmm {

/// OpenMM's CUDA context must be current in the constructor and in `enqueue`.
class ReciprocalPart {
 public:
  /// From now on, `cuda` calls `fork` and `join` in each evaluation. If this throws, it leaves `cuda` as it
  /// was.
  ReciprocalPart(OpenMM::CudaContext& cuda, const OpenMM::NonbondedForce& force,
                 const std::map<Interaction, PmeParameters>& parameters);
  ReciprocalPart(const ReciprocalPart&) = delete;
  ReciprocalPart& operator=(const ReciprocalPart&) = delete;

  void read_charges(const OpenMM::NonbondedForce& force);

  /// For each evaluation that includes the reciprocal part's force group, between its fork and its join.
  void enqueue(bool with_forces, bool with_energy);

 private:
  class Fork;
  class Join;

  [[nodiscard]] bool is_among(int groups) const;
  void fork();
  [[nodiscard]] double join(bool with_energy);

  OpenMM::CudaContext& cuda_;
  int group_;
  OpenMM::ComputeQueue queue_;  // the main stream itself, if the Context has DisablePmeStream
  OpenMM::ComputeEvent event_;
  std::list<ReciprocalSum> sums_;
};

}  // namespace hyfft::openmm
