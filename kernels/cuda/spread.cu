// Sorts a part's atoms in three launches, and spreads them in a fourth. There a block has one tile's sums in
// shared memory, and a thread takes one atom at a time.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/pme/spread.hpp"

namespace hyfft::cuda {
namespace {

using pme::AtomSorter;
using pme::FixedPoint;

constexpr int block_threads = 256;

__device__ unsigned thread_in_grid() { return blockIdx.x * block_threads + threadIdx.x; }

template <class Real>
__global__ __launch_bounds__(block_threads) void count_atoms(
    const __grid_constant__ AtomSorter<Real> sorter) {
  await_earlier_kernel();
  if (thread_in_grid() == 0) *sorter.bins.allotted = 0;
  if (thread_in_grid() < sorter.atoms()) sorter.count(thread_in_grid());
}

// The tiles may lie in any order, so two atomic additions take the place of a scan.
template <class Real>
__global__ __launch_bounds__(block_threads) void allot_bins(const __grid_constant__ AtomSorter<Real> sorter) {
  __shared__ unsigned count_in_block;
  __shared__ unsigned first_of_block;
  const auto tile = static_cast<int>(thread_in_grid());
  const bool has_tile = tile < sorter.mesh.tiles();
  if (threadIdx.x == 0) count_in_block = 0;
  __syncthreads();
  await_earlier_kernel();
  const unsigned first_in_block = atomicAdd(&count_in_block, has_tile ? sorter.count_in(tile) : 0);
  __syncthreads();
  if (threadIdx.x == 0) first_of_block = gridDim.x == 1 ? 0 : atomicAdd(sorter.bins.allotted, count_in_block);
  __syncthreads();
  if (has_tile) sorter.allot(tile, first_of_block + first_in_block);
}

template <class Real>
__global__ __launch_bounds__(block_threads) void place_atoms(
    const __grid_constant__ AtomSorter<Real> sorter) {
  await_earlier_kernel();
  if (thread_in_grid() < sorter.atoms()) sorter.place(thread_in_grid());
}

/// The atoms that reach a tile, as one list.
struct ReachingAtoms {
  static constexpr int padded_bins = 32;

