// A counting sort of a part's atoms by the tile in which their stencil starts. A tile has eight bins, for the
// sets of axes along which a stencil can cross into the next tile. The bins share one array, so none can be
// full. The order within a bin differs between runs, and no result depends on it.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/pme/influence.hpp"
#include "kernels/pme/mesh.hpp"

namespace hyfft::pme {

constexpr int bins_per_tile = 8;

/// Adds one to the count of a bin, and returns what it was. Atoms that follow each other are often in one
/// bin, so the lanes of a warp that share it add together.
HYFFT_ANYWHERE inline unsigned take_slot(unsigned& count, [[maybe_unused]] unsigned bin) {
#ifdef __CUDA_ARCH__
  const unsigned sharing = __match_any_sync(__activemask(), bin);
  const unsigned lower = __popc(sharing & ((1U << threadIdx.x % 32) - 1));
  const unsigned first = lower == 0 ? atomicAdd(&count, __popc(sharing)) : 0;
  return __shfl_sync(sharing, first, __ffs(sharing) - 1) + lower;
#else
  return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
#endif
}

/// If several threads report, one of them wins.
HYFFT_ANYWHERE inline void report(AtomFault& reported, AtomFault::Kind kind, unsigned atom) {
  const AtomFault fault{kind, atom};
#ifdef __CUDA_ARCH__
  reported = fault;
#else
  __atomic_store(&reported, const_cast<AtomFault*>(&fault), __ATOMIC_RELAXED);
#endif
}

/// A GPU loads it in one instruction, or two in double precision.
template <class Real>
struct alignas(16) BinnedAtom {
  using Coordinate = std::conditional_t<sizeof(Real) == sizeof(float), std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = 8 * sizeof(Coordinate) - 4;
  static constexpr Coordinate one = Coordinate{1} << fraction_bits;

  Coordinate coordinates[grid_axes];  ///< within its tile, in fixed point
  Real charge;                        ///< infinite if the atom has a fault, which makes all results NaN

  [[nodiscard]] HYFFT_ANYWHERE int point(int axis) const {
    return static_cast<int>(coordinates[axis] >> fraction_bits);
  }
  [[nodiscard]] HYFFT_ANYWHERE Real fraction(int axis) const {
    return static_cast<Real>(coordinates[axis] % one) * (1 / static_cast<Real>(one));
  }
};

struct alignas(8) Bin {
  unsigned first;
  unsigned count;
};

/// The arrays of the sort, in one piece of memory.
template <class Real>
struct Bins {
  /// A GPU does the atomic additions to one line of its cache in turn, so each tile counts in a line of its
  /// own.
  static constexpr int words_in_line = 32;

  /// With no memory, it only counts the bytes.
  Bins(const MeshShape& shape, std::byte* memory) {
    const auto take = [&](auto*& array, Index count) {
      constexpr Index alignment = 256;
      if (memory != nullptr) array = reinterpret_cast<std::decay_t<decltype(array)>>(memory + bytes);
      bytes += round_up(count * static_cast<Index>(sizeof *array), alignment);
    };
    const Index tiles = Mesh(shape).tiles();
    take(counts, tiles * words_in_line);
    take(list, tiles * bins_per_tile);
    take(exponents, tiles);
    take(allotted, 1);
    take(slots, shape.most_atoms);
    take(atoms, shape.most_atoms);
    take(numbers, shape.most_atoms);
  }

  [[nodiscard]] HYFFT_ANYWHERE unsigned& count_of(unsigned bin) const {
    return counts[Index{bin / bins_per_tile} * words_in_line + bin % bins_per_tile];
  }

  /// The atoms of all of a tile's bins follow each other.
  [[nodiscard]] HYFFT_ANYWHERE Bin of_tile(int tile) const {
    const Bin* own = list + Index{tile} * bins_per_tile;
    const Bin last = own[bins_per_tile - 1];
    return {own->first, last.first + last.count - own->first};
  }

