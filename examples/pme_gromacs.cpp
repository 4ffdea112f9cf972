// The transforms of a decomposed PME grid, with the conventions of GROMACS's GPU path: it dictates the boxes
// of both sides, pads its real rows, works in place, and has its own stream and solve kernel.
#include <algorithm>
#include <complex>
#include <hyfft/hyfft.hpp>
#include <numeric>

#include "gpu.hpp"
#include "wave.hpp"

namespace {

using hyfft::Index;
using Widths = std::vector<Index>;

Index sum_of_first(const Widths& widths, Index count) {
  return std::accumulate(widths.begin(), widths.begin() + count, Index{0});
}

/// The ranks form a grid, with the given widths along x and y, and each holds all of z.
hyfft::Problem gromacs_problem(const Widths& x_widths, const Widths& y_widths, Index nz, Index rank,
                               int gpu) {
  const auto x_ranks = static_cast<Index>(x_widths.size());
  const auto y_ranks = static_cast<Index>(y_widths.size());
  const Index ranks = x_ranks * y_ranks;
  const Index nx = sum_of_first(x_widths, x_ranks);
  const Index ny = sum_of_first(y_widths, y_ranks);

  const Index px = rank / y_ranks;
  const Index py = rank % y_ranks;
  const Index nzc = nz / 2 + 1;
  const hyfft::Box real{{sum_of_first(x_widths, px), sum_of_first(y_widths, py), 0},
                        {sum_of_first(x_widths, px + 1), sum_of_first(y_widths, py + 1), nz}};
  const hyfft::Box z_slab{{0, 0, rank * nzc / ranks}, {nx, ny, (rank + 1) * nzc / ranks}};
  const hyfft::Box x_pencil{{0, px * ny / x_ranks, py * nzc / y_ranks},
                            {nx, (px + 1) * ny / x_ranks, (py + 1) * nzc / y_ranks}};

  hyfft::Problem problem{{nx, ny, nz}};
  problem.field = {{real, hyfft::Device::cuda(gpu), {y_widths[py] * 2 * nzc, 2 * nzc, 1}}};
  problem.spectrum = {{y_ranks > 1 && nzc >= ranks ? z_slab : x_pencil, hyfft::Device::cuda(gpu)}};
  problem.in_place = true;
  return problem;
}

/// Checks the spectrum of one unit charge. No two neighbours are alike, so a mode in the wrong place shows.
bool has_modes_of(const hyfft::Index3& charge, const hyfft::Problem& problem,
                  const std::vector<float>& values) {
  const hyfft::Layout& layout = problem.spectrum.front();
  bool is_right = true;
  wave::for_each_point(layout.box, [&](const hyfft::Index3& mode) {
    double cycles = 0;
    for (int axis = 0; axis < 3; ++axis)
      cycles += static_cast<double>(mode[axis] * charge[axis]) / static_cast<double>(problem.size[axis]);
    const std::complex<double> found(values[2 * layout.offset(mode)], values[2 * layout.offset(mode) + 1]);
    is_right = is_right && std::abs(found - std::polar(1.0, -2 * M_PI * cycles)) < 1e-5;
  });
  return is_right;
}

bool transforms_a_charge(const hyfft::Context& context, const hyfft::Problem& problem, cudaStream_t stream) {
  const hyfft::Layout& real = problem.field.front();
  const hyfft::Index3 charge{3, 2, 1};
  hyfft::Plan<float> plan(context, problem);
  const Index reals = std::max(real.box.extents()[0] * real.strides[0], 2 * problem.spectrum[0].box.volume());
  const auto buffer = gpu::allocate<float>(reals);
  float* const grid = buffer.get();
  auto* const modes = reinterpret_cast<std::complex<float>*>(grid);

  std::vector<float> values(reals);
  wave::for_each_point(
      real.box, [&](const hyfft::Index3& point) { values[real.offset(point)] = point == charge ? 1 : 0; });
  gpu::copy(grid, values.data(), reals, stream);

  plan.forward(grid, modes, stream);
  gpu::copy(values.data(), grid, reals, stream);  // where GROMACS launches its solve kernel
  plan.backward(modes, grid, stream);

  bool is_right = has_modes_of(charge, problem, values);
  gpu::copy(values.data(), grid, reals, stream);
  const auto points = static_cast<double>(hyfft::Box{{}, problem.size}.volume());
  wave::for_each_point(real.box, [&](const hyfft::Index3& point) {
    is_right = is_right && std::abs(values[real.offset(point)] / points - (point == charge ? 1 : 0)) < 1e-5;
  });
  return is_right;
}

Widths uneven_widths(int count) {
  Widths widths(count);
  std::iota(widths.begin(), widths.end(), 12);
  return widths;
}

bool run(int gpu, cudaStream_t stream) {
  const hyfft::Context context(MPI_COMM_WORLD, {hyfft::Device::cuda(gpu)});
  bool is_right = true;
  for (int y_ranks = 1; y_ranks <= context.ranks(); ++y_ranks) {
    if (context.ranks() % y_ranks != 0) continue;
    for (const Index nz : {25, 4}) {  // the second has too few modes for four slabs
      const hyfft::Problem problem = gromacs_problem(uneven_widths(context.ranks() / y_ranks),
                                                     uneven_widths(y_ranks), nz, context.rank(), gpu);
      if (transforms_a_charge(context, problem, stream)) continue;
      std::fprintf(stderr, "wrong with %d ranks along y and %d points along z\n", y_ranks,
                   static_cast<int>(nz));
      is_right = false;
    }
  }
  return is_right;
}

}  // namespace

int main() { return gpu::run_on_each_rank(run); }
