// Gathers forces. A block takes the atoms of one tile, and a thread one of them at a time.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/pme/gather.hpp"

namespace hyfft::cuda {
namespace {

using pme::ForceGatherer;

/// The side of a tile, with the points beyond it that its stencils reach.
template <int Order>
constexpr int reach = pme::tile_side + Order - 1;

/// In double precision that much would not fit into the shared memory of every GPU, so the cache must serve.
template <class Real>
constexpr bool uses_shared_memory = sizeof(Real) == sizeof(float);

/// A thread loads one line across the planes.
template <class Real, int Order>
constexpr int block_threads = uses_shared_memory<Real> ? round_up(reach<Order> * reach<Order>, 32) : 256;

template <class Real, int Order>
__device__ void load_tile(const ForceGatherer<Real, Order>& gatherer, const pme::MeshTile& tile, Real* copy) {
  constexpr int side = reach<Order>;
  const pme::MeshAxis* axes = gatherer.mesh.axes;
  const auto y = static_cast<int>(threadIdx.x / side);
  const auto z = static_cast<int>(threadIdx.x % side);
  const auto is_reached = [&](int axis, int point) { return point < tile.extents[axis] + Order - 1; };
  if (!is_reached(1, y) || !is_reached(2, z)) return;
  const Real* first =
      gatherer.potentials + axes[1].offset_of(tile.lower[1] + y) + axes[2].offset_of(tile.lower[2] + z);
  const Index stride = axes[0].stride;
  const int wraps_at = axes[0].extent - tile.lower[0];
  const Real* next = first + tile.lower[0] * stride;
  Real values[side] = {};  // all loads are in flight before the first store
#pragma unroll
  for (int x = 0; x < side; ++x, next += stride) {
    if (x == wraps_at) next = first;
    if (is_reached(0, x)) values[x] = *next;
  }
#pragma unroll
  for (int x = 0; x < side; ++x) copy[x * side * side + threadIdx.x] = values[x];
}

template <class Real, int Order>
__global__ __launch_bounds__((block_threads<Real, Order>)) void gather(
    const __grid_constant__ ForceGatherer<Real, Order> gatherer) {
  constexpr int side = reach<Order>;
  __shared__ Real copy[uses_shared_memory<Real> ? side * side * side : 1];
  const pme::MeshTile tile = gatherer.mesh.tile(static_cast<int>(blockIdx.x));
  await_earlier_kernel();
  const pme::Bin bin = gatherer.bins.of_tile(static_cast<int>(blockIdx.x));
  if (bin.count == 0) return;
  if constexpr (uses_shared_memory<Real>) {
    load_tile(gatherer, tile, copy);
    __syncthreads();
  }

#pragma unroll 1
  for (unsigned place = bin.first + threadIdx.x; place < bin.first + bin.count; place += blockDim.x) {
    if constexpr (uses_shared_memory<Real>) {
      const pme::BinnedAtom<Real> atom = gatherer.bins.atoms[place];
      const Real* corner = copy + (atom.point(0) * side + atom.point(1)) * side + atom.point(2);
      gatherer.gather(place, atom, [&](int i, int j, int k) { return corner[(i * side + j) * side + k]; });
    } else {
      gatherer.gather_from_array(place, tile);
    }
  }
}

template <class Real, int Order>
class Gather final : public Kernel {
 public:
  explicit Gather(const MeshShape& shape)
      : shape_(shape), start_(load_for_early_start(gather<Real, Order>)) {}

  [[nodiscard]] std::string name() const override { return "gather"; }
  void run(LaunchTarget target, const Operands& operands) override {
    const ForceGatherer<Real, Order> gatherer(shape_, operands);
    check(launch_kernel(start_, gather<Real, Order>, gatherer.mesh.tiles(), block_threads<Real, Order>,
                        target, gatherer),
          "gathering forces");
  }

 private:
  MeshShape shape_;
  Start start_;
};

}  // namespace

std::unique_ptr<Kernel> make_gather(const MeshShape& shape) {
  return pme::with_order(shape.order, [&](auto order) -> std::unique_ptr<Kernel> {
    if (is_single(shape.element)) return std::make_unique<Gather<float, decltype(order)::value>>(shape);
    return std::make_unique<Gather<double, decltype(order)::value>>(shape);
  });
}

}  // namespace hyfft::cuda
