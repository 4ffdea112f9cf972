// A C++ program with an MPI_Comm of its own. It checks a transform on three parts against a direct sum.
#include "own_mpi.h"

#include <cmath>
#include <complex>
#include <hyfft/hyfft.hpp>
#include <random>
#include <vector>

static_assert(HYFFT_WITH_MPI == 0);

namespace {

constexpr int nx = 6;
constexpr int ny = 5;
constexpr int nz = 7;
using Grid = std::vector<std::complex<double>>;

std::complex<double> sum_directly(const Grid& grid, int mode) {
  const double two_pi = 2 * std::acos(-1.0);
  std::complex<double> sum;
  for (int point = 0; point < nx * ny * nz; ++point) {
    const auto cycles = [&](int stride, int n) {
      const int product = (point / stride % n) * (mode / stride % n);
      return static_cast<double>(product) / n;
    };
    sum += grid[point] * std::polar(1.0, -two_pi * (cycles(ny * nz, nx) + cycles(nz, ny) + cycles(1, nz)));
  }
  return sum;
}

}  // namespace

int main() {
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  Grid grid(nx * ny * nz);
  for (std::complex<double>& value : grid) value = {draw(generator), draw(generator)};

  const hyfft::Context context(std::vector(3, hyfft::Device::host()));
  hyfft::Problem problem{{nx, ny, nz}};
  problem.field = context.split(problem.size, {0, 1, 1});
  hyfft::Plan<std::complex<double>> plan(context, problem);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  Grid modes(grid.size());
  field.scatter_from(grid.data());
  plan.forward(field, spectrum);
  spectrum.gather_to(modes.data());

  int wrong = 0;
  for (int mode = 0; mode < nx * ny * nz; ++mode)
    wrong += std::abs(modes[mode] - sum_directly(grid, mode)) < 1e-11 ? 0 : 1;
  printf("%d modes are wrong\n", wrong);
  return wrong == 0 && plan.footprint().exchanged_bytes > 0 ? 0 : 1;
}
