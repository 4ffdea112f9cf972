#include "bindings/openmm/charges.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace hyfft::openmm {

bool has_reciprocal_part(const OpenMM::NonbondedForce& force, Interaction interaction) {
  const bool is_coulomb = interaction == Interaction::coulomb;
  const auto method = force.getNonbondedMethod();
  const bool has_grid =
      method == OpenMM::NonbondedForce::LJPME || (is_coulomb && method == OpenMM::NonbondedForce::PME);
  if (!has_grid) return false;

  double charge = 0;
  double sigma = 0;
  double epsilon = 0;
  const double& strength = is_coulomb ? charge : epsilon;
  for (int particle = 0; particle < force.getNumParticles() && strength == 0; ++particle)
    force.getParticleParameters(particle, charge, sigma, epsilon);
  for (int offset = 0; offset < force.getNumParticleParameterOffsets() && strength == 0; ++offset) {
    std::string name;
    int particle = 0;
    force.getParticleParameterOffset(offset, name, particle, charge, sigma, epsilon);
  }
  return strength != 0;
}

Charges::Charges(const OpenMM::NonbondedForce& force, Interaction interaction)
    : interaction_(interaction), values_(force.getNumParticles()) {
  for (int index = 0; index < force.getNumParticleParameterOffsets(); ++index) {
    Offset offset;
    int particle = 0;
    auto& [charge, sigma, epsilon] = offset.scales;
    force.getParticleParameterOffset(index, offset.global_parameter, particle, charge, sigma, epsilon);
    applied_.emplace(offset.global_parameter, 0);
    offset_particles_[particle].offsets.push_back(std::move(offset));
  }
  for (int particle = 0; particle < force.getNumParticles(); ++particle) {
    Parameters base;
    force.getParticleParameters(particle, base.charge, base.sigma, base.epsilon);
    if (const auto found = offset_particles_.find(particle); found != offset_particles_.end()) {
      found->second.base = base;
    } else {
      set(particle, base, without_offsets_);
    }
  }
}

// An alchemical protocol changes a parameter in each step, so this computes only the particles with offsets.
// The range reaches from the first of them to the last.
Charges::Range Charges::update(const std::map<std::string, double>& global_parameters) {
  bool has_changed = is_new_;
  for (auto& [name, value] : applied_) {
    const double wanted = global_parameters.at(name);
    if (std::exchange(value, wanted) != wanted) has_changed = true;
  }
  if (!has_changed) return {};

  sums_ = without_offsets_;
  for (const auto& [index, particle] : offset_particles_) {
    Parameters parameters = particle.base;
    for (const auto& [name, scales] : particle.offsets) {
      const double value = applied_.at(name);
      parameters.charge += value * scales.charge;
      parameters.sigma += value * scales.sigma;
      parameters.epsilon += value * scales.epsilon;
    }
    set(index, parameters, sums_);
  }
  if (std::exchange(is_new_, false)) return {0, static_cast<int>(values_.size())};
  return {offset_particles_.begin()->first, offset_particles_.rbegin()->first + 1};
}

// C6 is 4 epsilon sigma^6. Offsets that cancel an epsilon can leave it just below zero.
void Charges::set(int particle, const Parameters& parameters, Sums& sums) {
  const auto& [charge, sigma, epsilon] = parameters;
  const double value = interaction_ == Interaction::coulomb
                           ? charge
                           : 2 * std::sqrt(std::max(epsilon, 0.0)) * sigma * sigma * sigma;
  values_[particle] = value;
  sums.charges += value;
  sums.squares += value * value;
}

double Charges::constant_energy(const Ewald& ewald) const {
  const auto& [cell, alpha, coulomb] = ewald;
  if (interaction_ == Interaction::dispersion) return std::pow(alpha, 6) / 12 * sums_.squares;
  const double volume = cell[0][0] * cell[1][1] * cell[2][2];  // OpenMM's cells are triangular
  const double self = alpha * std::numbers::inv_sqrtpi * sums_.squares;
  const double background = std::numbers::pi * sums_.charges * sums_.charges / (2 * volume * alpha * alpha);
  return -coulomb * (self + background);
}

}  // namespace hyfft::openmm
