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
constexpr int fours_in_plane = pme::tile_side * pme::tile_side / 4;
constexpr int spreading_threads = 5 * fours_in_plane;

constexpr unsigned all_lanes = ~0U;
constexpr unsigned warp = 32;

__device__ unsigned thread_in_grid() { return blockIdx.x * block_threads + threadIdx.x; }

/// The sum of the values of this lane and the lower ones. All of the block's threads call it.
__device__ unsigned scan_warp(unsigned value) {
  for (unsigned distance = 1; distance < warp; distance *= 2) {
    const unsigned lower = __shfl_up_sync(all_lanes, value, distance);
    if (threadIdx.x % warp >= distance) value += lower;
  }
  return value;
}

template <class Real>
__global__ __launch_bounds__(block_threads) void count_atoms(
    const __grid_constant__ AtomSorter<Real> sorter) {
  await_earlier_kernel();
  if (thread_in_grid() == 0) *sorter.bins.allotted = 0;
  if (thread_in_grid() < sorter.atoms()) sorter.count(thread_in_grid());
}

// The tiles may lie in any order, so an atomic addition takes the place of a scan across the warps.
template <class Real>
__global__ __launch_bounds__(block_threads) void allot_bins(const __grid_constant__ AtomSorter<Real> sorter) {
  const unsigned bin = thread_in_grid();
  await_earlier_kernel();
  const unsigned count = bin < sorter.count_bins() ? sorter.bins.count_of(bin) : 0;
  const unsigned end = scan_warp(count);
  const unsigned taken = threadIdx.x % warp == warp - 1 ? atomicAdd(sorter.bins.allotted, end) : 0;
  const unsigned first = __shfl_sync(all_lanes, taken, warp - 1) + end - count;
  if (bin < sorter.count_bins()) sorter.allot(bin, {first, count});
}

template <class Real>
__global__ __launch_bounds__(block_threads) void place_atoms(
    const __grid_constant__ AtomSorter<Real> sorter) {
  await_earlier_kernel();
  if (thread_in_grid() < sorter.atoms()) sorter.place(thread_in_grid());
}

