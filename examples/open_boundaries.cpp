// Poisson's equation with open boundaries, -laplace(u) = density, for a Gaussian in the unit cube.
//
// No two points of the cube are further apart than `reach`, so the Green's function may be cut off there. Its
// transform is then smooth, and in a periodic cell of three times the cube's side the images are out of
// reach. The density fills a 27th of that cell, and only this much is stored.
#include <cmath>
#include <cstdio>
#include <hyfft/hyfft.hpp>
#include <vector>

namespace {

using hyfft::Index;

constexpr double pi = 3.141592653589793;
constexpr Index points = 32;  // along a side of the cube
constexpr Index cell_side = 3;
constexpr double reach = 1.8;
constexpr double width = 0.07;

double length(double x, double y, double z) { return std::sqrt(x * x + y * y + z * z); }

double distance_from_centre(Index i, Index j, Index k) {
  const auto offset = [](Index index) { return (static_cast<double>(index) + 0.5) / points - 0.5; };
  return length(offset(i), offset(j), offset(k));
}

template <class Function>
void fill(hyfft::Field<double>& field, Function value_at) {
  for (std::size_t array = 0; array < field.layouts().size(); ++array) {
    const auto& [lower, upper] = field.layouts()[array].box;
    std::vector<double> values;
    for (Index i = lower[0]; i < upper[0]; ++i) {
      for (Index j = lower[1]; j < upper[1]; ++j) {
        for (Index k = lower[2]; k < upper[2]; ++k) values.push_back(value_at(i, j, k));
      }
    }
    field.upload(array, values.data());
  }
}

void solve(const hyfft::Context& context) {
  hyfft::Problem problem{{cell_side * points, cell_side * points, cell_side * points}};
  problem.support = {points, points, points};
  problem.scaling = hyfft::Scaling::backward;
  problem.multipliers = {hyfft::Multiplier::real};
  hyfft::Plan<double> plan(context, problem);

  auto green = plan.make_multiplier<double>();
  fill(green, [&](Index i, Index j, Index k) {
    const auto wave = [&](int axis, Index index) {
      return 2 * pi * static_cast<double>(plan.frequency(axis, index)) / cell_side;
    };
    const double wavenumber = length(wave(0, i), wave(1, j), wave(2, k));
    return wavenumber == 0 ? reach * reach / 2
                           : (1 - std::cos(reach * wavenumber)) / (wavenumber * wavenumber);
  });
  auto density = plan.make_field();
  fill(density, [](Index i, Index j, Index k) {
    const double r = distance_from_centre(i, j, k) / width;
    return std::exp(-r * r / 2) / std::pow(std::sqrt(2 * pi) * width, 3);
  });
  auto potential = plan.make_field();
  plan.convolve(density, green, potential);

  auto exact = plan.make_field();
  fill(exact, [](Index i, Index j, Index k) {
    const double r = distance_from_centre(i, j, k);
    return std::erf(r / (std::sqrt(2) * width)) / (4 * pi * r);
  });
  const double error = potential.distance(exact) / exact.norm();
  if (context.rank() == 0) std::printf("relative error = %.0e\n", error);
}

}  // namespace

int main(int argc, char** argv) {
  hyfft::choose_gpu();
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  solve(hyfft::Context(MPI_COMM_WORLD));
  MPI_Finalize();
}
