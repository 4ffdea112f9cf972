// What a NonbondedForce spreads on the grid of one interaction, and the energy that the grid leaves out.
#pragma once

#include <openmm/NonbondedForce.h>

#include <hyfft/types.hpp>
#include <map>
#include <string>
#include <vector>

namespace hyfft::openmm {

/// Whether the force has a reciprocal part for the interaction, whatever the values of its global parameters.
bool has_reciprocal_part(const OpenMM::NonbondedForce& force, Interaction interaction);

/// Each particle's charge or, for dispersion, the square root of its C6.
class Charges {
 public:
  /// The particles with `first <= index < end`.
  struct Range {
    int first = 0;
    int end = 0;
  };

  Charges(const OpenMM::NonbondedForce& force, Interaction interaction);

  /// Applies the parameter offsets for these values of the global parameters. Returns a range that holds all
  /// charges that have changed since the last call, or all particles in the first call.
  Range update(const std::map<std::string, double>& global_parameters);

  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// The self term and, for Coulomb's interaction, that of the background which neutralises a net charge.
  [[nodiscard]] double constant_energy(const Ewald& ewald) const;

 private:
  struct Parameters {
    double charge = 0;
    double sigma = 0;
    double epsilon = 0;
  };

  struct Offset {
    std::string global_parameter;
    Parameters scales;
  };

  struct OffsetParticle {
    Parameters base;
    std::vector<Offset> offsets;
  };

  struct Sums {
    double charges = 0;
    double squares = 0;
  };

  void set(int particle, const Parameters& parameters, Sums& sums);

  Interaction interaction_;
  std::vector<double> values_;
  std::map<int, OffsetParticle> offset_particles_;
  std::map<std::string, double> applied_;  // the global parameters of the offsets
  Sums without_offsets_;
  Sums sums_;
  bool is_new_ = true;
};

}  // namespace hyfft::openmm
