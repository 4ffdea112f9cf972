// Gathers forces. A block takes the atoms of one tile, and a thread one of them at a time.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/pme/gather.hpp"

namespace hyfft::cuda {
namespace {

using pme::ForceGatherer;

/// A tile's potentials in shared memory, with the points beyond it that its stencils reach.
template <int Order>
struct TileCopy {
  static constexpr int side = pme::tile_side + Order - 1;
  static constexpr int fours = divide_up(side, 4);
  /// Whole fours would not fit at the highest order.
  static constexpr int row = Order < pme::highest_order ? 4 * fours : side;
  /// A thread loads a four of points in every so many planes.
  static constexpr int plane_step = 4;
  static constexpr int threads = round_up(side * fours * plane_step, 32);

  __device__ void load(const float* array, const pme::Mesh& mesh, const pme::MeshTile& tile) {
    const auto is_reached = [&](int axis, int point) { return point < tile.extents[axis] + Order - 1; };
    const auto offset = [&](int axis, int point) {
      return mesh.axes[axis].offset_of(tile.lower[axis] + point);
    };
    const auto first_x = static_cast<int>(threadIdx.x / (side * fours));
    const auto y = static_cast<int>(threadIdx.x / fours % side);
    const auto z = static_cast<int>(threadIdx.x % fours * 4);
    if (first_x >= plane_step || !is_reached(1, y) || !is_reached(2, z)) return;
    const pme::MeshAxis& across = mesh.axes[0];
    const int extent = mesh.axes[2].extent;
    const auto wrapped = [&](int k) {
      return tile.lower[2] + z + k - (tile.lower[2] + z + k < extent ? 0 : extent);
    };

    constexpr int planes = (side + plane_step - 1) / plane_step;
    float4 loaded[planes] = {};  // all loads are in flight before the first store
    const auto load_planes = [&](const float* line, const auto& load_four) {
      line += offset(1, y) + (tile.lower[0] + first_x) * across.stride;
#pragma unroll
      for (int i = 0; i < planes; ++i, line += plane_step * across.stride) {
        const int x = first_x + i * plane_step;
        const float* row = tile.lower[0] + x < across.extent ? line : line - across.extent * across.stride;
        if (is_reached(0, x)) loaded[i] = load_four(row);
      }
    };
    if (tile.lower[2] + z + 4 <= extent || extent % 4 == 0) {
      load_planes(array + wrapped(0),
                  [](const float* four) { return *reinterpret_cast<const float4*>(four); });
    } else {
      load_planes(array, [&](const float* row) {
        const auto at = [&](int k) { return is_reached(2, z + k) ? row[wrapped(k)] : 0; };
        return float4{at(0), at(1), at(2), at(3)};
      });
    }
#pragma unroll
    for (int i = 0; i < planes; ++i) {
      const int x = first_x + i * plane_step;
      if (x < side) store_four(&values[x][y][z], loaded[i], z);
    }
  }

  static __device__ void store_four(float* to, float4 four, int z) {
    if constexpr (row % 4 == 0) {
      *reinterpret_cast<float4*>(to) = four;
    } else {
      const float reals[] = {four.x, four.y, four.z, four.w};
      for (int k = 0; k < 4; ++k) {
        if (z + k < row) to[k] = reals[k];
      }
    }
  }

  alignas(16) float values[side][side][row];
};

template <int Order>
__global__ __launch_bounds__(TileCopy<Order>::threads) void gather_from_copy(
    const __grid_constant__ ForceGatherer<float, Order> gatherer) {
  __shared__ TileCopy<Order> copy;
  const pme::MeshTile tile = gatherer.mesh.tile(static_cast<int>(blockIdx.x));
  await_earlier_kernel();
  const pme::Bin bin = gatherer.bins.of_tile(static_cast<int>(blockIdx.x));
  if (bin.count == 0) return;
  copy.load(gatherer.potentials, gatherer.mesh, tile);
  __syncthreads();
#pragma unroll 1
  for (unsigned place = bin.first + threadIdx.x; place < bin.first + bin.count; place += blockDim.x) {
    const pme::BinnedAtom<float> atom = gatherer.bins.atoms[place];
    gatherer.gather(place, atom, [&](int i, int j, int k) {
      return copy.values[atom.point(0) + i][atom.point(1) + j][atom.point(2) + k];
    });
  }
}

constexpr int threads_without_copy = 256;

// In double precision a copy would not fit into the shared memory of every GPU, so the cache must serve.
template <class Real, int Order>
__global__ __launch_bounds__(threads_without_copy) void gather_from_array(
    const __grid_constant__ ForceGatherer<Real, Order> gatherer) {
  const pme::MeshTile tile = gatherer.mesh.tile(static_cast<int>(blockIdx.x));
  await_earlier_kernel();
  const pme::Bin bin = gatherer.bins.of_tile(static_cast<int>(blockIdx.x));
#pragma unroll 1
  for (unsigned place = bin.first + threadIdx.x; place < bin.first + bin.count; place += blockDim.x)
    gatherer.gather_from_array(place, tile);
}

template <class Real, int Order>
class Gather final : public Kernel {
 public:
  explicit Gather(const MeshShape& shape) : shape_(shape) {
    if constexpr (sizeof(Real) == sizeof(float)) {
      kernel_ = gather_from_copy<Order>;
      threads_ = TileCopy<Order>::threads;
    } else {
      kernel_ = gather_from_array<Real, Order>;
    }
    start_ = load_for_early_start(kernel_);
  }

  [[nodiscard]] std::string name() const override { return "gather"; }
  void run(LaunchTarget target, const Operands& operands) override {
    const ForceGatherer<Real, Order> gatherer(shape_, operands);
    check(launch_kernel(start_, kernel_, gatherer.mesh.tiles(), threads_, target, gatherer),
          "gathering forces");
  }

 private:
  MeshShape shape_;
  void (*kernel_)(ForceGatherer<Real, Order>) = nullptr;
  unsigned threads_ = threads_without_copy;
  Start start_{};
};

}  // namespace

std::unique_ptr<Kernel> make_gather(const MeshShape& shape) {
  return pme::with_order(shape.order, [&](auto order) -> std::unique_ptr<Kernel> {
    if (is_single(shape.element)) return std::make_unique<Gather<float, decltype(order)::value>>(shape);
    return std::make_unique<Gather<double, decltype(order)::value>>(shape);
  });
}

}  // namespace hyfft::cuda
