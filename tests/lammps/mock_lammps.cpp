// Calls the shim as the class FFT3d of LAMMPS does, in the precision FFT_SCALAR, and compares with direct
// sums. FORWARD_FLAG is the flag that stands for exp(-i...).
#include <algorithm>
#include <array>
#include <complex>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <random>
#include <vector>

#include "bindings/lammps/shim.h"

// NOLINTBEGIN(readability-identifier-naming): the names are LAMMPS's
namespace LAMMPS_NS {
struct FFT3d {
  fft_plan_3d* plan;
  __attribute__((noinline, used)) void compute(FFT_SCALAR* in, FFT_SCALAR* out, int flag);
};

void FFT3d::compute(FFT_SCALAR* in, FFT_SCALAR* out, int flag) { fft_3d(in, out, flag, plan); }
}  // namespace LAMMPS_NS
// NOLINTEND(readability-identifier-naming)

namespace {

using Number = std::complex<FFT_SCALAR>;

constexpr int fast = 6;
constexpr int mid = 5;
constexpr int slow = 4;
constexpr int points = fast * mid * slow;

std::complex<double> mode_of(const std::vector<Number>& grid, int i, int j, int k, int flag) {
  std::complex<double> sum;
  for (int point = 0; point < points; ++point) {
    const std::array place{point % fast, point / fast % mid, point / fast / mid};
    const double cycles = 1.0 * i * place[0] / fast + 1.0 * j * place[1] / mid + 1.0 * k * place[2] / slow;
    sum += std::complex<double>(grid[point]) *
           std::polar(1.0, -flag * FORWARD_FLAG * 2 * std::numbers::pi * cycles);
  }
  return sum;
}

/// Each rank has the planes from `first` to `last`. Beyond them its array has room that must stay as it is.
bool transforms_rightly(int first, int last, int permute) {
  constexpr Number guard{7, 7};
  const int planes = last + 1 - first;
  const int mine = planes * mid * fast;
  int buffer = 0;
  LAMMPS_NS::FFT3d fft{fft_3d_create_plan(MPI_COMM_WORLD, fast, mid, slow, 0, fast - 1, 0, mid - 1, first,
                                          last, 0, fast - 1, 0, mid - 1, first, last, 0, permute, &buffer,
                                          0)};
  std::mt19937 random(permute);
  std::uniform_real_distribution<FFT_SCALAR> draw(-1, 1);
  bool is_right = true;
  for (const int flag : {1, -1}) {
    std::vector<Number> grid(points);
    for (Number& value : grid) value = {draw(random), draw(random)};
    std::vector<Number> data(2 * points, guard);
    std::copy_n(&grid[first * mid * fast], mine, data.begin());
    auto* scalars = reinterpret_cast<FFT_SCALAR*>(data.data());
    if (flag == -1 && first > 0 && std::getenv("TEST_STOP") != nullptr) std::raise(SIGSTOP);
    fft.compute(scalars, scalars, flag);
    for (int point = 0; point < mine; ++point) {
      const auto [i, j, k] = std::array{point % fast, point / fast % mid, point / fast / mid};
      const std::complex<double> found = data[permute == 0 ? point : (j * fast + i) * planes + k];
      is_right &=
          std::abs(found - mode_of(grid, i, j, first + k, flag)) < (sizeof(Number) == 8 ? 1e-4 : 1e-12);
    }
    fft_1d_only(scalars, mine, flag, fft.plan);
    is_right &= std::count(data.begin() + mine, data.end(), guard) == 2 * points - mine;
  }
  fft_3d_destroy_plan(fft.plan);
  return is_right;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int run_mock_lammps() {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool is_right = true;
  for (const int permute : {0, 2})
    is_right &= transforms_rightly(slow * rank / ranks, slow * (rank + 1) / ranks - 1, permute);
  MPI_Finalize();
  std::puts(is_right ? "right" : "wrong");
  return is_right ? 0 : 1;
}
