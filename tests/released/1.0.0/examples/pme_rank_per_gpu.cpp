// A PME step with one rank on each GPU, on the caller's own arrays, ghosts and stream.
#include <hyfft/hyfft.hpp>

#include "gpu.hpp"
#include "wave.hpp"

namespace {

constexpr int order = 4;

/// As after spreading: a point's charge lies partly with its owner and partly in its ghosts.
std::vector<float> spread_wave(const hyfft::Box& owned, const hyfft::Layout& array) {
  std::vector<float> charges = wave::charges(array.box);
  wave::for_each_point(array.box, [&](const hyfft::Index3& point) {
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_shared = point[axis] < owned.lower[axis] + order - 1 || point[axis] >= owned.upper[axis];
      if (is_shared) charges[array.offset(point)] /= 2;
    }
  });
  return charges;
}

bool run(int gpu, cudaStream_t stream) {
  const hyfft::Context context(MPI_COMM_WORLD, {hyfft::Device::cuda(gpu)});
  hyfft::Layout owned = context.split(wave::size, {0, 0, 1}).front();  // or any box of your own
  hyfft::Layout array{owned.box, owned.device};
  for (hyfft::Index& upper : array.box.upper) upper += order - 1;
  const auto [nx, ny, nz] = array.box.extents();
  owned.strides = {ny * nz, nz, 1};  // the solver steps over the ghosts

  hyfft::Halo<float> halo(context, {wave::size, {array}, {owned.box}});
  hyfft::PmeSolver<float> solver(context, {wave::size, {owned}, order});

  std::vector<float> values = spread_wave(owned.box, array);
  const auto charge = gpu::allocate<float>(nx * ny * nz);
  const auto potential = gpu::allocate<float>(nx * ny * nz);
  const auto share = gpu::allocate<hyfft::PmeSums>(1);
  gpu::copy(charge.get(), values.data(), values.size(), stream);

  // Your spreading kernel comes before these on the stream, and your gathering kernel after.
  halo.add(charge.get(), stream);
  solver.set_ewald(wave::ewald);
  solver.solve_and_share(charge.get(), potential.get(), share.get(), stream);
  halo.fill(potential.get(), stream);

  hyfft::PmeSums sums;
  gpu::copy(&sums, share.get(), 1, stream);
  MPI_Allreduce(MPI_IN_PLACE, &sums.energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  gpu::copy(values.data(), potential.get(), values.size(), stream);
  return wave::has_energy(sums.energy) && wave::has_potential(array.box, values);
}

}  // namespace

int main() { return gpu::run_on_each_rank(run); }