  Index bytes = 0;
  unsigned* counts = nullptr;  ///< zeros between calls
  Bin* list = nullptr;
  int* exponents = nullptr;      ///< of each tile's largest charge in the last call, which a GPU tries first
  unsigned* allotted = nullptr;  ///< how much of `atoms` the tiles have taken
  unsigned* slots = nullptr;     ///< of each of the caller's atoms within its bin
  BinnedAtom<Real>* atoms = nullptr;
  unsigned* numbers = nullptr;  ///< of each of `atoms` among the caller's
};

inline Index count_bin_bytes(const MeshShape& shape) {
  return is_single(shape.element) ? Bins<float>(shape, nullptr).bytes : Bins<double>(shape, nullptr).bytes;
}

/// The sort is `count` for each atom, then `allot` for each bin, and then `place` for each atom.
template <class Real>
class AtomSorter {
 public:
  AtomSorter(const MeshShape& shape, const Operands& operands)
      : mesh(shape),
        bins(shape, operands.atoms.bins),
        atoms_(operands.atoms.atoms),
        inverse_(&operands.cell.as<const ReciprocalCell>()->inverse),
        fault_(&operands.atoms.faults->of_input) {}

  [[nodiscard]] HYFFT_ANYWHERE unsigned atoms() const { return static_cast<unsigned>(atoms_.count); }

  HYFFT_ANYWHERE void count(unsigned atom) const {
    const Location location = locate(atom);
    if (location.fault != AtomFault::none) report(*fault_, location.fault, atom);
    bins.slots[atom] = take_slot(bins.count_of(location.bin), location.bin);
  }

  [[nodiscard]] HYFFT_ANYWHERE unsigned count_bins() const { return mesh.tiles() * unsigned{bins_per_tile}; }

  HYFFT_ANYWHERE void allot(unsigned bin, Bin places) const {
    bins.list[bin] = places;
    bins.count_of(bin) = 0;
  }

  // Locating the atom again moves fewer bytes than keeping its location would.
  HYFFT_ANYWHERE void place(unsigned atom) const {
    const unsigned slot = bins.slots[atom];
    const Location location = locate(atom);
    const unsigned place = bins.list[location.bin].first + slot;
    bins.atoms[place] = location.atom;
    bins.numbers[place] = atom;
  }

  Mesh mesh;
  Bins<Real> bins;

 private:
  struct Location {
    unsigned bin;
    BinnedAtom<Real> atom;
    AtomFault::Kind fault;
  };

  // Wrapping in single precision would lose digits. The multiply-adds are explicit, so that both kernels that
  // locate an atom round alike.
  [[nodiscard]] HYFFT_ANYWHERE Location locate(unsigned atom) const {
    using Coordinate = typename BinnedAtom<Real>::Coordinate;
    constexpr Coordinate one = BinnedAtom<Real>::one;
    const auto spoil = [](AtomFault::Kind fault) {
      return Location{0, {{}, static_cast<Real>(INFINITY)}, fault};
    };
    const auto& [positions, stride, component_stride] = atoms_.positions;
    const Real* position = static_cast<const Real*>(positions) + atom * stride;
    const double x = position[0];
    const double y = position[component_stride];
    const double z = position[2 * component_stride];
    Location location{};
    location.atom.charge = static_cast<const Real*>(atoms_.charges.data)[atom * atoms_.charges.stride];

    unsigned crossings = 0;
    bool has_strayed = false;
    HYFFT_UNROLL(grid_axes)
    for (int i = 0; i < grid_axes; ++i) {
      const MeshAxis& axis = mesh.axes[i];
      const double* row = inverse_->rows[i];
      const double fractional = std::fma(x, row[0], std::fma(y, row[1], z * row[2]));
      if (!std::isfinite(fractional)) return spoil(AtomFault::position);
      const double on_grid = (fractional - std::floor(fractional)) * axis.size;
      const int below = on_grid < axis.size ? static_cast<int>(on_grid) : axis.size - 1;
      const auto fraction =
          static_cast<Coordinate>(std::fmax(on_grid - below, 0.0) * static_cast<double>(one));

      const int point = below - axis.origin + (below < axis.origin ? axis.size : 0);
      has_strayed = has_strayed || point >= axis.starts;
      const int tile = axis.tile_of(point);
      const int in_tile = point - axis.start_of(tile);
      location.atom.coordinates[i] = in_tile * one + (fraction < one ? fraction : one - 1);
      location.bin = location.bin * axis.tiles + tile;
      crossings = 2 * crossings + (in_tile + mesh.order > axis.extent_of(tile) ? 1 : 0);
    }
    if (has_strayed) return spoil(AtomFault::stray);
    if (!std::isfinite(location.atom.charge)) return spoil(AtomFault::charge);
    location.bin = location.bin * bins_per_tile + crossings;
    return location;
  }

  Atoms<void> atoms_;
  const InverseCell<double>* inverse_;
  AtomFault* fault_;
};

}  // namespace hyfft::pme