/// The atoms that reach a tile, as one list.
struct ReachingAtoms {
  /// All of the block's threads call it.
  template <class Real>
  __device__ void find(const AtomSorter<Real>& sorter, const pme::MeshTile& tile) {
    const auto own = static_cast<int>(threadIdx.x);
    pme::ReachingBin reaching{};
    if (own < pme::reaching_bins) reaching = find_reaching_bin(sorter.mesh, sorter.bins, tile, own);
    const unsigned start = scan_warp(reaching.bin.count) - reaching.bin.count;
    if (threadIdx.x < warp) {
      reaching.bin.first -= start;
      bins[own] = reaching;
      starts[own] = start;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ unsigned count() const { return starts[warp - 1]; }

  /// Returns the atom's bin, with the atom's own place as its first.
  [[nodiscard]] __device__ pme::ReachingBin operator[](unsigned atom) const {
    int number = 0;
    for (int step = warp / 2; step > 0; step /= 2) number += starts[number + step] <= atom ? step : 0;
    pme::ReachingBin found = bins[number];
    found.bin.first += atom;
    return found;
  }

  pme::ReachingBin bins[warp];
  unsigned starts[warp];
};

/// Shared memory adds only 32 bits atomically, and each point has two such words. In narrow sums, each half
/// of a warp adds to a word of its own, and notices if that comes near an overflow. Wide sums carry from the
/// first word into the second. Both give the same integers.
struct TileSums {
  static constexpr unsigned bias = 1U << 29;  // keeps a usual sum within the lower 30 bits of its word

  __device__ void clear(bool is_wide) {
    const bool has_second_words = threadIdx.x * 4 / pme::to_second_place % 2 == 1;
    const unsigned start = is_wide && has_second_words ? 0 : bias;
#pragma unroll 4
    for (unsigned place = 4 * threadIdx.x; place < pme::sum_places; place += 4 * spreading_threads)
      four_at(place) = {start, start, start, start};
  }

  static __device__ void add_wide(unsigned* word, std::int64_t term) {
    const std::uint64_t sum = static_cast<std::uint64_t>(term) + atomicAdd(word, static_cast<unsigned>(term));
    if (const auto carry = static_cast<unsigned>(sum >> 32U); carry != 0)
      atomicAdd(word + pme::to_second_place, carry);
  }

  /// Stores four sums as charges.
  template <bool IsWide, class Real>
  __device__ void store(unsigned place, const FixedPoint<Real>& fixed_point, Real* to) {
    // The order does not matter to narrow sums, and taking turns avoids bank conflicts.
    if (!IsWide) place += place / 32 % 2 * pme::to_second_place;
    const uint4 firsts = four_at(place);
    const uint4 seconds = four_at(place ^ pme::to_second_place);
    const auto charge = [&](unsigned uint4::* word) {
      if (!IsWide) return fixed_point.to_charge(static_cast<int>(firsts.*word + seconds.*word - 2 * bias));
      return fixed_point.to_charge(
          static_cast<std::int64_t>((std::uint64_t{seconds.*word} << 32U | firsts.*word) - bias));
    };
    // Plain assignments would be split into a store for each real.
    if constexpr (sizeof(Real) == sizeof(float)) {
      __stwb(reinterpret_cast<float4*>(to),
             {charge(&uint4::x), charge(&uint4::y), charge(&uint4::z), charge(&uint4::w)});
    } else {
      __stwb(reinterpret_cast<double2*>(to), {charge(&uint4::x), charge(&uint4::y)});
      __stwb(reinterpret_cast<double2*>(to + 2), {charge(&uint4::z), charge(&uint4::w)});
    }
  }

  __device__ uint4& four_at(unsigned place) { return *reinterpret_cast<uint4*>(words + place); }

  alignas(16) unsigned words[pme::sum_places];
};

/// Returns whether narrow sums may have overflowed, which they cannot without first leaving their 30 bits. It
/// raises `largest` to the exponent of each charge.
template <class Real, int Order>
__device__ bool add_atoms(const pme::Bins<Real>& bins, const ReachingAtoms& atoms, int planes,
                          const FixedPoint<Real>& fixed_point, bool is_wide, TileSums& sums, int& largest) {
  unsigned* own_words = sums.words + (threadIdx.x & pme::to_second_place);
  unsigned earlier_sums = 0;
  Real largest_charge = 0;
#pragma unroll 1
  for (unsigned number = threadIdx.x; number < atoms.count(); number += spreading_threads) {
    const auto [bin, shifts] = atoms[number];
    const pme::BinnedAtom<Real> atom = bins.atoms[bin.first];
    const pme::ClippedStencil<Real, Order> stencil(atom, shifts, threadIdx.x);
    const auto charge = fixed_point.from_charge(atom.charge);
    largest_charge = std::fmax(largest_charge, std::abs(atom.charge));
    if (is_wide) {
      stencil.spread(charge, planes, sums.words,
                     [](unsigned* sum, std::int64_t term) { TileSums::add_wide(sum, term); });
    } else {
      stencil.spread(charge, planes, own_words, [&](unsigned* sum, auto term) {
        earlier_sums |= atomicAdd(sum, static_cast<unsigned>(term));
      });
    }
  }
  atomicMax(&largest, FixedPoint<Real>::exponent_of(largest_charge));
  return earlier_sums >= 2 * TileSums::bias;
}

// A thread stores a four of points in some of the planes. The last four of a row may reach into its padding.
template <bool IsWide, class Real>
__device__ void store_tile(TileSums& sums, const FixedPoint<Real>& fixed_point, const pme::Mesh& mesh,
                           const pme::MeshTile& tile, Real* array) {
  const auto y = static_cast<int>(threadIdx.x % 4 + threadIdx.x / 16 % 4 * 4);
  const auto z = static_cast<int>(threadIdx.x / 4 % 4 * 4);
  if (y >= tile.extents[1] || z >= tile.extents[2]) return;
  const int in_plane = pme::sum_place(1, y) + pme::sum_place(2, z);
  Real* line = array + (tile.lower[1] + y) * mesh.axes[1].stride + tile.lower[2] + z;
#pragma unroll 2
  for (auto x = static_cast<int>(threadIdx.x / fours_in_plane); x < tile.extents[0];
       x += spreading_threads / fours_in_plane)
    sums.store<IsWide>(pme::sum_place(0, x) + in_plane, fixed_point,
                       line + (tile.lower[0] + x) * mesh.axes[0].stride);
}

template <class Real, int Order>
constexpr int resident_blocks = sizeof(Real) == sizeof(float) && Order <= 5 ? 3 : 1;

// The first round guesses that the largest charge has the exponent that it had in the last call, and that
// narrow sums will do. Another round follows where either was wrong, so the results never depend on the
// guess.
template <class Real, int Order>
__global__ __launch_bounds__(spreading_threads, (resident_blocks<Real, Order>)) void spread(
    const __grid_constant__ AtomSorter<Real> sorter, Real* array) {
  __shared__ TileSums sums;
  __shared__ ReachingAtoms atoms;
  __shared__ int largest_exponent;
  const pme::MeshTile tile = sorter.mesh.tile(static_cast<int>(blockIdx.x));
  bool is_wide = sizeof(Real) > sizeof(float);
  sums.clear(is_wide);
  if (threadIdx.x == 0) largest_exponent = FixedPoint<Real>::least_exponent;
  await_earlier_kernel();
  int exponent = sorter.bins.exponents[blockIdx.x];
  atoms.find(sorter, tile);

#pragma unroll 1
  while (true) {
    const bool may_overflow = __syncthreads_or(add_atoms<Real, Order>(sorter.bins, atoms, tile.extents[0],
                                                                      {exponent, atoms.count()}, is_wide,
                                                                      sums, largest_exponent)) != 0;
    if (exponent == largest_exponent && !may_overflow) break;
    is_wide = is_wide || exponent == largest_exponent;
    exponent = largest_exponent;
    if (threadIdx.x == 0) sorter.bins.exponents[blockIdx.x] = exponent;
    sums.clear(is_wide);
    __syncthreads();
  }
  const FixedPoint<Real> fixed_point(exponent, atoms.count());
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
    sort(allot_bins<Real>, sorter.count_bins());
    sort(place_atoms<Real>, sorter.atoms());
    check(launch_kernel(start_, spread_, sorter.mesh.tiles(), spreading_threads, target, sorter,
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