  /// All of the block's threads call it.
  template <class Real>
  __device__ void find(const AtomSorter<Real>& sorter, const pme::MeshTile& tile) {
    const auto own = static_cast<int>(threadIdx.x);
    if (own < pme::reaching_bins) bins[own] = find_reaching_bin(sorter.mesh, sorter.bins, tile, own);
    __syncthreads();
    if (own < padded_bins) {
      unsigned start = 0;
      for (int other = 0; other < pme::reaching_bins; ++other)
        start += other < own ? bins[other].bin.count : 0;
      starts[own] = start;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ unsigned count() const { return starts[padded_bins - 1]; }

  /// Returns the atom's bin, with the atom's own place as its first.
  [[nodiscard]] __device__ pme::ReachingBin operator[](unsigned atom) const {
    int number = 0;
    for (int step = padded_bins / 2; step > 0; step /= 2) number += starts[number + step] <= atom ? step : 0;
    pme::ReachingBin found = bins[number];
    found.bin.first += atom - starts[number];
    return found;
  }

  pme::ReachingBin bins[pme::reaching_bins];
  unsigned starts[padded_bins];
};

/// Shared memory adds only 32 bits atomically. Narrow sums have the low words alone, and notice if they come
/// near an overflow. Wide sums carry into the high words. Both give the same integers.
struct TileSums {
  static constexpr unsigned bias = 1U << 30;  // keeps a usual sum far from both ends of its low word

  static constexpr int fours = pme::tile_points / 4;

  __device__ void clear(bool is_wide) {
    for (int first = 0; first < fours; first += block_threads) {
      const unsigned four = first + threadIdx.x;
      reinterpret_cast<uint4*>(low)[four] = {bias, bias, bias, bias};
      if (is_wide) reinterpret_cast<uint4*>(high)[four] = {};
    }
  }

  __device__ void add_wide(unsigned* low_word, std::int64_t term) {
    const std::uint64_t sum =
        static_cast<std::uint64_t>(term) + atomicAdd(low_word, static_cast<unsigned>(term));
    if (const auto carry = static_cast<unsigned>(sum >> 32U); carry != 0)
      atomicAdd(high + (low_word - low), carry);
  }

  /// Stores four sums as charges.
  template <bool IsWide, class Real>
  __device__ void store(int four, const FixedPoint<Real>& fixed_point, Real* place) const {
    const uint4 lows = reinterpret_cast<const uint4*>(low)[four];
    const uint4 highs = IsWide ? reinterpret_cast<const uint4*>(high)[four] : uint4{};
    const auto charge = [&](unsigned uint4::* word) {
      const std::uint64_t sum = (std::uint64_t{highs.*word} << 32U | lows.*word) - bias;
      return fixed_point.to_charge(static_cast<std::conditional_t<IsWide, std::int64_t, int>>(sum));
    };
    // Plain assignments would be split into a store for each real.
    if constexpr (sizeof(Real) == sizeof(float)) {
      __stwb(reinterpret_cast<float4*>(place),
             {charge(&uint4::x), charge(&uint4::y), charge(&uint4::z), charge(&uint4::w)});
    } else {
      __stwb(reinterpret_cast<double2*>(place), {charge(&uint4::x), charge(&uint4::y)});
      __stwb(reinterpret_cast<double2*>(place + 2), {charge(&uint4::z), charge(&uint4::w)});
    }
  }

  alignas(16) unsigned low[pme::tile_points];
  alignas(16) unsigned high[pme::tile_points];
};

/// All of the block's threads call it. `largest` is in shared memory, and holds the least exponent.
template <class Real>
__device__ FixedPoint<Real> choose_unit(const pme::Bins<Real>& bins, const ReachingAtoms& atoms,
                                        int& largest) {
  Real own = 0;
#pragma unroll 2
  for (unsigned atom = threadIdx.x; atom < atoms.count(); atom += block_threads)
    own = std::fmax(own, std::abs(bins.atoms[atoms[atom].bin.first].charge));
  atomicMax(&largest, FixedPoint<Real>::exponent_of(own));
  __syncthreads();
  return {largest, atoms.count()};
}

/// Returns whether narrow sums may have overflowed, which they cannot without first setting their highest
/// bit.
template <class Real, int Order>
__device__ bool add_atoms(const pme::Bins<Real>& bins, const ReachingAtoms& atoms,
                          const FixedPoint<Real>& fixed_point, bool is_wide, TileSums& sums) {
  using Spline = pme::ClippedSpline<Real, Order>;
  const auto lane = static_cast<int>(threadIdx.x % 32);
  unsigned earlier_sums = 0;
#pragma unroll 1
  for (unsigned number = threadIdx.x; number < atoms.count(); number += block_threads) {
    const auto [bin, shifts] = atoms[number];
    const pme::BinnedAtom<Real> atom = bins.atoms[bin.first];
    const Spline x(atom, 0, shifts[0], lane / 16);
    const Spline y(atom, 1, shifts[1], lane / 4);
    const Spline z(atom, 2, shifts[2], lane);
    const auto charge = fixed_point.from_charge(atom.charge);
    if (is_wide) {
      spread_stencil(charge, x, y, z, sums.low,
                     [&](unsigned* sum, std::int64_t term) { sums.add_wide(sum, term); });
    } else {
      spread_stencil(charge, x, y, z, sums.low, [&](unsigned* sum, auto term) {
        earlier_sums |= atomicAdd(sum, static_cast<unsigned>(term));
      });
    }
  }
  return earlier_sums >> 31U != 0;
}

// The last four of a row may reach into its padding.
template <bool IsWide, class Real>
__device__ void store_tile(const TileSums& sums, const FixedPoint<Real>& fixed_point, const pme::Mesh& mesh,
                           const pme::MeshTile& tile, Real* array) {
#pragma unroll
  for (int first = 0; first < TileSums::fours; first += block_threads) {
    // The remainder tells the compiler which bits of `four` the thread's number can set.
    const auto four = static_cast<int>(first + threadIdx.x % block_threads);
    const auto [x, y, z] = pme::point_of_four(four);
    if (x >= tile.extents[0] || y >= tile.extents[1] || z >= tile.extents[2]) continue;
    Real* row = array + (tile.lower[0] + x) * mesh.axes[0].stride + (tile.lower[1] + y) * mesh.axes[1].stride;
    sums.store<IsWide>(four, fixed_point, row + tile.lower[2] + z);
  }
}

template <class Real, int Order>
__global__ __launch_bounds__(block_threads) void spread(const __grid_constant__ AtomSorter<Real> sorter,
                                                        Real* array) {
  __shared__ TileSums sums;
  __shared__ ReachingAtoms atoms;
  __shared__ int largest_exponent;
  const pme::MeshTile tile = sorter.mesh.tile(static_cast<int>(blockIdx.x));
  bool is_wide = sizeof(Real) > sizeof(float);
  sums.clear(is_wide);
  if (threadIdx.x == 0) largest_exponent = FixedPoint<Real>::least_exponent;
  await_earlier_kernel();
  atoms.find(sorter, tile);
  const FixedPoint<Real> fixed_point = choose_unit(sorter.bins, atoms, largest_exponent);

  // If narrow sums may have overflowed, a second round adds wide ones, which cannot.
#pragma unroll 1
  while (fixed_point.is_finite() &&
         __syncthreads_or(add_atoms<Real, Order>(sorter.bins, atoms, fixed_point, is_wide, sums)) != 0) {
    is_wide = true;
    sums.clear(is_wide);
    __syncthreads();
  }
  if (is_wide) {
    store_tile<true>(sums, fixed_point, sorter.mesh, tile, array);
  } else {
    store_tile<false>(sums, fixed_point, sorter.mesh, tile, array);
  }
}

template <class Real>
class Spread final : public Kernel {
 public:
  explicit Spread(const MeshShape& shape)
      : shape_(shape),
        spread_(
            pme::with_order(shape.order, [](auto order) { return &spread<Real, decltype(order)::value>; })),
        start_(load_for_early_start(spread_)) {
    for (const auto kernel : {count_atoms<Real>, allot_bins<Real>, place_atoms<Real>})
      load_for_early_start(kernel);
  }

  [[nodiscard]] std::string name() const override { return "spread"; }
  void run(LaunchTarget target, const Operands& operands) override {
    const AtomSorter<Real> sorter(shape_, operands);
    const auto sort = [&](void (*kernel)(AtomSorter<Real>), Index threads) {
      const auto blocks = static_cast<unsigned>(divide_up(std::max<Index>(threads, 1), block_threads));
      check(launch_kernel(start_, kernel, blocks, block_threads, target, sorter), "sorting atoms");
    };
    sort(count_atoms<Real>, sorter.atoms());
    sort(allot_bins<Real>, sorter.mesh.tiles());
    sort(place_atoms<Real>, sorter.atoms());
    check(launch_kernel(start_, spread_, sorter.mesh.tiles(), block_threads, target, sorter,
                        operands.stores[0].as<Real>()),
          "spreading charges");
  }

 private:
  MeshShape shape_;
  void (*spread_)(AtomSorter<Real>, Real*);
  Start start_;
};

}  // namespace

std::unique_ptr<Kernel> make_spread(const MeshShape& shape) {
  return make_in_precision<Spread>(shape.element, shape);
}

}  // namespace hyfft::cuda
