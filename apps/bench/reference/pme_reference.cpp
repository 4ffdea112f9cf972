#include "apps/bench/reference/pme_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "apps/common/cell.hpp"

namespace app {
namespace {

using std::numbers::pi;
using Spectrum = std::vector<std::complex<double>>;

/// Unscaled transforms between whole grids in host memory.
class WholeGridTransform {
 public:
  WholeGridTransform(const Index3& size, hyfft::Device device)
      : plan_(hyfft::Context({device}), hyfft::Problem{.size = size},
              {.log = hyfft::Log::off, .kernels = hyfft::Kernels::cufft, .effort = hyfft::Effort::instant}) {}

  Spectrum forward(const std::vector<double>& field) {
    Spectrum spectrum(Box{{}, plan_.spectrum_size()}.volume());
    field_.upload(0, field.data());
    plan_.forward(field_, spectrum_);
    spectrum_.download(0, spectrum.data());
    return spectrum;
  }

  std::vector<double> backward(const Spectrum& spectrum) {
    std::vector<double> field(Box{{}, plan_.problem().size}.volume());
    spectrum_.upload(0, spectrum.data());
    plan_.backward(spectrum_, field_);
    field_.download(0, field.data());
    return field;
  }

 private:
  hyfft::Plan<double> plan_;
  hyfft::Field<double> field_ = plan_.make_field();
  hyfft::Field<std::complex<double>> spectrum_ = plan_.make_spectrum();
};

/// Calls `visitor(index, mode)` for all of the half spectrum. Each plane of axis 0 is on one thread.
template <class Visitor>
void for_each_mode(const Index3& size, Spectrum& spectrum, Visitor visitor) {
  const Index row = size[2] / 2 + 1;
#pragma omp parallel for
  for (Index x = 0; x < size[0]; ++x) {
    for (Index y = 0; y < size[1]; ++y) {
      for (Index z = 0; z < row; ++z) visitor(Index3{x, y, z}, spectrum[(x * size[1] + y) * row + z]);
    }
  }
}

/// The squared moduli of the Fourier transform of the spline's values at its knots.
std::vector<double> squared_moduli(Index points) {
  std::vector<double> moduli(points);
  for (Index i = 0; i < points; ++i) {
    const std::complex<double> root =
        std::polar(1.0, 2 * pi * static_cast<double>(i) / static_cast<double>(points));
    moduli[i] = std::norm((1.0 + 4.0 * root + root * root) / 6.0);
  }
  return moduli;
}

/// Solves in place, and returns the sums. The spectrum must have no Nyquist modes.
hyfft::PmeSums solve(const Index3& size, const hyfft::Ewald& ewald, Spectrum& spectrum) {
  constexpr std::array<std::array<int, 2>, 6> pairs{{{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  const std::array moduli{squared_moduli(size[0]), squared_moduli(size[1]), squared_moduli(size[2])};
  const Cell reciprocal = reciprocal_of(ewald.cell);
  const double volume = volume_of(ewald.cell);
  const double decay = std::pow(pi / ewald.alpha, 2);

  struct Sums {
    long double energy = 0;
    std::array<long double, 6> virial{};
  };
  std::vector<Sums> planes(size[0]);
  for_each_mode(size, spectrum, [&](const Index3& index, std::complex<double>& mode) {
    if (index == Index3{}) {
      mode = 0;
      return;
    }
    Vector m{};
    double modulus = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const Index frequency = 2 * index[axis] < size[axis] ? index[axis] : index[axis] - size[axis];
      for (int i = 0; i < 3; ++i) m[i] += static_cast<double>(frequency) * reciprocal[axis][i];
      modulus *= moduli[axis][index[axis]];
    }
    const double square = dot(m, m);
    const double green = ewald.coulomb * std::exp(-decay * square) / (pi * volume * square * modulus);
    const double energy = green * std::norm(mode) / (index[2] == 0 ? 2 : 1);  // with its opposite's
    mode *= green;
    Sums& sums = planes[index[0]];
    sums.energy += energy;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto [a, b] = pairs[i];
      sums.virial[i] += energy * ((a == b ? 1 : 0) - 2 * (1 / square + decay) * m[a] * m[b]);
    }
  });

  hyfft::PmeSums whole;
  for (const Sums& plane : planes) {
    whole.energy += static_cast<double>(plane.energy);
    for (std::size_t i = 0; i < pairs.size(); ++i) whole.virial[i] += static_cast<double>(plane.virial[i]);
  }
  return whole;
}

}  // namespace

PmeReference make_pme_reference(const Index3& size, const hyfft::Ewald& ewald, hyfft::Device device) {
  WholeGridTransform transform(size, device);
  PmeReference reference{.charge = std::vector<double>(Box{{}, size}.volume())};
  std::mt19937_64 random(1);
  std::ranges::generate(reference.charge, [&] { return static_cast<double>(random()) * 0x1p-63 - 1; });

  // A Nyquist frequency has no sign, but in a triclinic cell its influence function depends on the sign.
  // Solvers differ there, so the charges get no such modes.
  Spectrum spectrum = transform.forward(reference.charge);
  for_each_mode(size, spectrum, [&](const Index3& index, std::complex<double>& mode) {
    if (2 * index[0] == size[0] || 2 * index[1] == size[1] || 2 * index[2] == size[2]) mode = 0;
  });
  reference.charge = transform.backward(spectrum);
  for (double& charge : reference.charge) charge /= static_cast<double>(reference.charge.size());

  reference.sums = solve(size, ewald, spectrum);
  reference.potential = transform.backward(spectrum);
  return reference;
}

}  // namespace app
